# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Exports that restart, and the states that volumes go through.

# A lone path is given up after this many seconds of silence.
# shellcheck disable=SC2034 # for the tests
SILENCE=5

# export_lasting DEVICE [OPTION...]: as "data", with an id and so a state file
export_lasting()
{
	export_disk data "$1" --allow any --id selftest "${@:2}"
}

# connect_lasting [VOLUME_OPTIONS [EXPORT_OPTION...]]: sets $backing and $disk
# shellcheck disable=SC2120 # they are optional
connect_lasting()
{
	backing=$(null_disk)
	export_lasting "$backing" "${@:2}"
	disk=$(attach "data${1:+,$1}")
}

suspend_export()
{
	on target rblk unexport --suspend data
}

# restart_export DEVICE [OPTION...]
restart_export()
{
	suspend_export
	export_lasting "$@"
}

need_two_cables()
{
	[[ ${ADDR2[target]} ]] || skip "needs a second cable"
}

# attach_twice NAME[,OPTION...]: prints the volume's disk, once both paths are up
attach_twice()
{
	local disk

	need_two_cables
	# shellcheck disable=SC2153 # hosts.sh sets both
	disk=$(attach_spec "${ADDR[target]}+${ADDR2[target]}/$1")
	await "$disk" path0/state up
	await "$disk" path1/state up
	echo "$disk"
}

volume_file_matches()
{
	[[ $(volume_file "$1" "$2") =~ $3 ]]
}

# await DISK FILE REGEX [SECONDS]: the whole of the volume's file comes to match
await()
{
	(wait_until "${4:-15}" volume_file_matches "$1" "$2" "^($3)\$") ||
		fail "$2 is '$(volume_file "$1" "$2")'"
}

# expect_one_connection DISK: it has never had to reconnect
expect_one_connection()
{
	expect_eq "the connections of $1" "$(volume_file "$1" path0/connects)" 1
}

# expect_failed DISK REGEX: the volume fails, for that reason, and so does its I/O
expect_failed()
{
	await "$1" state failed 30
	expect_match "the volume's error" "$(volume_file "$1" error)" "$2"
	TIMEOUT=10 expect_failure "Input/output error" checksum "${NODE:-node}" "$1" 0 4096
	TIMEOUT=10 expect_failure "Input/output error|not permitted|Read-only" \
		write_random "${NODE:-node}" "$1" 0 4096
}

# Prints the state of each attachment on the target, sorted, on one line.
attachment_states()
{
	on_sh target 'cat /sys/class/rblk_target/attachment*/state 2>/dev/null | sort | xargs'
}

attachment_states_are()
{
	[[ $(attachment_states) == "$1" ]]
}

stalled_are()
{
	[[ $(stalled_count) == "$1" ]]
}

# in_background NAME COMMAND...: `still_running NAME` and `outcome NAME` follow it
in_background()
{
	local file=$CASE_DIR/job.$1

	shift
	# An earlier job of this name must not answer for this one.
	rm -f "$file"
	{
		local status=0

		"$@" >"$file.output" 2>&1 || status=$?
		echo $status >"$file"
	} >/dev/null &
}

has_ended()
{
	[[ -s $CASE_DIR/job.$1 ]]
}

still_running()
{
	! has_ended "$1" || fail "'$1' has ended already: $(<"$CASE_DIR/job.$1.output")"
}

# outcome NAME [SECONDS]: waits for it, and has its output and its status
outcome()
{
	wait_until "${2:-20}" has_ended "$1"
	cat "$CASE_DIR/job.$1.output"
	return "$(<"$CASE_DIR/job.$1")"
}
