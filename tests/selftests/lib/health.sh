# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What is checked after every case: nothing leaked, the modules unload, and the
# kernel did not complain.

KERNEL_TROUBLE='WARNING:|BUG[: ]|Oops|Call Trace:|general protection|blocked for more than'
KERNEL_TROUBLE+='|detected stall|soft lockup|pagealloc: |UBSAN:|list_(add|del) corruption'

STATE_FILES='/var/lib/rblk/*.state* /var/lib/rblk/*.scratch'
ROSTER=/var/lib/rblk/hosts.roster

# Runs on a host. Prints the number of QPs, CQs, PDs, MRs and cm_ids.
rdma_resources()
{
	local counts

	counts=$(rdma resource show)
	# A device's index changes when it is added again.
	while read -r _ counts; do
		echo "$counts"
	done <<<"$counts"
}

# Runs on a host. Prints those that rblk has made, since others' come and go.
rblk_resources()
{
	local kind list

	for kind in qp cq pd mr cm_id; do
		list=$(rdma resource show $kind)
		echo "$kind $(grep -c 'comm \[\?rblk' <<<"$list")"
	done
}

# resources HOST
resources()
{
	if ((DEDICATED)); then
		on "$1" rdma_resources
	else
		on "$1" rblk_resources
	fi
}

# Runs on a host.
unload_modules()
{
	local module loaded=()

	for module in rblk rblk_target rblk_fabric; do
		[[ ! -d /sys/module/$module ]] || loaded+=("$module")
	done
	((${#loaded[@]} == 0)) || rmmod "${loaded[@]}"
}

# Runs on a host. empty_folder FOLDER [GLOB]: and remove those files too
empty_folder()
{
	local -a files

	shopt -s nullglob dotglob
	# shellcheck disable=SC2206 # a pattern
	files=("$1"/* ${2-})
	# Starting a program is what costs an emulated host most.
	[[ -d $1 && ${#files[@]} == 0 ]] && return
	# shellcheck disable=SC2086 # a pattern
	rm -rf --one-file-system "$1" ${2-}
	mkdir -p "$1"
}

host_prepare()
{
	# Cleaning up removes every export, volume and state file, so they must all be ours.
	if [[ $(count_paths "$1" "$EXPORTS/*/ /sys/class/rblk/volume* $STATE_FILES") != 0 ]]; then
		echo "$1 cannot be reached, or has exports, volumes or state files already" >&2
		return 1
	fi
	on "$1" unload_modules &&
		on "$1" empty_folder "$WORK" &&
		resources "$1" >"$RESULTS.$1.resources"
}

resources_are_back()
{
	[[ $(resources "$1" | sort) == "$(sort "$RESULTS.$1.resources")" ]]
}

host_check()
{
	local leavings=$STATE_FILES status=0

	if ! on "$1" true; then
		echo "FAILED: $1 does not answer"
		((!MAY_CUT_POWER)) || host_console "$1" >>"$CASE_DIR/$1.dmesg"
		return 1
	fi
	# The far end of a connection is freed in its own time.
	if ! (wait_until 15 resources_are_back "$1"); then
		echo "$1 had: $(<"$RESULTS.$1.resources")"
		echo "and has: $(resources "$1")"
		status=1
	fi
	if [[ ${STRICT-} ]] && ! on "$1" strict_if_loaded; then
		echo "FAILED: $1 was not in the strict mode"
		status=1
	fi
	# udev may still have a volume open.
	((DEDICATED)) || on "$1" udevadm settle --timeout=10
	# A real host's roster may have fences of its own.
	((!DEDICATED)) || leavings+=" $ROSTER"
	if ! on "$1" unload_modules || ! on "$1" empty_folder "$WORK" "$leavings"; then
		echo "FAILED: the modules or files of $1 cannot be removed"
		status=1
	fi
	# kill_host has put there the log of any earlier boot.
	host_take_log "$1" >>"$CASE_DIR/$1.dmesg" || status=1
	if grep -E -m 1 -A 100 "$KERNEL_TROUBLE" "$CASE_DIR/$1.dmesg"; then
		echo "FAILED: the kernel of $1 complained"
		status=1
	fi
	return $status
}

# on_each FUNCTION HOST...: side by side; fails if any fails
on_each()
{
	local function=$1 host pid pids=() status=0

	shift
	for host; do
		"$function" "$host" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid" || status=1
	done
	return $status
}

hosts_prepare()
{
	on_each host_prepare "$@"
}

# After a failure, I/O that waits for a path would hold up the cleaning.
hosts_unblock()
{
	mend pause_host
	on node remove_volumes
}

hosts_check()
{
	local host status=0

	for host; do
		on "$host" remove_volumes && on "$host" remove_exports || status=1
	done
	on_each host_check "$@" && return $status
}
