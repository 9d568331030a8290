#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What initramfs-tools and dracut make of rblk's hooks. No guests.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

PATH=$PATH:/usr/sbin

# Into $CASE_DIR/root, with one export
install_rblk()
{
	local root=$CASE_DIR/root

	"$TESTS/../scripts/deps" build initramfs
	MAKEFLAGS='' make -s -C "$TESTS/../userspace" O="$BUILD/lab-tool"
	MAKEFLAGS='' make -s -C "$TESTS/.." install-support DESTDIR="$root" PREFIX=/usr
	install -D "$BUILD/lab-tool/rblk" "$root/usr/sbin/rblk"
	install -D /dev/stdin "$root/etc/rblk/exports/data.conf" <<<$'[export]\ndevice = /dev/data'
	echo secret >"$root/etc/rblk/cluster.key"
	install -D /dev/stdin "$root/boot/config-6.12.0-none" <<<CONFIG_RD_GZIP=y
}

# as_installed COMMAND...: with those files laid over this host's, for it alone
as_installed()
{
	# shellcheck disable=SC2016 # the inner shell expands them
	TMPDIR=$CASE_DIR unshare --map-root-user --mount sh -ec 'for top in usr etc boot; do
			mount -t overlay -o "lowerdir=$0/$top:/$top" overlay /$top
		done
		exec "$@"' "$CASE_DIR/root" "$@"
}

by_initramfs_tools()
{
	as_installed mkinitramfs -c gzip -o "$1" 6.12.0-none
}

by_dracut()
{
	as_installed dracut --force --quiet --no-kernel --no-early-microcode --nostrip --gzip \
		--tmpdir "$CASE_DIR" --omit systemd "$1" 6.12.0-none
}

has_the_shield()
{
	local tree=$CASE_DIR/tree rules

	install_rblk
	as_installed true || skip "needs overlays in a user namespace"
	"$1" "$CASE_DIR/image"
	mkdir "$tree"
	(cd "$tree" && zcat ../image | cpio --quiet --extract --make-directories --nonmatching 'dev/*')

	rules=("$tree"/{etc,usr/lib}/udev/rules.d/63-rblk*)
	expect_eq "the number of rules files" ${#rules[@]} 1
	grep -F '"/usr/sbin/rblk shield ' "${rules[0]}"
	unshare --map-root-user --root "$tree" /usr/sbin/rblk shield --help
	expect_eq "its /etc/rblk" "$(find "$tree/etc/rblk" -type f -printf %P)" exports/data.conf
}

run_cases \
	"has_the_shield by_initramfs_tools" \
	"has_the_shield by_dracut"
