# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Paths and messages shared by the scripts that run on the build host.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
CACHE=${RBLK_CACHE:-$TOP/.cache}
BUILD=${RBLK_BUILD:-$TOP/build}
export TOP CACHE BUILD

# Debian leaves these off an ordinary user's path.
PATH=$PATH:/usr/sbin:/sbin

say()
{
	echo "lab: $*" >&2
}

die()
{
	say "$@"
	exit 1
}

# kernel_label KERNEL: a word for it, in the names of files. tests/lab/kernel lists the kernels.
kernel_label()
{
	local folder

	if [[ $1 == */* ]]; then
		folder=$(realpath -m "$1")
		echo "$(basename "$folder" | tr -dc 'A-Za-z0-9._-')-$(sha256sum <<<"$folder" | head -c 6)"
	else
		echo "$1"
	fi
}

# kernel_root KERNEL: where it is unpacked
kernel_root()
{
	echo "$CACHE/linux-$(kernel_label "$1")"
}

# modules_tree KERNEL: where our modules are built for it
modules_tree()
{
	echo "$BUILD/modules-$(kernel_label "$1")"
}

# kernel_make KERNEL ARGUMENT...: kbuild, with no flags or variables of a calling make
kernel_make()
{
	local -a make_variables=(CONFIG_DEBUG_INFO_BTF_MODULES=)

	case $1 in
	# Its headers ask for gcc-10, which Debian 12 lacks.
	5.10)	make_variables+=(CC=gcc) ;;
	arm64)	make_variables+=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-) ;;
	*/*)	make_variables+=(${LAB_CC:+"CC=$LAB_CC"}) ;;
	esac
	MAKEFLAGS='' make --no-print-directory -j"$(nproc)" -C "$("$TOP/tests/lab/kernel" "$1")" \
		"${make_variables[@]}" "${@:2}"
}

# has_strict_mode KERNEL: it and the simulated card use ib_core's insides, as 6.1 and 6.12 have them
has_strict_mode()
{
	[[ $1 == @(6.12|6.1|debug) ]]
}

# kernel_release KERNEL: its `uname -r`
kernel_release()
{
	cat "$(kernel_root "$1")/release"
}
