#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# With `checksum`, a bit that flips on its way is counted, and never stored or
# returned as good. The strict mode flips it as it leaves a host.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# In a message, and keyed
LENGTHS=($((8 * KiB)) $((128 * KiB)))
# The first, and three more
TRIES=4

# set_up [OPTIONS]
set_up()
{
	strict_mode cx3
	backing=$(null_disk)
	disk=$(connect "$backing" "${1-}")
}

# expect_counts NODE TARGET [RETRIES]: the node counts what the target tells it of, too.
# A keyed request's first mismatch may be its program's doing, so is only a retry.
expect_counts()
{
	expect_eq "the retries from a copy" "$(volume_file "$disk" stats/copy_retries)" "${3:-0}"
	expect_eq "the node's checksum errors" "$(volume_file "$disk" stats/checksum_errors)" "$1"
	expect_eq "the target's checksum errors" "$(target_errors)" "$2"
}

target_errors()
{
	on_sh target 'cat /sys/class/rblk_target/attachment*/checksum_errors'
}

# Runs on a host. differing_bytes DEVICE FILE LENGTH
differing_bytes()
{
	dd if="$1" bs="$3" count=1 iflag=direct status=none | cmp -l - "$2" | wc -l
}

# The control: the flips are real, and nothing else catches them.
flips_pass_without_it()
{
	local length

	set_up
	for length in "${LENGTHS[@]}"; do
		inject node flip_data 1,1
		write_random node "$disk" 0 "$length"
		expect_eq "the bytes stored wrong" \
			"$(on node differing_bytes "$disk" "$WORK/random" "$length")" 1

		write_random node "$disk" 0 "$length"
		inject target flip_data 1,1
		expect_eq "the bytes read wrong" \
			"$(on node differing_bytes "$disk" "$WORK/random" "$length")" 1
	done
	expect_counts 0 0
}

damaged_data_is_sent_again()
{
	local length keyed sum flips=$((TRIES - 1)) each_way=0

	set_up checksum
	for length in "${LENGTHS[@]}"; do
		inject node flip_data 1,$flips
		sum=$(write_random node "$disk" 0 "$length")
		expect_data target "$backing" 0 "$length" "$sum"

		inject target flip_data 1,$flips
		expect_data node "$disk" 0 "$length" "$sum"
		keyed=$((length > 16 * KiB))
		((each_way += flips - keyed))
		expect_counts $((2 * each_way)) $each_way $((2 * keyed))
	done
	expect_one_connection "$disk"
}

lasting_damage_fails_the_request()
{
	local length keyed sum each_way=0 error="Invalid or incomplete multibyte"

	set_up checksum
	for length in "${LENGTHS[@]}"; do
		sum=$(write_random node "$disk" 0 "$length")
		inject node flip_data 1
		expect_failure "$error" write_random node "$disk" 0 "$length"
		inject node flip_data 0
		expect_data target "$backing" 0 "$length" "$sum"

		inject target flip_data 1
		expect_failure "$error" checksum node "$disk" 0 "$length"
		inject target flip_data 0
		expect_data node "$disk" 0 "$length" "$sum"
		keyed=$((length > 16 * KiB))
		((each_way += TRIES - keyed))
		expect_counts $((2 * each_way)) $each_way $((2 * keyed))
	done
}

# A damaged request shares its message with sound ones. Flips are so far apart
# that no request meets four.
every_flip_under_load_is_counted()
{
	local host errors retries

	set_up checksum
	start_verified_load "$disk"
	for host in node target; do
		inject $host flip_data 40,5
	done
	for host in node target; do
		wait_until 30 strict_count_is $host flip_data 5
	done
	expect_load_unharmed "$disk"
	errors=$(volume_file "$disk" stats/checksum_errors)
	retries=$(volume_file "$disk" stats/copy_retries)
	expect_eq "the mismatches" $((errors + retries)) 10
	expect_between "the target's checksum errors" "$(target_errors)" $((retries < 5 ? 5 - retries : 0)) 5
}

damaged_entries_end_the_connection()
{
	set_up checksum
	start_verified_load "$disk"

	inject node flip_entry 10,1
	await "$disk" path0/connects 2
	expect_counts 0 1
	inject target flip_entry 10,1
	await "$disk" path0/connects 3
	expect_counts 1 1
	expect_match "the path's error" "$(volume_file "$disk" path0/error)" damaged
	expect_load_unharmed "$disk"
}

run_cases \
	flips_pass_without_it \
	damaged_data_is_sent_again \
	lasting_damage_fails_the_request \
	damaged_entries_end_the_connection \
	--extended \
	every_flip_under_load_is_counted
