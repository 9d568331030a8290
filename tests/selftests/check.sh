#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "rblk check" on live volumes, and the fio jobs that come with the tool.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"

finds_a_slow_disk()
{
	backing=$(paced_disk)
	disk=$(connect "$backing")
	run_tool node check "$disk" --tape lto8 --seconds 3 --json
	expect_eq "the exit status" "$status" 1
	expect_json '[.limit, .tape.stops, .tape.mbuffer, [.steps[].depth]]' \
		'["disk", true, null, [1, 2, 4, 8, 16, 32]]'
	expect_between "the rate" "$(jq .rate <<<"$stdout")" $((PACED_RATE / 2)) $((PACED_RATE * 11 / 10))
	expect_eq "the writes" "$(on_sh target "awk '{ print \$5 }' /sys/block/${backing##*/}/stat")" 0
}

finds_a_slow_link()
{
	connect "$(null_disk)"
	lose_packets target 0 60mbit
	run_tool node check data
	expect_eq "the exit status" "$status" 0
	expect_match "standard error" "$stderr" "^rblk: most of what was read is blank"
	expect_match "the chart" "$stdout" "^DEPTH .* 32 .*#.*The link is the limit, at [4-7]\."
}

draws_a_bar_on_a_terminal()
{
	connect "$(null_disk)"
	on_sh node "mount --mkdir -t devpts devpts /dev/pts"
	defer on node umount /dev/pts
	expect_match "the screen" "$(on node script -qec "rblk check data" /dev/null)" \
		"\[#+ +\]  50%.*\[#+\] 100%.*DEPTH"
}

is_refused()
{
	export_lasting "$(null_disk)"
	disk=$(attach data)
	expect_refusal 2 "lto5 to lto10, not 'lto4'" node check data --tape lto4
	expect_refusal 2 "are for --tape" node check data --compression 2
	expect_refusal 2 "from 1 to 10, not 'nan'" node check data --tape lto8 --compression nan
	expect_refusal 2 "from 1 to 3600" node check data --tape lto8 --seconds 0
	expect_refusal 1 "no volume is named other" node check other
	suspend_export
	await "$disk" state reconnecting
	expect_refusal 1 "data is reconnecting" node check data
}

read_ahead_is_whole_stripes()
{
	expect_eq "a plain disk's" "$(queue_file node "$(connect "$(null_disk)")" read_ahead_kb)" 1024
	export_disk array "$(raid5_disk)"
	expect_eq "an array's" "$(queue_file node "$(attach array)" read_ahead_kb)" $((6 * 192))
}

fio_jobs_run()
{
	local job

	disk=$(connect "$(scratch_disk)")
	on node mkfs.xfs -q "$disk"
	mount_disk node "$disk"
	for job in "$TESTS"/../userspace/dist/fio/*.fio; do
		write_file node "$WORK/job.fio" "$(<"$job")"
		expect_eq "whether ${job##*/} moved data" "$(
			on node env DIR="$WORK/mnt" SIZE=4M RUNTIME=2 fio --output-format=json "$WORK/job.fio" |
			jq 'all(.jobs[]; .error == 0 and .read.io_bytes + .write.io_bytes > 0)')" true
	done
	expect_eq "the files left behind" "$(count_paths node "$WORK/mnt/*")" 0
}

run_cases \
	finds_a_slow_disk \
	finds_a_slow_link \
	draws_a_bar_on_a_terminal \
	is_refused \
	read_ahead_is_whole_stripes \
	fio_jobs_run
