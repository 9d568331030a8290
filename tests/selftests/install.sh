#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What "make deps" asks for, what "make install" puts on a host, and what "make
# uninstall" leaves there. The package managers, the tool and the modules are made up.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"
# shellcheck source=tests/selftests/lib/made-up-kernel.sh
. "$TESTS/selftests/lib/made-up-kernel.sh"

PACKAGING=$TESTS/../userspace/dist/packaging

# stub PROGRAM COMMANDS
stub()
{
	install -D /dev/stdin "$CASE_DIR/bin/$1" <<<$'#!/bin/bash\n'"$2"
}

# asked_for OS-RELEASE: prints what "make deps" installs on a host that has only gcc and
# make, and whose archive has the headers of its kernel
asked_for()
{
	echo "$1" >"$CASE_DIR/os-release"
	stub uname 'echo 1.2-made-up'
	stub dpkg-query 'printf "installed gcc,\ninstalled gnu-make,make (= 4)\nconfig-files kmod,\n"'
	stub rpm 'printf "gcc\nmake\n"'
	stub apt-cache 'echo found'
	# shellcheck disable=SC2016 # the stub expands them
	stub dnf 'case $* in
		*" install "*)	while [[ $1 != install ]]; do shift; done; printf "%s\n" "${@:2}" >&3 ;;
		*"kernel-devel-uname-r = 1.2-made-up")	echo kernel-64k-devel-0:1.2 ;;
		esac'
	cp "$CASE_DIR"/bin/{dnf,apt-get}
	# shellcheck disable=SC2016 # the inner shell expands it
	PATH=$CASE_DIR/bin:$PATH MAKEFLAGS='' unshare --map-root-user --mount sh -ec \
		'mount --bind "$0" /etc/os-release; make -s -C "$1" deps 3>&1' \
		"$CASE_DIR/os-release" "$TESTS/.." | sort | xargs
}

sorted()
{
	printf '%s\n' "$@" | sort | xargs
}

# shellcheck disable=SC2046 # lists
asks_only_for_what_building_needs()
{
	local deb rpm

	unshare --map-root-user --mount true || skip "needs a user namespace"
	deb=$(sorted $(grep -oE '[a-z0-9-]+-dev' "$PACKAGING/debian/control") pkg-config libc6-dev \
		     kmod linux-headers-1.2-made-up)
	rpm=$(sorted $(sed -n 's/^BuildRequires:\s*\(gcc make\)\?//p' "$PACKAGING/rblk.spec") \
		     kmod elfutils-libelf-devel kernel-64k-devel-0:1.2)
	expect_eq "on Debian" "$(asked_for ID=debian)" "$deb"
	expect_eq "on Ubuntu" "$(asked_for $'ID=ubuntu\nID_LIKE=debian')" "$deb"
	expect_eq "on Rocky" "$(asked_for $'ID=rocky\nID_LIKE="rhel centos fedora"')" "$rpm"
}

# Sets root, and makes a tree that seems to have been built.
make_tree()
{
	local tree=$CASE_DIR/tree

	root=$CASE_DIR/root
	mkdir -p "$tree"/{build,drivers/fabric}
	(cd "$TESTS/.." && cp -r Makefile Documentation include userspace "$tree")
	cc -g -x c -o "$tree/build/rblk" - <<<'int main(void) { return 0; }'
	cc -g -x c -c -o "$tree/drivers/fabric/rblk_fabric.ko" - <<<'int needed_to_load;'
	make_kernel "$CASE_DIR/6.1" 6.1
	make_kernel "$CASE_DIR/6.12" 6.12
}

staged_make()
{
	MAKEFLAGS='' make -s -C "$CASE_DIR/tree" -o modules -o tool DESTDIR="$root" "$@"
}

installs_stripped_programs()
{
	local module=lib/modules/6.1-made-up/updates/rblk/rblk_fabric.ko file

	make_tree
	staged_make install KDIR="$CASE_DIR/6.1"
	for file in usr/local/sbin/rblk $module; do
		expect_eq "the debugging sections of $file" \
			"$(readelf --sections "$root/$file" | grep -c debug_info)" 0
	done
	expect_match "the module's symbols" "$(nm "$root/$module")" needed_to_load
}

# RHEL 8's udev reads only this folder.
udev_finds_the_rules()
{
	local rules=usr/lib/udev/rules.d/63-rblk-shield.rules

	make_tree
	staged_make install KDIR="$CASE_DIR/6.1"
	grep -F /usr/local/sbin/rblk "$root$(readlink "$root/$rules")"
	rm -r "$root"
	staged_make install KDIR="$CASE_DIR/6.1" PREFIX=/usr
	grep -F /usr/sbin/rblk "$root/$rules"
}

# uninstall_leaves_only_the_users PREFIX: after the headers have gone
uninstall_leaves_only_the_users()
{
	local file
	local -a kept=(etc/rblk/cluster.key "${1#/}/lib/systemd/system/rblk-mine.service"
		       var/lib/rblk/disk.state)

	make_tree
	staged_make install PREFIX="$1" KDIR="$CASE_DIR/6.1"
	staged_make install PREFIX="$1" KDIR="$CASE_DIR/6.12"
	for file in "${kept[@]}"; do
		install -D /dev/null "$root/$file"
	done
	staged_make uninstall PREFIX="$1" KDIR=/nonexistent
	expect_eq "what is left" \
		"$(find "$root" \( ! -type d -o -empty -name '*rblk*' \) -printf '%P\n' | sort | xargs)" \
		"${kept[*]}"
	staged_make uninstall PREFIX="$1"
}

run_cases \
	asks_only_for_what_building_needs \
	installs_stripped_programs \
	udev_finds_the_rules \
	"uninstall_leaves_only_the_users /usr/local" \
	"uninstall_leaves_only_the_users /usr"
