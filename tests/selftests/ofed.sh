#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Building beside a vendor's OFED. The OFED is made up: it has the layout of
# one, a header that leaves a mark, and symbol versions of its own.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

CRC=0x0fed0fed

# Sets kdir, release, and a root in which that kernel's ib_core has been replaced.
replace_ib_core()
{
	kdir=$("$TESTS/lab/kernel" 6.12)
	release=${kdir##*/linux-headers-}
	root=$CASE_DIR/root
	install -D /dev/null "$root/lib/modules/$release/updates/dkms/ib_core.ko.xz"
}

# make_ofed FOLDER RELEASE
make_ofed()
{
	local dir=$root/usr/src/ofa_kernel/$1

	mkdir -p "$dir"/include/{rdma,linux}
	echo "KVERSION=$2" >"$dir/configure.mk.kernel"
	cat >"$dir/include/linux/compat-2.6.h" <<-'END'
		#define OFED_MARK "vendor"
		#include <linux/kconfig.h>
		#include <linux/module.h>
		#undef module_init
		#define module_init(start) int __init init_module(void) { return start(); }
	END
	printf '%s\n' '#pragma once' '#include <linux/module.h>' '#include_next <rdma/ib_verbs.h>' \
		'MODULE_INFO(stack, OFED_MARK);' >"$dir/include/rdma/ib_verbs.h"
	# The kernel includes its own by force, and a real OFED's then defines macros too early.
	printf '%s\n' '#ifndef OFED_MARK' '#error compat-2.6.h must come first' '#endif' \
		'#include_next <linux/compiler_attributes.h>' >"$dir/include/linux/compiler_attributes.h"
	# Modules built outside the kernel's tree go by their whole paths.
	awk -F '\t' -v OFS='\t' -v crc=$CRC \
		'$3 ~ /infiniband\/core/ { $1 = crc; $3 = "/vendor/" $3; print }' \
		"$kdir/Module.symvers" >"$dir/Module.symvers"
}

build()
{
	mkdir "$CASE_DIR/tree"
	(cd "$TESTS/.." && cp -r Makefile Kbuild drivers include "$CASE_DIR/tree") &&
		MAKEFLAGS='' make -s -j"$(nproc)" -C "$CASE_DIR/tree" modules KDIR="$kdir" \
			OFED_ROOT="$root" CONFIG_DEBUG_INFO_BTF_MODULES=
}

takes_headers_and_versions_from_it()
{
	local module=$CASE_DIR/tree/drivers/fabric/rblk_fabric.ko

	replace_ib_core
	make_ofed "x86_64/$release" "$release"
	make_ofed default 5.4.0
	: >"$root/usr/src/ofa_kernel/default/Module.symvers"
	expect_eq "the warnings" "$(build 2>&1 && echo none)" none
	expect_eq "the headers' mark" "$(/sbin/modinfo -F stack "$module" | sort -u)" vendor
	expect_match "the symbol versions" "$(/sbin/modprobe --dump-modversions "$module")" \
		"${CRC}[[:space:]]+ib_register_client"
}

stops_at_another_kernels()
{
	replace_ib_core
	make_ofed default 5.4.0
	expect_failure "has replaced ib_core.*has no headers for Linux" build
}

stops_without_its_versions()
{
	replace_ib_core
	make_ofed default "$release"
	rm "$root/usr/src/ofa_kernel/default/Module.symvers"
	expect_failure "lacks .*default/Module.symvers" build
}

# link_ib_core RELEASE: as RHEL does when a kernel can use the module of an earlier one
link_ib_core()
{
	local module

	replace_ib_core
	module=$root/lib/modules/$1/extra/mlnx-ofa_kernel/ib_core.ko
	rm -r "$root/lib/modules/$release/updates"
	install -D /dev/null "$module"
	mkdir -p "$root/lib/modules/$release/weak-updates/mlnx-ofa_kernel"
	ln -s "$module" "$root/lib/modules/$release/weak-updates/mlnx-ofa_kernel"
}

find_ofed()
{
	"$TESTS/../drivers/compat/find-ofed" "$release" "$root"
}

follows_a_weak_update()
{
	local earlier=5.14.0-570.12.1.el9_6.x86_64

	link_ib_core $earlier
	make_ofed "x86_64/$release" "$release"
	expect_failure "has no headers for Linux $earlier" find_ofed
	make_ofed x86_64/$earlier $earlier
	expect_eq "the folder" "$(find_ofed)" "$root/usr/src/ofa_kernel/x86_64/$earlier"

	rm -r "$root/lib/modules/$earlier"
	expect_eq "the folder once only the link is left" "$(find_ofed && echo none)" none
}

run_cases \
	follows_a_weak_update \
	takes_headers_and_versions_from_it \
	stops_at_another_kernels \
	stops_without_its_versions
