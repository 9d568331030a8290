# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Other people's servers, which only a guest may run.

# lend_packages HOST PACKAGE...: until it reboots
lend_packages()
{
	local root

	[[ ${LAB_DIR-} ]] || skip "needs the lab"
	root=$("$TESTS/lab/servers" "${@:2}")
	on_sh "$1" "tar -C ${root@Q} --exclude=./usr/share -c . | tar -C / -x --keep-directory-symlink"
}
