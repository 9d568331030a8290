# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Run cases, clean up after them, and report in KTAP.
#
# A case's state is kept in files under $CASE_DIR, on the build host, so that
# helpers work inside $(...) too.

KSFT_PASS=0
KSFT_FAIL=1
KSFT_SKIP=4

# An empty folder on each host, for one case's files and mount points
# shellcheck disable=SC2034 # for the tests
WORK=${RBLK_WORK:-/var/tmp/rblk-selftest}

fail()
{
	echo "FAILED: $*" >&2
	exit $KSFT_FAIL
}

skip()
{
	echo "$*" >"$CASE_DIR/skip"
	exit $KSFT_SKIP
}

# show TEXT: tests/qualify puts it in its report, even if the case passes
show()
{
	echo "shown: ${1//$'\n'/$'\n'shown: }"
}

# defer COMMAND...: run it when the case ends, latest first. If it fails, so
# does the case.
defer()
{
	echo "${*@Q}" >>"$CASE_DIR/deferred"
}

# forget_host HOST FILE...: drop the saved commands whose first argument is that
# host, since what they would undo has died with it
forget_host()
{
	sed -i "/^[^ ]* '$1'\( \|\$\)/d" "${@:2}"
}

# need_host HOST: use a host besides target and node, or skip the case
need_host()
{
	host_known "$1" || skip "there is no $1"
	host_start "$1"
	host_prepare "$1"
	echo "$1" >>"$CASE_DIR/hosts"
}

run_deferred()
{
	local -a commands
	local command status=0

	mapfile -t commands < <(tac "$CASE_DIR/deferred")
	for command in "${commands[@]}"; do
		(eval "$command") && continue
		echo "FAILED: cleaning up: $command"
		status=1
	done
	return $status
}

case_body()
(
	set -eEuo pipefail
	shopt -s inherit_errexit
	trap 'echo "FAILED: ${BASH_SOURCE[0]##*/}:$LINENO: ${BASH_COMMAND%%;*}" | head -n 1 >&2' ERR
	"$@"
)

# case_run FUNCTION [ARGUMENT...]: returns a KSFT_* status
case_run()
{
	local status host

	: >"$CASE_DIR/deferred"
	: >"$CASE_DIR/hosts"
	# Not in a condition, where bash would ignore `set -e`
	case_body "$@"
	status=$?
	if [[ -e $CASE_DIR/skip ]]; then
		status=$KSFT_SKIP
	elif ((status != KSFT_PASS)); then
		status=$KSFT_FAIL
	fi

	((status != KSFT_FAIL)) || hosts_unblock
	run_deferred || status=$KSFT_FAIL
	# shellcheck disable=SC2046 # a list
	if ! hosts_check node $(<"$CASE_DIR/hosts") target; then
		status=$KSFT_FAIL
		touch "$CASE_DIR/unhealthy"
	fi
	for host in $(<"$CASE_DIR/hosts"); do
		host_stop "$host"
	done
	return $status
}

# case_report NUMBER NAME STATUS
case_report()
{
	case $3 in
	"$KSFT_PASS")
		[[ -z ${V-} ]] || sed 's/^/# /' "$CASE_DIR/log"
		echo "ok $1 $2 # $((SECONDS - started)) s"
		echo "pass $2" >>"$RESULTS"
		;;
	"$KSFT_SKIP")
		echo "ok $1 $2 # SKIP $(<"$CASE_DIR/skip")"
		echo "skip $2" >>"$RESULTS"
		;;
	*)
		tail -n 150 "$CASE_DIR"/*.dmesg "$CASE_DIR/log" 2>&1 | sed 's/^/# /'
		echo "not ok $1 $2"
		echo "fail ${LAB_KERNEL:+$LAB_KERNEL }${VARIANT:+$VARIANT }${0##*/}: $2" >>"$RESULTS"
		;;
	esac
}

bail_out()
{
	echo "Bail out! $*"
	exit $KSFT_FAIL
}

# pick_cases CASE...: prints those that are wanted
pick_cases()
{
	local name

	for name; do
		if [[ $name != --extended ]]; then
			echo "$name"
		elif [[ ${CORE_ONLY-} ]]; then
			break
		fi
	done | grep -E -- "${CASES-}"
}

# run_cases CASE... [--extended CASE...]: each is a function's name and any
# arguments, as one word. `make test` leaves out the extended ones. This comes
# last in a test, as its status is the test's.
run_cases()
{
	local -a cases
	local name number=0 started status verdict=$KSFT_SKIP

	mapfile -t cases < <(pick_cases "$@")
	echo "KTAP version 1"
	echo "1..${#cases[@]}"
	hosts_prepare target node || bail_out "the hosts are not ready"

	for name in "${cases[@]}"; do
		started=$SECONDS
		CASE_DIR=$(mktemp -d "$RESULTS.XXXXXX")
		# shellcheck disable=SC2086 # a function and its arguments
		case_run $name >"$CASE_DIR/log" 2>&1 </dev/null
		status=$?
		case_report $((++number)) "$name" $status
		((status == KSFT_SKIP || verdict == KSFT_FAIL)) || verdict=$status

		if [[ -e $CASE_DIR/unhealthy ]]; then
			{ hosts_reset && hosts_prepare target node; } ||
				bail_out "the hosts need a reboot"
		fi
		rm -r "$CASE_DIR"
	done
	return "$verdict"
}
