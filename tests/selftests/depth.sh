#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A queue borrows memory for its depth, gives it back, and goes on without it.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"

TARGET_PARAMETERS=/sys/module/rblk_target/parameters

# in_disk DEVICE COUNT: the target's DEVICE has so many requests
in_disk()
{
	local reads writes

	read -r reads writes < <(read_file target "/sys/block/${1##*/}/inflight")
	((reads + writes == $2))
}

# Each request comes in a message of its own, and so takes a credit.
the_whole_depth_reaches_the_disk()
{
	local idle

	backing=$(null_disk irqmode=2 completion_nsec=1500000000 hw_queue_depth=256)
	write_file target "/sys/block/${backing##*/}/queue/nomerges" 2
	export_disk data "$backing"
	disk=$(attach data,queues=1)
	write_file node "/sys/block/${disk##*/}/queue/nomerges" 2
	idle=$(memory_used)

	in_background fio run_fio node "$disk" --name=deep --rw=randrw --iodepth=128 \
		--bssplit=4k/40:16k/40:64k/20 --time_based --runtime=2
	wait_until 10 in_disk "$backing" 128
	expect_between "the bytes in use" "$(memory_used)" $((idle + 2 * MiB)) $((idle + 16 * MiB))
	outcome fio 30
	wait_until 15 memory_used_at_most "$idle"
	expect_one_connection "$disk"
}

# goes_on_with_nothing_to_borrow OPTION
goes_on_with_nothing_to_borrow()
{
	local idle

	backing=$(null_disk)
	disk=$(connect "$backing" "$1")
	write_file target $TARGET_PARAMETERS/memory_mib 1
	idle=$(memory_used)
	verify "$disk" "$backing" --name=mixed --bssplit=512/20:4k/30:16k/20:100k/20:1M/10 \
		--rw=write --size=2M --iodepth=32
	expect_between "the bytes in use" "$(memory_used)" 1 "$idle"
	expect_eq "checksum errors" "$(volume_file "$disk" stats/checksum_errors)" 0
	expect_one_connection "$disk"
}

# The other disk is slow, so how many requests it has at once is its export's speed.
a_hung_disk_leaves_memory_for_others()
{
	local hung slow

	on target modprobe rblk_target pool_mib=32
	hung=$(dm_disk hung "0 131072 linear $(null_disk) 0")
	slow=$(null_disk irqmode=2 completion_nsec=2000000000 memory_backed=0)
	write_file target "/sys/block/${slow##*/}/queue/nomerges" 2
	export_disk data "$hung"
	export_disk other "$slow"
	disk=$(attach data)
	other=$(attach other,queues=1)

	suspend_disk hung
	in_background hung run_fio node "$disk" --name=hung --rw=randread --bs=1M --iodepth=64 \
		--numjobs=2 --io_size=64M
	wait_until 20 memory_used_exceeds $((16 * MiB))
	in_background other run_fio node "$other" --name=other --rw=randread --bs=64k \
		--iodepth=64 --time_based --runtime=4
	wait_until 10 in_disk "$slow" 64
	expect_between "the bytes in use" "$(memory_used)" $((16 * MiB)) $((40 * MiB))
	outcome other 30
	mend suspend_disk
	outcome hung 120
}

run_cases \
	the_whole_depth_reaches_the_disk \
	"goes_on_with_nothing_to_borrow checksum" \
	--extended \
	"goes_on_with_nothing_to_borrow inline=0" \
	a_hung_disk_leaves_memory_for_others
