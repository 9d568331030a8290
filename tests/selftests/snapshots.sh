#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Snapshots, the freeze that they need, and clones.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/selftests/lib/pools.sh
. "$TESTS/selftests/lib/pools.sh"

MNT=$WORK/mnt

# A plain export can be frozen too, which spares these cases LVM.
mount_plain()
{
	connect_lasting
	on node mkfs.ext4 -q "$disk"
	mount_disk node "$disk"
}

# freeze SECONDS: or with 0, thaw
freeze()
{
	on_sh target "echo $1 >$EXPORTS/data/freeze || ! cat $EXPORTS/data/error"
}

a_writer_waits_for_the_thaw()
{
	freeze 30
	in_background writer write_file node "$MNT/file" text
	sleep 1
	still_running writer
	freeze 0
	outcome writer 5
}

a_freeze_ends_when_asked_or_in_time()
{
	mount_plain
	a_writer_waits_for_the_thaw
	freeze 2
	TIMEOUT=10 write_file node "$MNT/file" text
	expect_failure "freeze on node ran out of time" freeze 0
}

# XFS thaws with no I/O, and rmdir needs none to find that a file is no folder.
a_freeze_ends_without_its_target()
{
	backing=$(scratch_disk)
	export_lasting "$backing"
	disk=$(attach data)
	on node mkfs.xfs -q "$disk"
	mount_disk node "$disk"
	on node touch "$MNT/file"
	freeze 6
	pause_host target
	in_background writer on_sh node "! rmdir $MNT/file"
	sleep 1
	still_running writer
	outcome writer 10
	mend pause_host
}

somebody_else_thaws()
{
	mount_plain
	freeze 30
	on node fsfreeze --unfreeze "$MNT"
	expect_failure "failed to keep its file system frozen" freeze 0

	freeze 30
	on node fsfreeze --unfreeze "$MNT"
	unmount node "$MNT"
	expect_failure "failed to keep its file system frozen|was written" freeze 0
	mount_disk node "$disk"
	a_writer_waits_for_the_thaw
}

somebody_opens_the_idle_disk()
{
	connect_lasting
	freeze 30
	freeze 0
	freeze 30
	write_random node "$disk" 0 4096
	expect_failure "was written during the freeze" freeze 0
}

a_forced_detach_thaws()
{
	mount_plain
	freeze 60
	on node rblk detach --force data
	TIMEOUT=10 expect_failure "error|Read-only" on_sh node "echo text >$MNT/file && sync $MNT/file"
	expect_failure "attached or left" freeze 0
}

# snapshot_under_a_writer ext4|xfs MOUNT_OPTIONS CHECKER...
snapshot_under_a_writer()
{
	local copy

	serve_pool --overcommit
	mount_new_volume data 300M "$1"
	on node fallocate -l 16M "$MNT/load"
	LOAD_FILE=$MNT/load start_verified_load "$disk" --rate_iops=20
	write_file node "$MNT/file" unsynced
	on target rblk snapshot data copy
	write_file node "$MNT/file" later
	PROGRESS=20 expect_load_unharmed "$disk"

	copy=$(attach copy)
	expect_failure "not permitted|Read-only" write_random node "$copy" 0 4096
	defer unmount node "$WORK/copy"
	on node mount --mkdir -o "$2" "$copy" "$WORK/copy"
	expect_eq "the snapshot's file" "$(read_file node "$WORK/copy/file")" unsynced
	unmount node "$WORK/copy"

	# XFS leaves its log for a writer to close.
	on node rblk create "$AT/clone" --from copy
	copy=$(attach clone)
	on_sh node "mount -o ${2/#ro,norecovery/rw} $copy $WORK/copy && umount $WORK/copy"
	on node "${@:3}" "$copy"
	expect_refusal 1 "was taken earlier" node snapshot "$AT/data" copy
}

# Its name ends up in a tag.
a_name_is_no_tag()
{
	add_pool
	on target rblk create rblk.unfinished --pool fast --size 4M
	on target rblk snapshot rblk.unfinished copy
	on target rblk destroy rblk.unfinished
	thin_volumes_are rblk.copy || fail "LVM has $(thin_volumes)"
}

no_freeze_no_snapshot()
{
	serve_pool
	on node rblk create "$AT/data" --pool fast --size 32M
	disk=$(attach data)
	start_load "$disk" --rate_iops=50 --size=1M
	expect_refusal 1 "node cannot freeze it: the volume is in use" node snapshot "$AT/data" copy
	on node rblk snapshot "$AT/data" rough --no-freeze
	stop_load
	on node rblk snapshot "$AT/data" idle

	silence_cable node
	wait_until 15 attachment_states_are away
	expect_refusal 75 "node cannot freeze it, being away" target snapshot data copy
	mend silence_cable
	thin_volumes_are "rblk.data rblk.idle rblk.rough" || fail "LVM has $(thin_volumes)"
}

a_late_snapshot_is_thrown_away()
{
	serve_pool
	mount_new_volume data 32M ext4
	# shellcheck disable=SC2016 # the script expands them
	write_file target "$WORK/lvm" $'#!/bin/sh\n[ $1 != lvcreate ] || sleep 3; exec /sbin/lvm "$@"'
	on target chmod +x "$WORK/lvm"
	expect_failure "ran out of time.*no snapshot was taken" \
		on_sh target "PATH=$WORK:\$PATH rblk snapshot data copy --timeout 3"
	thin_volumes_are rblk.data || fail "LVM has $(thin_volumes)"
}

# The recipe of Documentation/admin/pools.rst
a_golden_image_moves_on()
{
	local old new clone

	serve_pool
	mount_new_volume image 32M ext4
	write_file node "$MNT/version" 1
	on node rblk snapshot "$AT/image" image-1
	old=$(attach image-1)
	defer unmount node "$WORK/old"
	on node mount --mkdir -o ro "$old" "$WORK/old"

	write_file node "$MNT/version" 2
	on node rblk snapshot "$AT/image" image-2
	new=$(attach image-2,host_id=rival)
	defer unmount node "$WORK/new"
	on node mount --mkdir -o ro "$new" "$WORK/new"
	expect_eq "the versions" "$(on node cat "$WORK"/{old,new}/version | xargs)" "1 2"

	expect_refusal 1 "image is no snapshot" node create "$AT/mine" --from image
	on node rblk create "$AT/mine" --from image-1 --temporary
	clone=$(attach mine)
	defer unmount node "$WORK/clone"
	on node mount --mkdir "$clone" "$WORK/clone"
	on_sh node "echo changed >>$WORK/clone/version && sync && echo 3 >/proc/sys/vm/drop_caches"
	expect_eq "the old version" "$(read_file node "$WORK/old/version")" 1

	expect_refusal 75 "image-1 is attached" node destroy "$AT/image-1"
	unmount node "$WORK/old"
	on node rblk detach image-1
	on node rblk destroy "$AT/image-1"
	expect_eq "the clone" "$(read_file node "$WORK/clone/version")" $'1\nchanged'
}

run_cases \
	a_freeze_ends_when_asked_or_in_time \
	--extended \
	a_freeze_ends_without_its_target \
	somebody_else_thaws \
	somebody_opens_the_idle_disk \
	a_forced_detach_thaws \
	"snapshot_under_a_writer ext4 ro e2fsck -fn" \
	"snapshot_under_a_writer xfs ro,norecovery,nouuid xfs_repair -n" \
	a_name_is_no_tag \
	no_freeze_no_snapshot \
	a_late_snapshot_is_thrown_away \
	a_golden_image_moves_on
