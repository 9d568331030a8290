#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The fast path is taken, as the volume's statistics show.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

declare -A grew

# measure DISK FIO_OPTION...: run a job, and leave in $grew what it added to each count
measure()
{
	local name

	for name in commands replies registrations disk_time_ns; do
		grew[$name]=$(volume_file "$1" "stats/$name")
	done
	run_fio node "$1" --name=job "${@:2}"
	for name in "${!grew[@]}"; do
		grew[$name]=$(($(volume_file "$1" "stats/$name") - ${grew[$name]}))
	done
}

# batches_replies PATTERN
batches_replies()
{
	backing=$(null_disk)
	disk=$(connect "$backing")
	expect_match "the scheduler" "$(queue_file node "$disk" scheduler)" '^none|\[none\]'
	write_file node "/sys/block/${disk##*/}/queue/nomerges" 2
	measure "$disk" --rw="$1" --bs=4k --io_size=2M --iodepth=32 \
		--iodepth_batch_submit=8 --iodepth_batch_complete_min=8
	expect_eq "commands" "${grew[commands]}" 512
	expect_between "replies to 512 commands" "${grew[replies]}" 1 256
	expect_eq "registrations" "${grew[registrations]}" 0
}

gathers_registered_replies()
{
	disk=$(connect "$(null_disk)" inline=0)
	write_file node "/sys/block/${disk##*/}/queue/nomerges" 2
	measure "$disk" --rw=randread --bs=4k --io_size=1M --iodepth=32 \
		--iodepth_batch_submit=8 --iodepth_batch_complete_min=8
	expect_eq "registrations" "${grew[registrations]}" 256
	expect_between "replies to 256 commands" "${grew[replies]}" 1 160
}

# registers_above_threshold OPTIONS THRESHOLD
registers_above_threshold()
{
	backing=$(null_disk)
	disk=$(connect "$backing" "${1#default}")
	expect_eq "inline" "$(volume_file "$disk" inline)" "$2"

	if (($2)); then
		measure "$disk" --rw=rw --bs="$2" --io_size=$((20 * $2))
		expect_eq "commands" "${grew[commands]}" 20
		expect_eq "registrations at the threshold" "${grew[registrations]}" 0
	fi
	measure "$disk" --rw=rw --bs=$(($2 + 512)) --io_size=$((20 * ($2 + 512)))
	expect_eq "registrations above the threshold" "${grew[registrations]}" 20
}

sends_1_mib_unsplit()
{
	backing=$(null_disk)
	disk=$(connect "$backing")
	measure "$disk" --rw=write --bs=1M --io_size=2M
	expect_eq "commands for two writes" "${grew[commands]}" 2
}

reports_time_in_the_disk()
{
	local delay=100000000

	backing=$(null_disk irqmode=2 completion_nsec=$delay)
	disk=$(connect "$backing")
	measure "$disk" --rw=read --bs=4k --io_size=20k
	expect_between "disk_time_ns of five reads" "${grew[disk_time_ns]}" \
		$((5 * delay * 9 / 10)) $((5 * delay * 5))
}

# Runs on a host. Prints the percentage, over a second.
replies_in_softirqs()
{
	cd /sys/kernel/tracing
	echo >trace
	echo 1 >events/rblk_target/rblk_target_reply/enable
	sleep 1
	echo 0 >events/rblk_target/rblk_target_reply/enable
	awk '/rblk_target_reply/ { all++; soft += /\] ..s/ } END { print int(100 * soft / all) }' trace
}

replies_wake_no_worker()
{
	disk=$(connect "$(null_disk irqmode=2 completion_nsec=20000000)")
	on_sh target "mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing"
	start_load "$disk" --numjobs=1 --iodepth=4 --bssplit=4k/50:64k/50
	expect_between "the percentage" "$(on target replies_in_softirqs)" 80 100
}

run_cases \
	"batches_replies randread" \
	"batches_replies randwrite" \
	gathers_registered_replies \
	"registers_above_threshold default 32768" \
	"registers_above_threshold inline=0 0" \
	sends_1_mib_unsplit \
	reports_time_in_the_disk \
	replies_wake_no_worker
