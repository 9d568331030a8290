#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The cmocka programs of tests/unit. Each of their cases is a case here.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

OUT=$BUILD/unit

# unit PROGRAM CASE
unit()
{
	ONLY_CASE=${*:2} "$OUT/$1" 2>&1 | tee "$CASE_DIR/report"
	# cmocka also exits with 0 when it has skipped the case, or not found it.
	grep -qF "OK ] ${*:2}" "$CASE_DIR/report"
}

has_no_cases()
{
	fail "tests/unit/$1.c does not build, or has no cases"
}

list_cases()
{
	local source program names

	for source in "$TESTS"/unit/*.c; do
		program=$(basename "$source" .c)
		if names=$(LIST_CASES=1 "$OUT/$program") && [[ $names ]]; then
			echo "unit $program ${names//$'\n'/$'\n'unit $program }"
		else
			echo "has_no_cases $program"
		fi
	done
}

MAKEFLAGS='' make -s -k -j"$(nproc)" -C "$TESTS/unit" O="$OUT" >&2
mapfile -t units < <(list_cases)
run_cases "${units[@]}"
