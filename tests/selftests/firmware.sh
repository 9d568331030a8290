#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What only an adapter and its firmware can answer: the verbs that rblk seldom needs, and
# long loads. No case breaks a link, and each shows that it took the path that it is about.
#
#	RBLK_RARE_VERBS	the node's rare-verbs.ko, where modprobe cannot find it
#	RBLK_SOAK	the seconds of each long load (5)

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

SOAK=${RBLK_SOAK:-5}

# expect_trial TRIAL REGEX: of tests/modules/rare-verbs.c
expect_trial()
{
	local -a load=(modprobe rare-verbs)
	local outcome

	[[ -z ${RBLK_RARE_VERBS-} ]] || load=(insmod "$RBLK_RARE_VERBS")
	[[ ${RBLK_RARE_VERBS-} ]] || ((DEDICATED)) || skip "needs the module in tests/modules"
	on node "${load[@]}" "address=${ADDR[node]}" "trial=$1"
	defer on node rmmod rare_verbs
	outcome=$(read_file node /sys/module/rare_verbs/parameters/outcome)
	show "$outcome"
	expect_match "the outcome" "$outcome" "^$2"
}

peer_invalidates()
{
	expect_trial peer "300 keys, 300 invalidated by the peer and 0 by their owner"
}

owner_invalidates()
{
	expect_trial owner "300 keys, 0 invalidated by the peer and 300 by their owner"
}

# As rblk does when a reply overtakes the completion of its registration
both_invalidate()
{
	expect_trial both "300 keys, 300 invalidated by the peer and 300 by their owner"
}

stale_key_is_refused()
{
	expect_trial stale "key 0x[0-9a-f]+ is dead while its MR is open"
}

full_queues_are_flushed()
{
	expect_trial flush "of 256 each, 256 SENDs and 256 receives were flushed"
}

# connect_registering DEVICE [OPTIONS]: each request then takes a key. Sets $disk.
connect_registering()
{
	disk=$(connect "$1" "queues=1,inline=0${2:+,$2}")
	write_file node "/sys/block/${disk##*/}/queue/nomerges" 2
}

# A reply can invalidate one key at most.
node_invalidates_the_rest()
{
	local keys replies

	backing=$(null_disk)
	connect_registering "$backing"
	verify "$disk" "$backing" --name=batches --bs=4k --size=4M --iodepth=32 \
		--iodepth_batch_submit=8 --iodepth_batch_complete_min=8
	keys=$(volume_file "$disk" stats/registrations)
	replies=$(volume_file "$disk" stats/replies)
	show "$keys keys came back in $replies replies"
	expect_between "the replies" "$replies" 1 $((keys - 1))
	expect_one_connection "$disk"
}

# At depth 1 there is one MR, and its key comes round after 256 uses.
keys_wrap()
{
	local keys

	backing=$(null_disk)
	connect_registering "$backing" depth=1
	expect_eq "the queues and depth" "$(volume_file "$disk" queues)x$(volume_file "$disk" depth)" 1x1
	verify "$disk" "$backing" --name=wrap --bs=4k --size=2M
	keys=$(volume_file "$disk" stats/registrations)
	show "one MR had $keys keys"
	expect_between "the keys" "$keys" 1024 4096
	expect_one_connection "$disk"
}

outstanding_are()
{
	(($(volume_file "$disk" stats/commands) - $(volume_file "$disk" stats/completions) == $1))
}

teardown_with_every_key_valid()
{
	local depth

	backing=$(dm_disk held "0 131072 linear $(null_disk) 0")
	connect_registering "$backing"
	depth=$(volume_file "$disk" depth)
	start_load "$disk" --numjobs=1 --iodepth="$depth" --bssplit=8k/100
	suspend_disk held
	wait_until 15 outstanding_are "$depth"
	show "all $depth tags were with the target"
	TIMEOUT=20 on node rblk detach --force data
	expect_load_to_fail 10
	mend suspend_disk
	expect_working "$(attach data)" "$backing"
}

# Runs on a host. add_probe FOLDER: in an instance, to leave the host's own tracing alone
add_probe()
{
	echo 'p:rblk_selftest/rblk_mr_taken ib_mr_pool_get' >>"$1/kprobe_events"
	mkdir "$1/instances/rblk_selftest"
	echo 1 >"$1/instances/rblk_selftest/events/rblk_selftest/enable"
}

# Runs on a host. remove_probe FOLDER
remove_probe()
{
	rmdir "$1/instances/rblk_selftest"
	echo -:rblk_selftest/rblk_mr_taken >>"$1/kprobe_events"
}

# rdma_rw does so on iWARP, and on later ConnectX cards for a long list of pages. Elsewhere
# it takes ib_core's force_mr, which cannot be set without taking the fabric down.
target_reads_through_mrs()
{
	local taken

	backing=$(null_disk)
	disk=$(connect "$backing")
	[[ $(on target rblk_resources) != *"mr 0"* ]] || skip "the target's adapter needs no MRs"
	mount_disk target none -t tracefs
	on target add_probe "$WORK/mnt" || skip "the target's kernel allows no kprobes"
	defer on target remove_probe "$WORK/mnt"
	verify "$disk" "$backing" --name=large --rw=write --bssplit=36k/25:256k/25:1M/50 --size=32M \
		--iodepth=16
	taken=$(read_file target "$WORK/mnt/kprobe_profile" | awk '$1 == "rblk_mr_taken" { print $2 }')
	expect_one_connection "$disk"
	((taken > 0)) || skip "no write was scattered enough to need an MR"
	show "rdma_rw took an MR $taken times"
}

# MRs that start and end within a page. Every kernel and disk takes these, unlike data.sh's.
scattered_buffers()
{
	backing=$(scratch_disk)
	disk=$(connect "$backing" inline=0)
	verify "$disk" "$backing" \
		--name=offset --iomem_align=3584 --bssplit=512:36k:128k:1M --rw=write --size=8M \
			--iodepth=4 \
		--name=vectored --stonewall --offset=16M --ioengine=vsync --rw=write --iomem_align=512 \
			--bsrange=512-24k --size=1M --iodepth=32 --iodepth_batch_submit=32
	expect_one_connection "$disk"
}

# start_heavy_load [OPTIONS]
start_heavy_load()
{
	backing=$(scratch_disk)
	export_lasting "$backing"
	disk=$(attach "data${1:+,$1}")
	start_verified_load "$disk" --numjobs=4 --size=64M --offset_increment=64M --iodepth=32 \
		--bssplit=4k/50:16k/25:128k/23:1M/2
}

# long_load [OPTIONS]
long_load()
{
	start_heavy_load "${1-}"
	sleep "$SOAK"
	expect_load_unharmed "$disk"
	show "$(volume_file "$disk" stats/completions) requests"
	expect_eq "the path's error" "[$(volume_file "$disk" path0/error)]" "[]"
	expect_one_connection "$disk"
	expect_eq "the checksum errors" "$(volume_file "$disk" stats/checksum_errors)" 0
}

restarts_under_load()
{
	local end connects=1

	start_heavy_load
	for ((end = SECONDS + SOAK; SECONDS < end; )); do
		restart_export "$backing"
		await "$disk" path0/connects $((++connects)) 30
		expect_progress "$disk"
	done
	expect_load_unharmed "$disk"
	show "$((connects - 1)) restarts, $(volume_file "$disk" stats/completions) requests"
}

# consult_doctor HOST [ARGUMENT...]: fails if it finds an error
consult_doctor()
{
	local findings status=0

	findings=$(on "$1" rblk doctor "${@:2}" 2>&1) || status=$?
	show "$1# rblk doctor ${*:2}"$'\n'"$findings"
	return $status
}

doctor_reaches_the_target()
{
	export_disk data "$(null_disk)" --key none
	consult_doctor node "${ADDR[target]}" --key none
}

# Some counters rise only then.
doctor_finds_no_error_under_load()
{
	local status=0

	start_heavy_load
	consult_doctor target || status=1
	consult_doctor node || status=1
	expect_load_unharmed "$disk"
	return $status
}

run_cases \
	peer_invalidates \
	owner_invalidates \
	both_invalidate \
	stale_key_is_refused \
	full_queues_are_flushed \
	node_invalidates_the_rest \
	keys_wrap \
	teardown_with_every_key_valid \
	target_reads_through_mrs \
	scattered_buffers \
	long_load \
	"long_load checksum" \
	restarts_under_load \
	doctor_reaches_the_target \
	doctor_finds_no_error_under_load
