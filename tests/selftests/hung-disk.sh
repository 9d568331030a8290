#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A hung disk is no lost connection, and holds up nothing else.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"

# Sets $backing and $disk, with requests stuck in the former.
hang_under_load()
{
	backing=$(dm_disk slow "0 131072 linear $(null_disk) 0")
	export_lasting "$backing"
	disk=$(attach data)
	start_load "$disk" --iodepth=64
	suspend_disk slow
}

status_blames_the_disk()
{
	local other

	other=$(null_disk)
	export_disk other "$other"
	hang_under_load
	expect_working "$(attach other)" "$other"
	# Past the 20 s after which a queue that was idle would be given up
	await "$disk" waiting_ms "(2[3-9]|[3-9][0-9])[0-9]{3}" 40
	expect_match "the status" "$(on node rblk status)" "the target answers, but its disk"
	mend suspend_disk
	expect_load_unharmed "$disk"
	expect_one_connection "$disk"
}

waits_can_be_killed()
{
	hang_under_load
	TIMEOUT=15 expect_failure "" on target timeout -s KILL 3 rblk unexport --force data
	expect_load_to_fail 5
	expect_eq "the export's state" "$(read_file target "$EXPORTS/data/state")" stopping
	# The adapter does not wait for the disk.
	remove_adapter target
	mend suspend_disk
	wait_until 10 file_is target "$EXPORTS/data/state" stopped
}

# It would otherwise return as if it had evicted the host.
force_cannot_overtake_a_suspend()
{
	hang_under_load
	TIMEOUT=15 expect_failure "" on target timeout -s KILL 2 rblk unexport --suspend data
	TIMEOUT=5 expect_failure "being suspended" on target rblk unexport --force data
	on node remove_volumes
}

attach_gives_up()
{
	backing=$(dm_disk slow "0 131072 linear $(null_disk) 0")
	export_disk data "$backing"
	suspend_disk slow
	TIMEOUT=15 expect_failure "its disk has not read the partition table" \
		attach data,connect_timeout=2
	expect_no_volumes
}

# Runs on the target. cut_off COUNT EXPORT-FOLDER: each time that the host may be back
cut_off()
{
	local n

	for ((n = 0; n < $1; n++)); do
		echo 203.0.113.1 >"$2/allow"
		echo any >"$2/allow"
		sleep 0.7
	done
}

# Runs on the target. Prints at how many of 20 looks there was a connection.
count_connected_looks()
{
	local n count=0

	for n in {1..20}; do
		[[ $(rdma resource show qp) != *'type RC'* ]] || count=$((count + 1))
		sleep 0.2
	done
	echo $count
}

# Each new connection is sent the same reads, and so it too outlives its end.
dead_connections_leave_room()
{
	local other cap

	other=$(null_disk)
	export_disk other "$other"
	backing=$(dm_disk slow "0 131072 linear $(null_disk) 0")
	export_lasting "$backing"
	disk=$(attach data,queues=1)
	cap=$((64 * $(memory_used) / MiB + 1))
	write_file target /sys/module/rblk_target/parameters/memory_mib $cap
	start_load "$disk" --rw=randread --bssplit=4k/100
	suspend_disk slow

	on target cut_off 14 "$EXPORTS/data"
	# A host that waited within its handshake would keep one of the few places for those.
	expect_between "the looks that found one" "$(on target count_connected_looks)" 0 8
	expect_working "$(attach other,queues=1)" "$other"
	# The other volume gives back what it has just borrowed. A dead connection would not.
	wait_until 15 memory_used_at_most $((cap * MiB / 3))
	# An eighth of the cap is what eight have that borrow nothing.
	expect_between "the connections" "$(volume_file "$disk" path0/connects)" 2 9
	expect_match "the target's log" "$(on target dmesg)" "must wait for the disk to finish"
	mend suspend_disk
	expect_load_unharmed "$disk"
	on node remove_volumes
	wait_until 10 memory_used_is 0
}

run_cases \
	status_blames_the_disk \
	waits_can_be_killed \
	force_cannot_overtake_a_suspend \
	attach_gives_up \
	dead_connections_leave_room
