#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The oldest kernels that the build accepts, and what it says to older ones.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"
# shellcheck source=tests/selftests/lib/made-up-kernel.sh
. "$TESTS/selftests/lib/made-up-kernel.sh"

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

# refuses NEEDED NAME LINUX [RHEL]
refuses()
{
	local sentence="rblk needs at least $2 ${1}[^,]*, but this kernel is $2 ${*: -1}\."

	make_kernel "$CASE_DIR" "${@:3}"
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
	"refuses 5.10 Linux 5.9" \
	"refuses 5.15 Linux 5.14" \
	"refuses 5.10 Linux 4.18" \
	"refuses 5.10 Linux 3.10" \
	"refuses 8.10 RHEL 4.18 8.9" \
	"refuses 9.2 RHEL 5.14 9.1"
