#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A real-time reader against writers, and deep queues against shallow ones, on a
# disk that is slower than the link. With V=1 it shows the figures.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/stream.sh
. "$TESTS/selftests/lib/stream.sh"
# shellcheck source=tests/bench/lib.sh
. "$TESTS/bench/lib.sh"

# Sets tape, and the array `others`, to three volumes on slices of one slow disk.
attach_slices()
{
	local n

	backing=$(paced_disk)
	for n in 0 1 2; do
		export_disk "slice$n" "$(slice_of "$backing" $n)" --allow any "$@"
		set --
	done
	tape=$(attach slice0)
	others=("$(attach slice1)" "$(attach slice2)")
}

# compete TAPE OTHER OTHER: sets kept, in percent, and gap, in ms
compete()
{
	local alone alone_gap rate first second

	read -r alone alone_gap < <(stream_from "$1" 10 ionice -c1)
	start_writer first "$2" 16 25
	start_writer second "$3" 16 25
	sleep 6
	read -r rate gap < <(stream_from "$1" 15 ionice -c1)
	first=$(writes_of first)
	second=$(writes_of second)
	echo "the writers made $first and $second writes"
	kept=$((100 * rate / alone))
	echo "alone $alone KiB/s, gap $alone_gap ms; beside writers $rate, or $kept%, gap $gap ms"
}

expect_protected()
{
	compete "$@"
	expect_between "the percentage that the reader keeps" "$kept" 85 115
	expect_between "its longest gap in ms" "$gap" 0 500
}

holds_back_other_exports()
{
	attach_slices --priority
	expect_protected "$tape" "${others[@]}"
}

holds_back_the_same_volume()
{
	export_disk data "$(paced_disk)" --allow any --priority
	disk=$(attach data)
	expect_protected "$disk" "$disk" "$disk"
}

needs_the_option()
{
	attach_slices
	compete "$tape" "${others[@]}"
	expect_between "the percentage that the reader keeps" "$kept" 1 70
}

# Not a test of rblk: it gives the figure to hold the others against.
nvme_over_rdma_for_comparison()
{
	renew_adapters_later
	backing=$(paced_disk)
	contend target nvme export "$backing" "${ADDR[target]}"
	defer contend target nvme unexport
	disk=$(contend node nvme connect "${ADDR[target]}")
	defer contend node nvme disconnect
	write_file node "/sys/block/${disk##*/}/queue/read_ahead_kb" 1024
	compete "$disk" "$disk" "$disk"
	expect_between "the percentage that the reader keeps" "$kept" 1 115
}

nothing_starves()
{
	attach_slices --priority
	start_load "$tape" --numjobs=1 --rw=read --bssplit=128k/100 --iodepth=32 --prioclass=1
	start_writer meek "${others[0]}" 1 10
	expect_between "the ordinary writes in 10 s" "$(writes_of meek)" 4 60
	expect_load_unharmed "$tape"
}

# writes_in_all: two deep writers, of which none is real-time
writes_in_all()
{
	local first second

	start_writer first "${others[0]}" 32 10
	start_writer second "${others[1]}" 32 10
	first=$(writes_of first)
	second=$(writes_of second)
	echo $((first + second))
}

nothing_else_is_slowed()
{
	local with without

	attach_slices --priority
	with=$(writes_in_all)
	on node rblk detach slice0
	on target rblk unexport slice0
	without=$(writes_in_all)
	expect_between "the percentage of the writes" $((100 * with / without)) 95 110
}

deep_queues_get_no_more()
{
	local deep shallow

	attach_slices --priority
	start_writer deep "${others[0]}" 56 20
	start_writer shallow "${others[1]}" 8 20
	deep=$(writes_of deep)
	shallow=$(writes_of shallow)
	expect_between "the shallow one's percentage" $((100 * shallow / (deep + shallow))) 33 60
}

other_disks_are_left_alone()
{
	local groups

	attach_slices --priority
	export_disk apart "$(null_disk)"
	groups=$(on target rblk status --json | jq -c '[.exports | group_by(.disk_group)[] | length] | sort')
	expect_eq "the sizes of the groups" "$groups" "[1,3]"
}

held_commands_survive_an_outage()
{
	attach_slices --priority
	in_background hog run_fio node "$tape" --name=hog --rw=read --bs=128k --iodepth=4 \
		--prioclass=1 --time_based --runtime=25
	start_verified_load "${others[0]}"
	start_writer doomed "${others[1]}" 32 60
	sleep 3
	on target rblk unexport --force slice2
	remove_adapter node
	mend remove_adapter
	outcome hog 60
	expect_load_unharmed "${others[0]}"
	expect_failure "Input/output error" outcome doomed
}

run_cases \
	holds_back_other_exports \
	other_disks_are_left_alone \
	--extended \
	nothing_starves \
	holds_back_the_same_volume \
	needs_the_option \
	nvme_over_rdma_for_comparison \
	nothing_else_is_slowed \
	deep_queues_get_no_more \
	held_commands_survive_an_outage
