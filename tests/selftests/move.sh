#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The recipe "Move an export to another host" of Documentation/admin/operations.rst.
# "node2" is that host, and is cabled to the target's disks.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# hand_over FROM TO
hand_over()
{
	local state

	on "$1" rblk unexport --suspend --forget data
	state=$(on_sh "$1" "gzip </var/lib/rblk/$id.state | base64 -w 0")
	on_sh "$2" "base64 -d <<<$state | gunzip >/var/lib/rblk/$id.state"
	on "$2" rblk export data "$backing" --allow any --persist
}

there_and_back_under_a_mount()
{
	local id

	LAB_SECOND_TARGET=node2 need_host node2
	backing=$(scratch_disk)
	export_disk data "$backing" --persist
	defer on target rm -rf /etc/rblk/exports
	id=$(on target rblk status --json | jq -r '.exports[0].id')
	disk=$(attach data)
	on node mkfs.xfs -q "$disk"
	mount_disk node "$disk"
	on node fallocate -l 16M "$WORK/mnt/file"
	LOAD_FILE=$WORK/mnt/file start_verified_load "$disk"
	on node rblk set data add_path="${ADDR[node2]}"

	defer on node2 remove_exports
	defer on node remove_volumes
	hand_over target node2
	await "$disk" path1/state up
	expect_progress "$disk"

	# The first host exports it again by mistake, just as the second is away.
	silence_cable node2
	await "$disk" state reconnecting
	on target rblk export data "$backing" --allow any
	await "$disk" path0/error ".*older state file.*"
	expect_eq "the state" "$(volume_file "$disk" state)" reconnecting
	expect_failure "attached read-write by node" attach data,as=rival,host_id=rival
	on target rblk unexport --suspend data
	mend silence_cable
	expect_progress "$disk"

	on target rblk reload
	hand_over node2 target
	await "$disk" path0/state up
	on node rblk set data remove_path="${ADDR[node2]}"
	expect_load_unharmed "$disk"
	expect_eq "the replays" "$(volume_file "$disk" stats/replays)" 0
	unmount node "$WORK/mnt"
	on node xfs_repair -n "$disk"
}

run_cases there_and_back_under_a_mount
