# shellcheck shell=bash disable=SC2154 # run sets these variables
# SPDX-License-Identifier: GPL-2.0
#
# The report, which a run gathers in these files of $scratch:
#
#	results		a line for each step, and indented, what it has shown
#	failures	the output of each step that failed, and the kernels' logs
#	figures		the benchmark's tables
#	doctor		what the doctor's steps have shown
#	HOST.about	what describe.sh says of it before the run, and HOST.counters after

count_results()
{
	grep -c "^$1 " "$scratch/results" || true
}

summary()
{
	echo "$(count_results pass) passed, $(count_results FAIL) failed," \
		"$(count_results skip) skipped${cut_short:+; $cut_short}"
}

# section TITLE FILE
section()
{
	[[ -s $scratch/$2 ]] || return 0
	printf '\n\n%s\n%s\n\n' "$1" "${1//?/=}"
	cat "$scratch/$2"
}

tree_version()
{
	sed -n 's/.*RBLK_RELEASE "\(.*\)"/\1/p' "$TOP/include/rblk/release.h"
	git -C "$TOP" describe --always --dirty 2>/dev/null
}

print_report()
{
	local host

	echo "rblk's qualification: $(summary)"
	echo "It began at $began, and took $((SECONDS / 60)) min."
	echo "The tests are those of $(tree_version | xargs)${QUICK:+, in a quick run}."
	[[ -z ${STEPS-} ]] || echo "Only the steps that match '$STEPS' were run."
	section Results results
	section Figures figures
	section Failures failures
	section "The doctor's steps" doctor
	for host in target node; do
		section "The $host" $host.about
		section "The $host's counters afterwards" $host.counters
	done
}

# No step should print the run's key, but a failing one can quote any command.
write_report()
{
	print_report | sed -f <(echo "s/$key/[the key]/g") >"$report"
}
