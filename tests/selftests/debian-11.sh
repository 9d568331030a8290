#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The quick start's commands, on a new Debian 11 in a chroot, which needs root. That
# has the oldest compiler, libraries, debhelper and kernel that Debian's archive serves.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"

PATH=$PATH:/usr/sbin

# in_root COMMANDS: in the copy of the sources
in_root()
{
	# shellcheck disable=SC2016 # the inner shell expands them
	unshare --mount sh -ec 'mount -t proc proc "$0/proc"
		exec env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin \
			DEBIAN_FRONTEND=noninteractive chroot "$0" bash -ec "cd /rblk; $1"' "$root" "$1"
}

# Sets root and release. It seems to run Debian 11's kernel, and has make.
make_root()
{
	local mirror

	((EUID == 0)) || skip "needs root"
	"$TESTS/../scripts/deps" chroot
	root=$CASE_DIR/root
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1)
	debootstrap --variant=minbase --include=make bullseye "$root" "$mirror"
	apt-config dump Acquire::{http,https,Check-Valid-Until} >"$root/etc/apt/apt.conf.d/50host"
	mkdir "$root/rblk"
	(cd "$TESTS/.." && cp -r ./*.md COPYING Documentation Kbuild Makefile dkms.conf drivers include \
		scripts userspace "$root/rblk")

	in_root 'make clean; apt-get -q update'
	release=$(in_root 'apt-cache depends linux-headers-amd64' | sed -n 's/.*Depends: linux-headers-//p')
	install /dev/stdin "$root/usr/local/bin/uname" <<-END
		#!/bin/sh
		[ "\$*" = -r ] && echo $release || exec /bin/uname "\$@"
	END
}

installs_from_source_and_builds_packages()
{
	make_root
	in_root 'make deps'
	expect_eq "the tests' packages" "$(in_root 'dpkg -l' | grep -cE 'qemu|linux-source|clang')" 0
	in_root "make -j$(nproc) CFLAGS='-O2 -Werror' KCFLAGS=-Werror; make install KCFLAGS=-Werror"
	in_root 'rblk --version'
	expect_match "the module" "$(in_root "modinfo -k $release -n rblk_target")" /updates/rblk/

	in_root 'make uninstall'
	expect_failure "not found" in_root "modinfo -k $release rblk_target"
	expect_eq "what is left" "$(in_root 'find /etc /usr -name "*rblk*"')" /etc/rblk

	in_root 'make deb; apt-get -q -y --no-install-recommends install ./build/packages/rblk-tools*.deb'
	in_root 'rblk --version; test -e build/packages/rblk-dkms*.deb'
}

run_cases installs_from_source_and_builds_packages
