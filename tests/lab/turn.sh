# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# How labs share the build host. Labs that compete for its CPUs as equals would
# miss each other's deadlines, so they take turns. The exception is the second lab
# of tests/run, which shares the first one's turn and gives way to it.

# Wait for the machine, and keep it until this shell ends. Sets $lock.
take_turn()
{
	local file=/tmp/rblk-lab.lock

	[[ -e $file ]] || (umask 022 && : >>"$file")
	exec {lock}<"$file"
	[[ -z ${LAB_HAS_TURN-} ]] || return 0
	export LAB_HAS_TURN=1
	flock -n "$lock" && return
	say "waiting for another lab to finish"
	flock "$lock"
}

# giving_way COMMAND...: a build, which within a turn gets only what guests leave
giving_way()
{
	nice -n $((${LAB_HAS_TURN:-0} ? 19 : 0)) "$@"
}

# end_tree PID: end that process of ours, and its descendants
end_tree()
{
	local children child

	children=$(pgrep -P "$1") || true
	kill "$1" 2>/dev/null || true
	for child in $children; do
		end_tree "$child"
	done
}
