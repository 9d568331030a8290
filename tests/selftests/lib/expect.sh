# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Assertions. A failure inside "$(...)" is lost when it is used as an argument,
# so never expect such a value to be empty, or equal to another like it,
# without assigning it to a variable first.

# expect_eq WHAT GOT WANTED
expect_eq()
{
	[[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"
}

# expect_match WHAT GOT REGEX
expect_match()
{
	[[ $2 =~ $3 ]] || fail "$1 is '$2', which does not match '$3'"
}

# expect_between WHAT GOT LEAST MOST
expect_between()
{
	if [[ ! $2 =~ ^[0-9]+$ ]] || (($2 < $3 || $2 > $4)); then
		fail "$1 is '$2', not between $3 and $4"
	fi
}

# expect_failure REGEX COMMAND...: it fails, and what it prints matches. A
# function is judged by its last command.
expect_failure()
{
	local regex=$1 output status=0

	shift
	output=$("$@" 2>&1) || status=$?
	((status != 0)) || fail "this succeeded: $*"
	((status != 255)) || fail "this did not finish: $*: $output"
	expect_match "the output of '$*'" "$output" "$regex"
}

now_ms()
{
	echo $((${EPOCHREALTIME/./} / 1000))
}

# wait_until SECONDS COMMAND...: it succeeds within that time
wait_until()
{
	local limit=$(($1 * SLOWNESS))
	local deadline=$((SECONDS + limit))
	# Most waits are short. In a long one, asking often would slow the host.
	local -a pauses=(0.02 0.04 0.08 0.12)

	shift
	until "$@"; do
		((SECONDS <= deadline)) || fail "still false after $limit s: $*"
		sleep "${pauses[0]:-0.2}"
		pauses=("${pauses[@]:1}")
	done
}
