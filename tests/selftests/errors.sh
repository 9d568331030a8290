#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A disk's errors reach the node with their meaning, and cost only that request.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# One request that rides in a message, and one that does not
LENGTHS=(4096 131072)

expect_live()
{
	expect_one_connection "$1"
	expect_eq "the volume's state" "$(volume_file "$1" state)" live
}

io_errors()
{
	local lower length

	lower=$(null_disk)
	backing=$(dm_disk flakey "0 16384 linear $lower 0
				  16384 16384 flakey $lower 16384 0 1
				  32768 16384 linear $lower 32768")
	disk=$(connect "$backing")
	for length in "${LENGTHS[@]}"; do
		expect_failure "Input/output error" write_random node "$disk" $((9 * MiB)) "$length"
		expect_failure "Input/output error" checksum node "$disk" $((9 * MiB)) "$length"
	done
	# Only the second half of this is bad.
	expect_failure "Input/output error" checksum node "$disk" $((8 * MiB - 65536)) 131072
	expect_live "$disk"
	expect_working "$disk" "$backing"
}

failed_flush()
{
	local lower

	lower=$(null_disk cache_size=4)
	backing=$(dm_disk flush "0 16384 linear $lower 0")
	disk=$(connect "$backing")
	on node sync "$disk"

	on target dmsetup load selftest-flush --table "0 16384 flakey $lower 0 0 1 1 error_writes"
	on target dmsetup resume selftest-flush
	expect_failure "Input/output error" on node sync "$disk"
	# With no write to lose, the volume only connects anew, after each of four tries.
	await "$disk" path0/connects 5
	expect_zeroes node "$disk" 0 4096
}

no_space()
{
	local metadata data pool length

	metadata=$(null_disk)
	data=$(null_disk)
	on target modprobe dm_thin_pool
	pool=$(dm_disk pool "0 2048 thin-pool $metadata $data 128 0 1 error_if_no_space")
	on target dmsetup message selftest-pool 0 "create_thin 0"
	backing=$(dm_disk thin "0 131072 thin $pool 0")
	disk=$(connect "$backing")

	write_random node "$disk" 0 "$MiB"
	for length in "${LENGTHS[@]}"; do
		expect_failure "No space left on device" \
			write_random node "$disk" $((8 * MiB)) "$length"
	done
	expect_live "$disk"
	expect_working "$disk" "$backing"
}

medium_error()
{
	local bad=8192 length

	backing=$(scsi_disk opts=2 medium_error_start=$bad medium_error_count=8)
	disk=$(connect "$backing")
	for length in "${LENGTHS[@]}"; do
		expect_failure "No data available" checksum node "$disk" $((bad * 512)) "$length"
	done
	expect_match "the node's log" "$(on node dmesg)" "critical medium error, dev ${disk##*/},"
	expect_live "$disk"
	expect_working "$disk" "$backing"
}

run_cases io_errors failed_flush no_space medium_error
