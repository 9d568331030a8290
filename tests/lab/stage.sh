# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Build what the guests run, and copy it to $STAGE, where a later build cannot
# change it under them.

# build_programs FOLDER OUTPUT: the tests that need no guest build there too
build_programs()
{
	MAKEFLAGS='' flock "$BUILD/$2.lock" \
		make -s -j"$(nproc)" -C "$TOP/$1" O="$BUILD/$2" >/dev/null
}

build_everything()
{
	local folder

	say "building for Linux $LAB_RELEASE"
	"$TOP/tests/lab/build" "$LAB_KERNEL" -s || die "the modules did not build"
	build_programs userspace lab-tool || die "the tool did not build"
	for folder in peer chaos bench; do
		build_programs "tests/$folder" lab-programs || die "tests/$folder did not build"
	done
}

stage_programs()
{
	local program

	mkdir -p "$STAGE/bin"
	for program in "$BUILD"/lab-tool/rblk "$BUILD"/lab-programs/*; do
		[[ ! -e $program ]] || cp "$program" "$STAGE/bin"
	done
	sed "s|@SBINDIR@|$STAGE/bin|" "$TOP/userspace/dist/fence/fence_rblk" |
		install -m 755 /dev/stdin "$STAGE/bin/fence_rblk"
}

# The kernel's modules and ours in one tree, as modprobe expects
stage_modules()
{
	local from to=$STAGE/lib/modules/$LAB_RELEASE module changed=0

	from=$(kernel_root "$LAB_KERNEL")/lib/modules/$LAB_RELEASE
	mkdir -p "$to/extra"
	ln -sf "$from"/{kernel,modules.order,modules.builtin,modules.builtin.modinfo} "$to"
	[[ $to/modules.dep -nt $from/modules.dep ]] || changed=1
	for module in "$(modules_tree "$LAB_KERNEL")"/{drivers/*,tests/modules}/*.ko; do
		[[ $module -nt $to/extra/${module##*/} ]] || continue
		strip --strip-debug -o "$to/extra/${module##*/}" "$module"
		changed=1
	done
	((!changed)) || depmod -b "$STAGE" "$LAB_RELEASE"
}

# Where depmod does not see it, since it has the name of the product's
stage_strict_module()
{
	mkdir -p "$STAGE/lib/modules/strict"
	strip --strip-debug -o "$STAGE/lib/modules/strict/rblk_fabric.ko" \
		"$(modules_tree "$LAB_KERNEL")/tests/strict/rblk_fabric.ko"
}

# Just enough to mount the build host's root
stage_initramfs()
{
	local root=$STAGE/initramfs module n=10

	rm -rf "$root"
	mkdir -p "$root"/{bin,modules}
	cp /bin/busybox "$root/bin"
	cp "$TOP/tests/lab/init" "$root"
	echo "$TOP/tests/lab/agent" >"$root/agent-path"
	while read -r module; do
		cp "$module" "$root/modules/$((n++))-${module##*/}"
	done < <(modprobe -C /dev/null -d "$STAGE" -S "$LAB_RELEASE" --show-depends -a \
			virtio_pci virtio_console 9pnet_virtio 9p overlay |
		 awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
}

stage()
{
	stage_programs
	# Not in the middle of another build
	{
		flock 9
		stage_modules
		! has_strict_mode "$LAB_KERNEL" || stage_strict_module
	} 9>"$(modules_tree "$LAB_KERNEL").lock"
	stage_initramfs
}
