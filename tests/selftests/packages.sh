#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The Debian packages and the RPMs, installed by dpkg and rpm on a copy of this host,
# which needs root. DKMS builds the modules there, where it is not slowed by emulation.
# Only then is a lab booted, to do the main job with what they installed.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"
# shellcheck source=tests/selftests/lib/made-up-kernel.sh
. "$TESTS/selftests/lib/made-up-kernel.sh"

PATH=$PATH:/usr/sbin
# Each kind is built once, for all the cases.
PACKAGES=$BUILD/selftest/packages
TOO_OLD="rblk needs at least Linux 5.10, but this kernel is Linux 5.4\."

# Debian's rpm knows nothing of what dpkg has installed.
build_rpm()	{ "$TESTS/../scripts/package" rpm --nodeps; }
build_deb()	{ "$TESTS/../scripts/package" deb; }
install_rpm()	{ sandbox rpm --dbpath /var/lib/rpm --nodeps --install "$PACKAGES"/*.rpm; }
install_deb()	{ sandbox dpkg --install "$PACKAGES"/*.deb; }
list_rpm()	{ sandbox rpm --dbpath /var/lib/rpm --query --list rblk-tools; }
list_deb()	{ sandbox dpkg --listfiles rblk-tools; }
remove_rpm()	{ sandbox rpm --dbpath /var/lib/rpm --nodeps --erase rblk-dkms rblk-tools; }
remove_deb()	{ sandbox dpkg --purge rblk-dkms rblk-tools; }

# build deb|rpm
build()
{
	"$TESTS/../scripts/deps" package
	[[ $(echo "$PACKAGES"/*."$1") ]] || RBLK_BUILD=${PACKAGES%/*} "build_$1"
}

dkms_name()
{
	echo "rblk/$(MAKEFLAGS='' make -s -C "$TESTS/.." version)"
}

sandbox()
{
	"$TESTS/packages/sandbox" "$CASE_DIR/sandbox" "$@"
}

# make_sandbox RELEASE: which seems to run that kernel, and has no headers yet
make_sandbox()
{
	local -a as_root=()

	((EUID == 0)) || as_root=(sudo)
	defer "${as_root[@]}" rm -rf "$CASE_DIR/sandbox"
	mkdir -p "$CASE_DIR/sandbox/modules/$1"
	sandbox mv /usr/bin/uname{,.real}
	sandbox install /dev/stdin /usr/bin/uname <<-END
		#!/bin/sh
		[ "\$*" = -r ] && echo $1 || exec uname.real "\$@"
	END
}

add_made_up_kernel()
{
	make_kernel "$CASE_DIR/sandbox/modules/$1-made-up/build" "$1"
}

lintian_is_content()
{
	build deb
	lintian --fail-on error,warning "$PACKAGES"/*.deb
}

# Prints the files that the pages in a folder link to, in Markdown or reStructuredText.
links_in()
{
	grep -roE --include='*.md' --include='*.rst' '\]\([^)#]+|<[^<> ]+>`_|image:: .*' "$1" |
		sed -E -e '/:\/\//d' -e 's,/[^/]*:(\]\(|<|image:: ),/,' -e 's/[#>].*//'
}

# Its pages lead somewhere, and its programs are stripped.
check_installed()
{
	local docs links file

	docs=$(echo "$CASE_DIR"/sandbox/usr/share/doc/rblk-tools*)
	links=$(links_in "$docs")
	expect_match "the links" "$links" "/Documentation/admin/quick-start.rst"
	sort -u <<<"${links//"$CASE_DIR/sandbox"/}" | sandbox xargs ls -dL
	for file in "$CASE_DIR"/sandbox/{usr/sbin/rblk,modules/*/updates/dkms/*}; do
		! readelf --sections "$file" | grep -F .debug_info || fail "$file is not stripped"
	done
}

# does_the_main_job deb|rpm: beside a kernel that is too old, which must be no hindrance
does_the_main_job()
{
	local kdir release modules output

	build "$1"
	kdir=$("$TESTS/lab/kernel" 6.12)
	release=${kdir##*/linux-headers-}
	modules=/lib/modules/$release
	make_sandbox "$release"
	sandbox ln -s "${kdir%/src/*}$modules"/{kernel,modules.{order,builtin{,.modinfo}}} "$modules"
	sandbox ln -s "$kdir" "$modules/build"
	add_made_up_kernel 5.4

	output=$("install_$1" 2>&1) || fail "$output"
	[[ $output != *"scriptlet failed"* ]] || fail "$output"
	expect_eq "what DKMS has" "$(sandbox dkms status rblk)" "$(dkms_name), $release, x86_64: installed"
	check_installed

	{
		"list_$1" | grep -v /share/
		sandbox find "$modules" -type f
	} >"$CASE_DIR/installed.list"
	sandbox tar -c --no-recursion -T - <"$CASE_DIR/installed.list" >"$CASE_DIR/installed.tar"
	CASES='' INSTALLED=$CASE_DIR/installed.tar "$TESTS/run" -k 6.12 "$TESTS/packages/main-job.sh"

	sandbox touch /etc/rblk/cluster.key
	"remove_$1"
	expect_failure "not found" sandbox modinfo -k "$release" rblk
	expect_eq "what is left" \
		"$(sandbox find /usr/{sbin,src,lib/{systemd,udev}} /var/lib/dkms /etc/rblk/cluster.key \
		   -path '*rblk*')" /etc/rblk/cluster.key
}

# rpm_says REGEX: as it installs, and the packages can still be removed
rpm_says()
{
	local output

	# Only some releases of rpm also exit with a failure.
	output=$(install_rpm 2>&1) || true
	expect_match "the output" "$output" "$1.*rblk has no modules for Linux.*scriptlet failed"
	remove_rpm
}

rpm_reports_a_failed_build()
{
	build rpm
	make_sandbox 6.1-made-up
	add_made_up_kernel 6.1
	rpm_says "Build of rblk_fabric.ko failed"
}

rpm_reports_missing_headers()
{
	build rpm
	make_sandbox 6.1-made-up
	rpm_says "kernel headers for kernel 6.1-made-up cannot be found"
}

rpm_reports_an_old_kernel()
{
	build rpm
	make_sandbox 5.4-made-up
	add_made_up_kernel 5.4
	rpm_says "$TOO_OLD"
}

dkms_says_why_it_skips_an_old_kernel()
{
	build deb
	make_sandbox 5.4-made-up
	add_made_up_kernel 5.4
	expect_match "the output" "$(install_deb 2>&1)" "$TOO_OLD.*Skipped"
	expect_failure "$TOO_OLD" sandbox dkms build "$(dkms_name)"
}

rm -rf "$PACKAGES"
run_cases \
	rpm_reports_a_failed_build \
	rpm_reports_missing_headers \
	rpm_reports_an_old_kernel \
	"does_the_main_job rpm" \
	lintian_is_content \
	dkms_says_why_it_skips_an_old_kernel \
	"does_the_main_job deb"
