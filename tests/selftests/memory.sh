#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What an attachment costs, the target's cap, and a node that is short of memory.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"

# In KiB, for each of the six that the caller has attached since it set $before
cost_of_one()
{
	local host sum=0 cost

	for host in node target; do
		cost=$((($(on $host kernel_memory) - ${before[$host]}) / 6))
		echo "an attachment costs $host $cost KiB" >&2
		sum=$((sum + cost))
	done
	echo $sum
}

costs_at_most()
{
	(($(cost_of_one) <= $1))
}

keep_busy()
{
	run_fio node "$1" --name=mixed --rw=randrw --bssplit=4k/50:16k/30:128k/20 \
		--iodepth=128 --size=2M --io_size=6M
}

# The disk, the control queue and the rings are all counted.
an_idle_attachment_costs_1536_kib()
{
	local -A before
	local -a disks
	local host n

	# What the disk stores, and what a first load costs a kernel, belong to no attachment.
	backing=$(null_disk)
	disk=$(connect "$backing")
	run_fio node "$disk" --name=fill --rw=write --bs=128k --size=2M
	keep_busy "$disk"
	on node rblk detach data
	on target rblk unexport data
	on node unload_modules
	on target unload_modules

	export_disk data "$backing" --allow any --shared
	attach data
	for host in node target; do
		before[$host]=$(on $host kernel_memory)
	done
	for n in 1 2 3 4 5 6; do
		disks+=("$(attach data,as=copy$n,queues=1)")
	done
	wait_until 15 costs_at_most 1536
	expect_between "the KiB that one costs" "$(cost_of_one)" 512 1536
	echo "by the target's account, all 7 cost $(memory_used) bytes"

	for disk in "${disks[@]}"; do
		keep_busy "$disk"
	done
	wait_until 30 costs_at_most 1536
}

# Room for two queues
the_cap_refuses_newcomers()
{
	local idle

	on target modprobe rblk_target memory_mib=2
	backing=$(null_disk)
	export_disk data "$backing"
	export_disk other "$(null_disk)" --allow any --read-only
	disk=$(attach data,queues=1)
	attach other,queues=1
	idle=$(memory_used)

	expect_failure "cap on memory; raise its memory_mib" attach other,queues=1,as=third
	expect_match "the target's log" "$(on target dmesg)" "would take the target past memory_mib"
	wait_until 10 memory_used_at_most "$idle"

	start_verified_load "$disk" --bssplit=4k/50:256k/50
	expect_between "the bytes in use" "$(memory_used)" "$idle" $((3 * MiB / 2))

	# Nor can a newcomer have what a host that is away will need. Two queues would fit
	# without that, and one fits beside it.
	write_file target "$EXPORTS/data/allow" 203.0.113.1
	await "$disk" path0/error ".*does not allow this host.*"
	expect_failure "cap on memory" attach other,queues=2,as=third
	write_file target "$EXPORTS/data/allow" any
	expect_load_unharmed "$disk"

	write_file target /sys/module/rblk_target/parameters/memory_mib 32
	attach other,queues=1,as=third
	on node remove_volumes
	wait_until 10 memory_used_is 0
}

all_volumes_live()
{
	on_sh node '! grep -v live /sys/class/rblk/volume*/state'
}

# With room for three paths, the volume that comes back first must not keep two.
a_second_path_gives_way()
{
	local name

	need_two_cables
	for name in first second third; do
		export_disk $name "$(null_disk)" --id $name
	done
	disk=$(attach_twice first,queues=1)
	attach second,queues=1
	attach third,queues=1
	for name in first second third; do
		write_file target "$EXPORTS/$name/suspend" 1
	done
	wait_until 10 memory_used_at_most $((256 * KiB))
	write_file target /sys/module/rblk_target/parameters/memory_mib 2

	write_file target "$EXPORTS/first/enable" 1
	start_verified_load "$disk" --numjobs=1 --iodepth=1
	await "$disk" path0/state up
	await "$disk" path1/state up
	write_file target "$EXPORTS/second/enable" 1
	write_file target "$EXPORTS/third/enable" 1
	wait_until 20 all_volumes_live
	expect_load_unharmed "$disk"
	expect_match "the status" "$(on target rblk status)" "raise memory_mib"
}

# The eleven volumes need nearly 7/8 of the cap, and the first to come back is busy at once.
loans_leave_room_to_come_back()
{
	local n

	on target modprobe rblk_target memory_mib=8
	export_disk busy "$(null_disk irqmode=2 completion_nsec=200000000 hw_queue_depth=256)" --id busy
	export_disk data "$(null_disk)" --id data --shared
	disk=$(attach busy,queues=1)
	for n in {1..10}; do
		attach "data,as=copy$n,queues=1"
	done
	start_load "$disk" --numjobs=1 --iodepth=128 --rw=randread --bssplit=32k/50:128k/50
	write_file target "$EXPORTS/data/suspend" 1
	write_file target "$EXPORTS/busy/suspend" 1

	write_file target "$EXPORTS/busy/enable" 1
	await "$disk" state live
	sleep 3
	write_file target "$EXPORTS/data/enable" 1
	wait_until 20 all_volumes_live
	write_file target /sys/module/rblk_target/parameters/memory_mib 0
	expect_load_unharmed "$disk"
}

# It writes three times what fits, and must reconnect on the way.
writeback_with_little_memory()
{
	local size=$((96 * MiB))

	backing=$(scratch_disk)
	export_lasting "$backing"
	disk=$(attach data)
	defer unmount node "$WORK/ballast"
	on node leave_memory $((size / 3 / KiB)) "$WORK/ballast"

	in_background write on_sh node "yes rblk | dd of=$disk bs=1M count=$size \
		iflag=fullblock,count_bytes conv=fsync status=none"
	wait_until 30 commands_exceed "$disk" 10
	restart_export "$backing"
	outcome write 120
	expect_eq "the connections" "$(volume_file "$disk" path0/connects)" 2
	expect_data target "$backing" 0 $size \
		"$(head -c $size <(yes rblk || true) | md5sum | cut -d ' ' -f 1)"
}

run_cases \
	an_idle_attachment_costs_1536_kib \
	the_cap_refuses_newcomers \
	a_second_path_gives_way \
	loans_leave_room_to_come_back \
	writeback_with_little_memory
