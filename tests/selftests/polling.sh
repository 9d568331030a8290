#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Polled queues on the node, and the spin on the target.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

SPIN=/sys/module/rblk_target/parameters/spin_us

# cq_kinds HOST: the ways in which rblk's CQs are polled. iproute2 misnames them.
cq_kinds()
{
	on "$1" rdma --json resource show cq |
		jq -r 'map(select(.comm | test("rblk")) | ."poll-ctx") | unique[]'
}

# Runs on a host. Prints the clock ticks that its CPUs have spent in the kernel.
system_ticks()
{
	awk '$1 == "cpu" { print $4 }' /proc/stat
}

polled_io_is_intact()
{
	local started

	backing=$(scratch_disk)
	disk=$(connect "$backing" queues=1,poll_queues=1)
	expect_eq "the queues" "$(volume_file "$disk" queues)+$(volume_file "$disk" poll_queues)" 1+1
	expect_eq "io_poll" "$(queue_file node "$disk" io_poll)" 1
	expect_eq "the kinds of CQ" "$(cq_kinds node | wc -l)" 2
	run_fio node "$disk" "${FIO_VERIFY[@]}" "${FIO_MIXED[@]}" --hipri --numjobs=2 --offset_increment=4M
	run_fio target "$backing" "${FIO_VERIFY[@]}" "${FIO_MIXED[@]}" --verify_only --numjobs=2 \
		--offset_increment=4M
	expect_working "$disk" "$backing"

	# Left to the heartbeat, these would take 50 s.
	started=$SECONDS
	run_fio node "$disk" --name=prompt --hipri --rw=read --bs=4k --io_size=400k
	expect_between "the seconds for 100 reads" $((SECONDS - started)) 0 $((5 + 5 * SLOWNESS))
}

reads_keep_a_queue_for_each_cpu()
{
	local cpus

	disk=$(connect "$(null_disk)" queues=2,poll_queues=1)
	cpus=$(on_sh node "cat /sys/block/${disk##*/}/mq/[01]/cpu_list")
	expect_eq "the CPUs that are in two queues" \
		"$(grep -o '[0-9]\+' <<<"$cpus" | sort | uniq --repeated | wc -l)" 0
}

is_off_by_default()
{
	disk=$(connect "$(null_disk)")
	expect_eq "io_poll" "$(queue_file node "$disk" io_poll)" 0
	expect_eq "the kinds of CQ" "$(cq_kinds node | wc -l)" 1
	expect_eq "spin_us" "$(read_file target $SPIN)" 0
}

# a_short_grant MAX_QUEUES EXPECTED
a_short_grant()
{
	on target modprobe rblk_target "max_queues=$1"
	backing=$(null_disk)
	disk=$(connect "$backing" queues=2,poll_queues=2)
	expect_eq "the queues" "$(volume_file "$disk" queues)+$(volume_file "$disk" poll_queues)" "$2"
	expect_working "$disk" "$backing"
}

nothing_is_outstanding()
{
	[[ $(volume_file "$disk" stats/commands) == "$(volume_file "$disk" stats/completions)" ]]
}

a_paused_caller_is_no_dead_queue()
{
	disk=$(connect "$(null_disk irqmode=2 completion_nsec=50000000)" poll_queues=1)
	start_load "$disk" --hipri --numjobs=1
	on_sh node "kill -STOP \$(<$WORK/load.pid)"
	wait_until 10 nothing_is_outstanding
	on_sh node "kill -CONT \$(<$WORK/load.pid)"
	expect_load_unharmed "$disk"
	expect_one_connection "$disk"
}

# read_block NAME NUMBER [FIO_OPTION...]: in the background. It is too large for the cache
# of bios, since Linux 6.1 warns if one of those ends in an interrupt, whatever the driver.
read_block()
{
	in_background "$1" run_fio node "$disk" --name="$1" --rw=read --bs=32k --size=32k \
		--offset=$((32 * KiB * $2)) "${@:3}"
}

a_read_is_in_the_scheduler()
{
	[[ $(on_sh node "cat /sys/kernel/debug/block/${disk##*/}/sched/read*_fifo_list") ]]
}

a_read_was_merged()
{
	[[ $(read_file node "/sys/block/${disk##*/}/stat" | awk '{ print $2 }') == 1 ]]
}

# Linux 6.1 then asks the driver to poll the queue of the ordinary read.
a_polled_read_joins_an_ordinary_one()
{
	# A slow disk keeps the merged read out for long enough to be polled.
	backing=$(null_disk irqmode=2 completion_nsec=300000000)
	disk=$(connect "$(stall_disk "$backing")" queues=1,poll_queues=1,depth=1)
	on_sh node "mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug"
	write_file node "/sys/block/${disk##*/}/queue/scheduler" mq-deadline
	write_file node "/sys/block/${disk##*/}/queue/nr_requests" 8
	stall_next read
	# One takes the only tag, and one leaves the scheduler to wait for it.
	read_block blocker 100 --rw=read:32k --size=128k --io_size=64k --iodepth=2
	wait_until 20 stalled_are 1
	read_block ordinary 2
	wait_until 20 a_read_is_in_the_scheduler
	read_block polled 1 --hipri
	wait_until 20 a_read_was_merged
	release_stalled
	outcome blocker
	outcome ordinary
	outcome polled
	expect_one_connection "$disk"
}

both_ride_out_faults()
{
	on target modprobe rblk_target spin_us=200
	backing=$(null_disk)
	export_lasting "$backing"
	disk=$(attach_twice data,poll_queues=1)
	start_verified_load "$disk" --hipri --numjobs=1

	silence_cable node
	await "$disk" path0/state down
	expect_progress "$disk"
	mend silence_cable
	await "$disk" path0/state up
	remove_adapter target 1
	expect_progress "$disk"
	remove_adapter node
	await "$disk" state reconnecting
	mend remove_adapter
	expect_progress "$disk"
	restart_export "$backing"
	expect_load_unharmed "$disk"
}

a_forced_detach_fails_polled_io()
{
	disk=$(connect "$(null_disk)" poll_queues=1)
	start_load "$disk" --hipri --numjobs=1
	silence_cable node
	on node rblk detach --force data
	expect_load_to_fail 20
}

the_spin_is_bounded()
{
	local before

	on target modprobe rblk_target spin_us=1000
	expect_failure "Invalid argument" write_file target $SPIN 1001
	backing=$(scratch_disk)
	disk=$(connect "$backing" queues=1,poll_queues=1)
	expect_eq "the kinds of CQ at both ends" "$(comm -12 <(cq_kinds node) <(cq_kinds target) | wc -l)" 1
	verify "$disk" "$backing" "${FIO_MIXED[@]}"

	before=$(on target system_ticks)
	sleep 3
	expect_between "the busy ticks of 300" $(($(on target system_ticks) - before)) 0 100
	expect_working "$disk" "$backing"
}

run_cases \
	polled_io_is_intact \
	reads_keep_a_queue_for_each_cpu \
	is_off_by_default \
	"a_short_grant 1 1+0" \
	"a_short_grant 2 1+1" \
	a_paused_caller_is_no_dead_queue \
	a_polled_read_joins_an_ordinary_one \
	both_ride_out_faults \
	a_forced_detach_fails_polled_io \
	the_spin_is_bounded
