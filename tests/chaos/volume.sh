# shellcheck shell=bash disable=SC2154 # disk.sh sets $backing
# SPDX-License-Identifier: GPL-2.0
#
# The volume under test, with one path on each cable, and what is seen of it.

PATH_ADDRESS=("${ADDR[target]}" "${ADDR2[target]}")

# By cable, as last seen
path_state=() path_connects=()
reconnects=0

# With no lease, or the shortest; a reader gets in under neither.
export_volume()
{
	local lease

	choose lease none 2
	export_disk chaos "$backing" --lease "$lease"
}

# Sets $disk.
attach_volume()
{
	disk=$(attach_spec "${PATH_ADDRESS[0]}+${PATH_ADDRESS[1]}/chaos,depth=32")
	path_connects=(1 1)
	writer "open $disk"
}

set_volume()
{
	write_file node /sys/class/rblk/set "chaos $1"
}

# add_path HOST CABLE
add_path()
{
	set_volume "add_path=${PATH_ADDRESS[$2]}"
}

# Runs on a host, and starts no process.
list_paths()
{
	local path address state connects

	for path in "/sys/block/${1##*/}/device"/path*; do
		read -r address <"$path/address"
		read -r state <"$path/state"
		read -r connects <"$path/connects"
		echo "${address%:*} $state $connects"
	done
}

look_at_paths()
{
	local paths address state connects cable

	paths=$(on node list_paths "$disk")
	path_state=(removed removed)
	while read -r address state connects; do
		[[ $address == "${PATH_ADDRESS[0]}" ]] && cable=0 || cable=1
		path_state[cable]=$state
		if ((connects > path_connects[cable])); then
			reconnects=$((reconnects + connects - path_connects[cable]))
			path_connects[cable]=$connects
		fi
	done <<<"$paths"
}

# drop_path CABLE
drop_path()
{
	set_volume "remove_path=${PATH_ADDRESS[$1]}"
	# A new path's first connection is no reconnect.
	path_connects[$1]=1
}

# Faults come so fast that a path would be held back most of the time, and
# breaking it would test nothing. A new path has no such past.
await_both_paths()
{
	local deadline=$((SECONDS + HANG_LIMIT)) cable

	look_at_paths
	until [[ ${path_state[*]} == "up up" ]]; do
		((SECONDS < deadline)) || fail "the paths are still: ${path_state[*]}"
		for cable in 0 1; do
			[[ ${path_state[cable]} == held ]] || continue
			drop_path $cable
			add_path node $cable
		done
		sleep 0.1
		look_at_paths
	done
}

# await_path_loss CABLE: gives up after a while, since a path is spared for
# longer when no other answers
await_path_loss()
{
	local connects=${path_connects[$1]} deadline=$((${EPOCHREALTIME/[.,]/} + 1500000))

	look_at_paths
	while [[ ${path_state[$1]} == up ]] &&
	      ((path_connects[$1] == connects && ${EPOCHREALTIME/[.,]/} < deadline)); do
		sleep 0.1
		look_at_paths
	done
}

# For the log of a run that fails
describe_volume()
{
	on_sh node "grep -s '' /sys/class/rblk/volume*/{state,error,unflushed,waiting_ms,path*/*}"
	on_sh node "grep -E '^(MemFree|MemAvailable|Dirty|Writeback):' /proc/meminfo"
	on_sh target "grep -s '' $EXPORTS/chaos/{health,error} /sys/class/rblk_target/*/{state,silent_ms} $STALL/parked"
	true
}
