#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The oldest kernels that the build accepts, and what it says to older ones.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"
# shellcheck source=tests/selftests/lib/made-up-kernel.sh
. "$TESTS/selftests/lib/made-up-kernel.sh"

NEEDS="rblk needs Linux 5.10, or at least Linux 5.15, RHEL 8.10 or RHEL 9.2, but this kernel is"

make_modules()
{
	MAKEFLAGS='' make -s -C "$TESTS/.." modules KDIR="$CASE_DIR"
}

kbuild_alone()
{
	MAKEFLAGS='' make -s -C "$CASE_DIR" M="$TESTS/.." modules
}

accepts()
{
	make_kernel "$CASE_DIR" "$@"
	expect_eq "the output" "$(make_modules 2>&1)" built
}

# refuses NAME LINUX [RHEL]
refuses()
{
	local sentence="$NEEDS $1 ${*: -1}\."

	make_kernel "$CASE_DIR" "${@:2}"
	expect_failure "^$sentence"$'\n''make[^ ]*: \*\*\* [^*]*$' make_modules
	expect_failure "^[^*]*\*\*\* $sentence  Stop\.$" kbuild_alone
}

run_cases \
	"accepts 5.10" \
	"accepts 5.15" \
	"accepts 6.1" \
	"accepts 4.18 8.10" \
	"accepts 5.14 9.2" \
	"accepts 5.14 9.10" \
	"accepts 6.12 10.0" \
	"refuses Linux 5.9" \
	"refuses Linux 5.14" \
	"refuses Linux 4.18" \
	"refuses Linux 3.10" \
	"refuses RHEL 4.18 8.9" \
	"refuses RHEL 5.14 9.1"
