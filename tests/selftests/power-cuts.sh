#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# File systems on RAID5 ride out one power cut of the target after another.
#
#	CUTS=N	for each (3)

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

ARRAY=/dev/md73

# start_array MDADM_OPTION...: each member has a cache that a power cut loses
start_array()
{
	local members=() n

	for n in 0 1 2 3; do
		members+=("$(volatile_disk $n "${KEEP-}")")
	done
	on target mdadm --quiet "$@" "${members[@]}"
	defer on target mdadm --quiet --stop $ARRAY
	export_disk data $ARRAY
}

# Runs on a host. churn FOLDER: files come and go, so that there is metadata to lose
churn()
{
	local n=0

	set -e
	until [[ -e $1/stop ]]; do
		mkdir "$1/mnt/d$n"
		seq $((n * 100)) >"$1/mnt/d$n/file"
		((n < 8)) || rm -r "$1/mnt/d$((n - 8))"
		n=$((n + 1))
		sleep 0.2
	done
	echo $((n - 1))
}

# ride_out FILE_SYSTEM
ride_out()
{
	local cut last sum
	local -a stream=(--name=stream --size=32M --bs=128k --iodepth=4 --rw=write)

	start_array --create $ARRAY --run --level=5 --raid-devices=4 --chunk=64K --size=128M \
		--assume-clean
	disk=$(attach data)
	on node "mkfs.$1" -q "$disk"
	mount_disk node "$disk"
	defer on node remove_volumes
	on node fallocate -l 16M "$WORK/mnt/load"
	on node fallocate -l 32M "$WORK/mnt/stream"
	LOAD_FILE=$WORK/mnt/load start_verified_load "$disk"
	TIMEOUT=900 in_background churn on node churn "$WORK"
	defer on node touch "$WORK/stop"

	for ((cut = 1; cut <= ${CUTS:-3}; cut++)); do
		# This completes, and is never synced.
		run_fio node "$WORK/mnt/stream" "${FIO_VERIFY[@]}" "${stream[@]}" --size=4M \
			--offset=$((cut % 8 * 4))M --do_verify=0 --randseed=$cut
		kill_host target
		boot_host target
		KEEP=keep start_array --assemble $ARRAY
		await "$disk" path0/connects $((cut + 1)) 30
		await "$disk" state live 60
		run_fio node "$WORK/mnt/stream" "${FIO_VERIFY[@]}" "${stream[@]}" --size=4M \
			--offset=$((cut % 8 * 4))M --verify_only --randseed=$cut
	done

	expect_load_unharmed "$disk"
	on node touch "$WORK/stop"
	last=$(outcome churn)
	expect_between "the replays" "$(volume_file "$disk" stats/replays)" 1 "${CUTS:-3}"
	show "$(volume_file "$disk" stats/replays) replays of $(volume_file "$disk" stats/replayed_bytes) bytes"
	unmount node "$WORK/mnt"
	on node rblk detach data
	on target rblk unexport data

	case $1 in
	xfs)	on target xfs_repair -n $ARRAY ;;
	ext4)	on target e2fsck -fn $ARRAY ;;
	esac
	mount_disk target $ARRAY
	sum=$(seq $((last * 100)) | md5sum)
	expect_eq "the last file" "$(on_sh target "md5sum <$WORK/mnt/d$last/file")" "$sum"
}

run_cases \
	"ride_out xfs" \
	"ride_out ext4"
