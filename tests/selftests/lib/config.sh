# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For tests that write to the hosts' /etc/rblk. Source lib/tool.sh too.

# shellcheck disable=SC2034 # for the tests
EXPORT_FILE=/etc/rblk/exports/data.conf
# shellcheck disable=SC2034
VOLUME_FILE=/etc/rblk/volumes/data.conf

own_the_configuration()
{
	local host

	for host in target node; do
		on $host test ! -e ${EXPORT_FILE%/*} -a ! -e ${VOLUME_FILE%/*} ||
			skip "$host has exports or volumes in /etc/rblk"
		defer on $host rm -rf ${EXPORT_FILE%/*} ${VOLUME_FILE%/*} /run/rblk
	done
}

# A null_disk has no id of its own, so only a link to it can be stored. Prints that.
linked_disk()
{
	local device

	device=$(null_disk)
	on target ln -s "$device" "$WORK/linked"
	echo "$WORK/linked"
}

# Sets backing and disk.
persist_both()
{
	own_the_configuration
	backing=$(linked_disk)
	export_disk data "$backing" --allow any --id selftest --persist
	# shellcheck disable=SC2034 # for the tests
	disk=$(attach data --persist)
}
