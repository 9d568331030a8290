#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The oldest kernels that the build accepts, and what it says to older ones.
# The kernels are made up: each has a version, and a Makefile that reads Kbuild.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

NEEDS="rblk needs at least Linux 5.10, RHEL 8.10 or RHEL 9.2, but this kernel is"

# make_kernel LINUX [RHEL]: in $CASE_DIR
make_kernel()
{
	local generated=$CASE_DIR/include/generated

	mkdir -p "$generated/uapi/linux"
	echo "#define UTS_RELEASE \"$1.255-made-up\"" >"$generated/utsrelease.h"
	{
		echo "#define LINUX_VERSION_CODE $((${1%.*} << 16 | ${1#*.} << 8 | 255))"
		[[ -z ${2-} ]] || printf '#define RHEL_%s\n' "MAJOR ${2%.*}" "MINOR ${2#*.}"
	} >"$generated/uapi/linux/version.h"
	cat >"$CASE_DIR/Makefile" <<-'END'
		objtree := .
		src := $(M)
		include $(M)/Kbuild
		modules: ; @echo built
	END
}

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
	make_kernel "$@"
	expect_eq "the output" "$(make_modules 2>&1)" built
}

# refuses NAME LINUX [RHEL]
refuses()
{
	local sentence="$NEEDS $1 ${*: -1}\."

	make_kernel "${@:2}"
	expect_failure "^$sentence"$'\n''make[^ ]*: \*\*\* [^*]*$' make_modules
	expect_failure "^[^*]*\*\*\* $sentence  Stop\.$" kbuild_alone
}

run_cases \
	"accepts 5.10" \
	"accepts 6.1" \
	"accepts 4.18 8.10" \
	"accepts 5.14 9.2" \
	"accepts 5.14 9.10" \
	"accepts 6.12 10.0" \
	"refuses Linux 5.9" \
	"refuses Linux 4.18" \
	"refuses Linux 3.10" \
	"refuses RHEL 4.18 8.9" \
	"refuses RHEL 5.14 9.1"
