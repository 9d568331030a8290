#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the target's cache loses is written again, where that is safe. A flush that fails
# is the quick way to lose it; power-cuts.sh has the slow one.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"

# Past the superblocks, where a write would make the node flush
BASE=$((4 * MiB))

# connect_fickle [VOLUME_OPTIONS]: sets $backing, $platter and $disk
connect_fickle()
{
	stack_fickle_disk
	export_lasting "$backing"
	disk=$(attach "data${1:+,$1}")
}

hold_flushes()
{
	stall_next flush 1000
}

# lose_cache_now [FAILED_FLUSHES]
lose_cache_now()
{
	drop_fickle_cache
	fail_flushes "${1:-1}"
	release_stalled
}

# The same, once the node's own flush is waiting
lose_cache()
{
	wait_until 5 stalled_are 1
	lose_cache_now "$@"
}

# leave_unflushed LENGTH: at $BASE. Sets $sum.
leave_unflushed()
{
	hold_flushes
	sum=$(write_random node "$disk" $BASE "$1")
}

expect_replays()
{
	await "$disk" stats/replays "$1"
	await "$disk" state live
}

# Runs on a host. scribble FOLDER DISK BASE: each write goes to the file "model" too.
scribble()
{
	local folder=$1 disk=$2 base=$3

	put()
	{
		head -c "$2" /dev/urandom | tee "$folder/piece" |
			dd of="$folder/model" seek="$1" oflag=seek_bytes conv=notrunc status=none
		[[ ${3-} ]] || dd if="$folder/piece" of="$disk" bs="$2" seek=$((base + $1)) \
			oflag=direct,seek_bytes status=none
	}

	set -e
	put 0 $((1 << 20))
	put 512 1024
	put $((8 << 10)) $((8 << 10)) fua
	# Unlike dd, this does not flush afterwards.
	fio --name=fua --filename="$disk" --offset=$((base + (8 << 10))) --size=8k --bs=8k \
		--rw=write --direct=1 --sync=dsync --ioengine="$4" --thread --eta=never \
		--buffer_pattern=0x5a >/dev/null
	head -c 8192 /dev/zero | tr '\0' Z |
		dd of="$folder/model" bs=8k seek=1 conv=notrunc iflag=fullblock status=none
	put $((12 << 10)) 2048
	put $((64 << 10)) $((68 << 10))
	blkdiscard --zeroout --offset $((base + (96 << 10))) --length 8k "$disk"
	dd if=/dev/zero of="$folder/model" bs=8k seek=12 count=1 conv=notrunc status=none
	for _ in 1 2 3; do
		put $((1020 << 10)) 8192
	done
	md5sum <"$folder/model"
}

# the_last_write_wins [VOLUME_OPTIONS]
the_last_write_wins()
{
	local length=$((1028 * KiB)) status

	HAS_FUA=1 connect_fickle "${1-}"
	expect_eq "its FUA" "$(queue_file node "$disk" fua)" 1
	hold_flushes
	read -r sum _ < <(on node scribble "$WORK" "$disk" $BASE "$FIO_ENGINE")
	expect_match "the status" "$(on node rblk status)" "UNFLUSHED.*data .* 1.1M"
	in_background sync on node sync "$disk"
	lose_cache
	outcome sync

	expect_replays 1
	expect_data target "$platter" $BASE $length "$sum"
	expect_data node "$disk" $BASE $length "$sum"
	# Each sector once, and none of those whose last write was durable
	expect_eq "the bytes replayed" "$(volume_file "$disk" stats/replayed_bytes)" \
		$((length - 6 * KiB))
	status=$(on_sh node "rblk status; rblk status --prometheus; dmesg")
	expect_match "the status" "$status" "data: replayed 1022K after its target lost its cache 1 time"
	expect_match "the metrics" "$status" 'rblk_volume_replayed_bytes_total\{volume="data"\} 1046528'
	expect_match "the log" "$status" "data: replayed 1046528 bytes in"
}

cache_is_quiet()
{
	on_sh target "stat=/sys/block/${cache##*/}/stat; [[ \$(<\$stat) == \$(sleep 0.3; cat \$stat) ]]"
}

# The readers take every tag, so the replay has none of blk-mq's.
reads_wait_and_a_second_loss_starts_it_again()
{
	local n

	connect_fickle queues=1,depth=2
	leave_unflushed $((3 * MiB))
	wait_until 5 stalled_are 1
	drop_fickle_cache
	fail_flushes 1
	on_sh target "echo 1 >$STALL/release; echo 1 >$STALL/write"
	await "$disk" replaying 1
	for n in 1 2 3; do
		in_background read$n checksum node "$disk" $BASE $((3 * MiB))
	done
	expect_match "the status" "$(on node rblk status)" "I/O waits while 3M that it may have lost"
	expect_eq "the state" "$(volume_file "$disk" state)" reconnecting
	still_running read1

	# All but the stalled write go with the cache. One that met it going would fail a flush more.
	wait_until 10 cache_is_quiet
	lose_cache_now
	for n in 1 2 3; do
		expect_eq "what was read" "$(outcome read$n)" "$sum"
	done
	expect_eq "the connections" "$(volume_file "$disk" path0/connects)" 3
	expect_data target "$platter" $BASE $((3 * MiB)) "$sum"
}

# It reaches the platter just after the cache has gone.
a_read_in_flight_is_repeated()
{
	connect_fickle
	leave_unflushed 4096
	wait_until 5 stalled_are 1
	stall_next read
	in_background read checksum node "$disk" $BASE 4096
	wait_until 5 stalled_are 2
	lose_cache_now
	expect_eq "what was read" "$(outcome read)" "$sum"
}

# A write of the replay is still in the disk when its path goes.
strand_a_replay()
{
	stack_fickle_disk
	export_lasting "$backing"
	disk=$(attach data)
	need_two_cables
	leave_unflushed 4096
	wait_until 5 stalled_are 1
	fail_flushes 1
	on_sh target "echo 1 >$STALL/release; echo 1 >$STALL/write"
	await "$disk" replaying 1
	wait_until 5 stalled_are 1
	on node rblk set data add_path="${ADDR2[target]}" remove_path="${ADDR[target]}"
}

a_replay_is_fenced()
{
	local stale

	strand_a_replay
	in_background later write_random node "$disk" $BASE 4096
	sleep 1
	still_running later

	release_stalled
	stale=$sum sum=$(outcome later)
	[[ $sum != "$stale" ]]
	expect_data node "$disk" $BASE 4096 "$sum"
}

it_can_be_called_off()
{
	strand_a_replay
	await "$disk" path1/state up
	on node rblk set data cache_loss=fail
	release_stalled
	expect_failed "$disk" "may have lost writes.*cache_loss=fail"
}

# A failure counts once, however many paths meet it. In some of the rounds, one is just coming up.
two_failures_are_outlasted()
{
	local round

	stack_fickle_disk
	export_lasting "$backing"
	disk=$(attach_twice data)
	[[ ! ${ADDR6[target]-} ]] || on node rblk set data "add_path=[${ADDR6[target]}]"
	for round in {1..12}; do
		leave_unflushed 4096
		lose_cache 3
		expect_replays "$round"
		expect_data target "$platter" $BASE 4096 "$sum"
	done
}

# Nobody waits for it but requests, and those fail by themselves.
no_path_does_not_cut_it_short()
{
	connect_fickle
	leave_unflushed $MiB
	wait_until 5 stalled_are 1
	fail_flushes 1
	on_sh target "echo 1 >$STALL/release; echo 1 >$STALL/write"
	await "$disk" replaying 1
	on node rblk set data no_path=1
	sleep 3
	release_stalled
	expect_replays 1
	expect_eq "the connections" "$(volume_file "$disk" path0/connects)" 2
}

# dm-flakey has no write-zeroes.
zeroes_are_written_out()
{
	connect_fickle
	write_random node "$disk" $BASE $((3 * MiB))
	on node sync "$disk"
	hold_flushes
	on node blkdiscard --zeroout --offset $((BASE + 512)) --length $((2 * MiB + 512)) "$disk"
	sum=$(checksum node "$disk" $BASE $((3 * MiB)))
	VIEW="flakey $backing 0 1 0" crash_export
	expect_eq "its write-zeroes" "$(queue_file target "$view" write_zeroes_max_bytes)" 0
	expect_replays 1
	expect_data target "$platter" $BASE $((3 * MiB)) "$sum"
}

endless_failure_ends_in_an_error()
{
	connect_fickle
	leave_unflushed $MiB
	lose_cache 1000
	expect_failed "$disk" "failed to flush in 3 replays"
	expect_between "the flushes that were tried" \
		$((1000 - $(read_file target "$STALL/fail_flush"))) 4 5
	await "$disk" replay_memory 0
}

# With nothing to lose, only the flush fails.
a_lone_flush_gives_up()
{
	connect_fickle
	fail_flushes 1000
	expect_failure "Input/output error" on node sync "$disk"
	fail_flushes 0
	expect_working "$disk" "$backing"
}

# crash_export [OPTION...]: it comes back with the state file that it had while running, and
# on a device that has counted no writes. $MEANWHILE runs before that, and $VIEW is its table.
crash_export()
{
	on target cp /var/lib/rblk/selftest.state "$WORK"
	in_background suspend suspend_export
	await "$disk" state reconnecting
	drop_fickle_cache
	release_stalled
	outcome suspend
	on target cp "$WORK/selftest.state" /var/lib/rblk
	${MEANWHILE-}
	view=$(dm_disk view "0 $(($(disk_size target "$backing") / 512)) ${VIEW:-linear $backing 0}")
	export_lasting "$view" "$@"
}

# As a rescue system would
mount_elsewhere()
{
	mount_disk target "$backing"
	unmount target "$WORK/mnt"
	left=$(checksum target "$backing" "$offset" $MiB)
}

# a_stranger_stops_it FILE_SYSTEM
a_stranger_stops_it()
{
	local file=$WORK/mnt/file offset

	connect_fickle
	on node "mkfs.$1" -q "$disk"
	mount_disk node "$disk"
	on_sh node "dd if=/dev/zero of=$file bs=1M count=1 oflag=direct status=none && sync"
	offset=$(on node filefrag -e -b1024 "$file" | awk '$1 == "0:" { print $4 * 1024 }')
	# Until the node has read its superblock back
	sleep $((3 * SLOWNESS))
	hold_flushes
	write_random node "$file" 0 $MiB
	MEANWHILE=mount_elsewhere crash_export
	await "$disk" state failed
	# Some kernels let nobody write to a disk that is mounted.
	unmount node "$WORK/mnt"
	expect_failed "$disk" "written or replaced while its target was down, so nothing was replayed"
	expect_data target "$backing" "$offset" $MiB "$left"
}

not_onto_a_shared_export()
{
	connect_fickle
	leave_unflushed $MiB
	crash_export --shared
	expect_failed "$disk" "may have lost writes.*has been shared"
	expect_zeroes target "$backing" $BASE $MiB
}

# The node misses the time during which the export is shared.
not_after_a_shared_export()
{
	connect_fickle
	need_two_cables
	leave_unflushed $MiB
	crash_export --shared --listen "${ADDR2[target]}"
	restart_export "$view" --shared --listen "${ADDR2[target]}"
	NODE=target expect_failure "attached read-write by node" \
		attach_spec "${ADDR2[target]}/data,host_id=rival"
	restart_export "$view"
	expect_replays 1
	expect_data target "$platter" $BASE $MiB "$sum"
}

# The node comes back while it is shared, but gets no flush through.
not_after_it_has_met_a_shared_export()
{
	connect_fickle
	leave_unflushed $MiB
	in_background suspend suspend_export
	await "$disk" state reconnecting
	release_stalled
	outcome suspend
	hold_flushes
	export_lasting "$backing" --shared
	await "$disk" state live
	crash_export
	expect_failed "$disk" "may have lost writes.*has been shared"
}

# There is no copy of what was written under "fail".
not_over_a_gap()
{
	connect_fickle cache_loss=fail
	leave_unflushed $MiB
	on node rblk set data cache_loss=replay
	write_random node "$disk" $((BASE + MiB)) 4096
	lose_cache
	expect_failed "$disk" "may have lost writes.*cache_loss=fail"
}

# A superblock that the node has itself just written is no sign of a stranger.
a_crash_is_a_pause()
{
	local head

	connect_fickle
	leave_unflushed $MiB
	head=$(write_random node "$disk" 0 $((2 * MiB)))
	crash_export
	expect_replays 1
	expect_data target "$platter" 0 $((2 * MiB)) "$head"
	expect_data target "$platter" $BASE $MiB "$sum"
}

# Writes that find no room wait for one flush, and are not lost with the cache either.
memory_is_bounded()
{
	# The buffers are not aligned, so each segment spans two pages of its copy.
	local -a job=(--name=fill --offset="$BASE" --size=12M --bs=256k --iodepth=8 --rw=write
		      --iomem_align=512)

	connect_fickle replay_mib=4,queues=1
	hold_flushes
	in_background fill run_fio node "$disk" "${FIO_VERIFY[@]}" "${job[@]}"
	await "$disk" stats/unkept_writes 8
	expect_between "its memory" "$(volume_file "$disk" replay_memory)" $((3 * MiB)) $((4 * MiB))
	expect_eq "the flushes: one ahead, and one for all those" "$(stalled_count)" 2
	still_running fill

	lose_cache_now
	outcome fill
	await "$disk" replay_memory 0 3
	run_fio target "$platter" "${FIO_VERIFY[@]}" --verify_only "${job[@]}"
}

# No flush gets through, so reclaim has nothing to gain by waiting for the copies.
no_memory_is_no_error()
{
	local -a job=(--name=fill --offset="$BASE" --size=128M --bs=256k --iodepth=4 --rw=write)

	connect_fickle replay_mib=1024,queues=1
	defer unmount node "$WORK/ballast"
	# fio takes 30 MiB of it. With less, the allocator refuses before the journal's half is used.
	on node leave_memory $((96 * KiB)) "$WORK/ballast"
	hold_flushes
	in_background fill run_fio node "$disk" "${FIO_VERIFY[@]}" --do_verify=0 "${job[@]}"
	await "$disk" stats/unkept_writes '[1-9][0-9]*' 60
	still_running fill
	# The copies have left half for others.
	expect_between "its memory" "$(volume_file "$disk" replay_memory)" $((16 * MiB)) $((60 * MiB))
	on node dd if=/dev/zero of=/dev/null bs=20M count=1 status=none

	lose_cache_now
	outcome fill 120
	on node sync "$disk"
	run_fio target "$platter" "${FIO_VERIFY[@]}" --verify_only "${job[@]}"
}

# A writer that never pauses, and so never lets the node flush for being idle
start_trickle()
{
	PROGRESS=5 start_load "$disk" --rw=write --bssplit=4k --offset=$BASE --numjobs=1 --iodepth=1 \
		--rate_iops=50
}

memory_is_below()
{
	(($(volume_file "$disk" replay_memory) < $1))
}

# write_steadily MIB: in one burst, a slow host could end no write for so long as to seem idle
write_steadily()
{
	on node dd if=/dev/zero "of=$disk" bs=256k seek=32 count=$(($1 * 4)) oflag=direct status=none
}

it_flushes_ahead_and_for_reclaim()
{
	backing=$(null_disk cache_size=64)
	disk=$(connect "$backing" replay_mib=32)
	start_trickle
	write_steadily 20
	wait_until 5 memory_is_below $((8 * MiB))
	expect_eq "the writes that waited" "$(volume_file "$disk" stats/unkept_writes)" 0

	write_steadily 8
	! memory_is_below $((8 * MiB)) || fail "it has flushed with room to spare"
	write_file node /proc/sys/vm/drop_caches 2
	wait_until 2 memory_is_below $MiB
}

no_cache_costs_nothing()
{
	local before

	backing=$(null_disk)
	disk=$(connect "$backing")
	before=$(volume_file "$disk" stats/commands)
	on_sh node "dd if=/dev/zero of=$disk bs=64k count=4 oflag=direct status=none &&
		    grep -x 0 /sys/block/${disk##*/}/device/replay_memory"
	sleep 3
	expect_eq "the commands" $(($(volume_file "$disk" stats/commands) - before)) 4
}

run_cases \
	the_last_write_wins \
	reads_wait_and_a_second_loss_starts_it_again \
	a_replay_is_fenced \
	endless_failure_ends_in_an_error \
	"a_stranger_stops_it ext4" \
	memory_is_bounded \
	it_flushes_ahead_and_for_reclaim \
	--extended \
	"the_last_write_wins checksum,depth=2" \
	a_crash_is_a_pause \
	a_read_in_flight_is_repeated \
	"a_stranger_stops_it xfs" \
	not_onto_a_shared_export \
	not_after_a_shared_export \
	not_after_it_has_met_a_shared_export \
	it_can_be_called_off \
	not_over_a_gap \
	two_failures_are_outlasted \
	no_path_does_not_cut_it_short \
	no_memory_is_no_error \
	zeroes_are_written_out \
	a_lone_flush_gives_up \
	no_cache_costs_nothing
