#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The main job: export, attach, make a file system, mount it and verify.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# survives_round_trip DISK-HELPER FILE-SYSTEM
survives_round_trip()
{
	local backing disk
	local -a job=("${FIO_VERIFY[@]}" --thread --eta=never --directory="$WORK/mnt"
		      --size=4M --bsrange=4k-256k
		      --name=direct --direct=1 --ioengine="$FIO_ENGINE" --iodepth=16
		      --name=buffered --end_fsync=1)

	backing=$("$1")
	disk=$(connect "$backing")
	expect_match "what attach printed" "$disk" '^/dev/rblk[0-9]+$'
	on node "mkfs.$2" -q "$disk"
	mount_disk node "$disk"
	on node fio "${job[@]}"
	unmount node "$WORK/mnt"
	on node rblk detach data
	expect_no_volumes
	on target rblk unexport data

	# The disk is raw storage, so the target can use it without rblk.
	case $2 in
	xfs)	on target xfs_repair -n "$backing" ;;
	ext4)	on target e2fsck -fn "$backing" ;;
	esac
	mount_disk target "$backing"
	on target fio --verify_only --allow_file_create=0 "${job[@]}"
}

run_cases \
	"survives_round_trip scratch_disk xfs" \
	"survives_round_trip raid5_disk xfs" \
	"survives_round_trip scratch_disk ext4"
