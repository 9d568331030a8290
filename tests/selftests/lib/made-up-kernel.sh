# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0

# make_kernel KDIR LINUX [RHEL]: headers that have only a version, and a Makefile
# that reads Kbuild, says "built" and builds nothing. Its release is LINUX-made-up.
make_kernel()
{
	local generated=$1/include/generated

	mkdir -p "$generated/uapi/linux"
	echo "#define UTS_RELEASE \"$2-made-up\"" >"$generated/utsrelease.h"
	{
		echo "#define LINUX_VERSION_CODE $((${2%.*} << 16 | ${2#*.} << 8 | 255))"
		[[ -z ${3-} ]] || printf '#define RHEL_%s\n' "MAJOR ${3%.*}" "MINOR ${3#*.}"
	} >"$generated/uapi/linux/version.h"
	cat >"$1/Makefile" <<-'END'
		objtree := .
		src := $(M)
		modules: ; @echo built
		include $(M)/Kbuild
	END
}
