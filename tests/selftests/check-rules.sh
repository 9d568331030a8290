#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The verdicts of "rblk check", on made-up measurements. See tests/check/main.c.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

OUT=$BUILD/check
RAID=(400:80:0 700:90:0 800:95:0 800:97:0 790:98:0 800:99:0)
# The sanitizers would exit with 1, as a bad verdict does.
export ASAN_OPTIONS=exitcode=9 UBSAN_OPTIONS=exitcode=9

# verdict STATUS FILTER JSON TEXT ARGUMENT...: FILTER gives that JSON, and the text matches
verdict()
{
	local form status
	local -A output

	for form in json text; do
		status=0
		output[$form]=$("$OUT/rblk-replay" $form "${@:5}") || status=$?
		expect_eq "the exit status" $status "$1"
	done
	expect_eq "$2" "$(jq -c "$2" <<<"${output[json]}")" "$3"
	expect_match "the text" "${output[text]}" "$4"
}

disk_or_link()
{
	verdict 0 '[.limit, .rate, .tape]' '["disk",800000000,null]' "disk is the limit, at 800.0" \
		"${RAID[@]}"
	# At depth 1, even a fast disk takes most of the time.
	verdict 0 .limit '"link"' "link is the limit, at 1100.0" \
		600:55:0 1000:40:0 1100:20:0 1100:10:0 1100:5:0 1100:3:0
	verdict 0 .limit '"queue"' "holds it to 60.0" {10,20,40,60,60,60}:10:0:queued
}

collapse_needs_loss_and_a_fall()
{
	local -a rising=(600:10:0 1000:10:0 1100:10:2 1000:5:2)

	verdict 1 .limit '"collapse"' "from 1100.0 MB/s at depth 4 to 90.0 at 32" \
		"${rising[@]}" 300:2:900 90:1:4000
	verdict 0 .limit '"link"' "link is" "${rising[@]}" 300:2:2 90:1:0
	verdict 0 .limit '"link"' "link is" "${rising[@]}" 1000:2:900 1000:1:4000
	verdict 0 .limit '"disk"' "disk is" "${rising[@]}" 300:90:900 90:95:4000
	verdict 0 '.steps[5].retransmissions' null unknown {600,1000,1100,1000,300,90}:5:-1
}

# 512 MB last an LTO-8 drive 4.57 s.
the_buffer_covers_short_stalls()
{
	local figures='.tape | [.stops, .mbuffer, .longest_stall_ms, .slowest_second]'

	verdict 0 "$figures" '[false,0,0,400000000]' "keep streaming" "${RAID[@]}" lto8 1 30:400
	verdict 0 "$figures" '[false,0,4500,0]' "stall is 4.50 s" "${RAID[@]}" lto8 1 9:400 4.5:0 9:400
	verdict 1 "$figures" "[true,$((153 << 20)),6000,0]" "mbuffer -m 153M" \
		"${RAID[@]}" lto8 1 9:400 6:0 9:400
	verdict 0 .tape.slowest_second 200000000 "200.0 in its" "${RAID[@]}" lto8 1 1.75:400 0.5:0 2:400
}

stalls_add_up_unless_the_buffer_refills()
{
	verdict 1 .tape.stops true "would stop" "${RAID[@]}" lto8 1 20:400 3:0 1:120 3:0 9:400
	verdict 0 .tape.stops false "keep streaming" "${RAID[@]}" lto8 1 20:400 3:0 2:400 3:0 9:400
}

no_buffer_mends_a_slow_stream()
{
	verdict 1 '.tape | [.stops, .mbuffer]' '[true,null]' "only make that rarer" "${RAID[@]}" lto8 1 30:110
	verdict 0 .tape.stops false "keep streaming" "${RAID[@]}" LTO7 1 30:110
	verdict 1 .tape.needed_rate 280000000 "2.5:1, lto8 takes from 280 to 900" \
		"${RAID[@]}" lto8 2.5 30:250
}

make -s -C "$TESTS/check" O="$OUT" >&2 || bail_out "cannot build rblk-replay"
run_cases \
	disk_or_link \
	collapse_needs_loss_and_a_fall \
	the_buffer_covers_short_stalls \
	stalls_add_up_unless_the_buffer_refills \
	no_buffer_mends_a_slow_stream
