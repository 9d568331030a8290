# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Put the first release on a guest, and set the scene for its stored files.

# shellcheck disable=SC2034 # for the tests
SAMPLES=$TESTS/first-release/samples

need_lab()
{
	[[ ${LAB_DIR-} ]] || skip "needs the lab"
}

# Runs on a host. install_release FOLDER MODULE
install_release()
{
	modinfo -F depends "$1"/{rblk_fabric,"$2"}.ko | tr , '\n' | grep -v ^rblk | xargs modprobe -a
	insmod "$1/rblk_fabric.ko"
	insmod "$1/$2.ko"
	mount --bind "$1/rblk" "$(command -v rblk)"
}

# downgrade target|node: it runs the first release until `upgrade`
downgrade()
{
	local -A module=([target]=rblk_target [node]=rblk)
	local folder status=0

	need_lab
	folder=$("$TESTS/first-release/build" "$LAB_KERNEL") || status=$?
	((status != KSFT_SKIP)) || skip "$folder"
	((status == 0)) || fail "the first release did not build"
	on "$1" install_release "$folder" "${module[$1]}"
	mend_with "downgrade.$1" "$1" "umount $STAGE/bin/rblk"
}

# upgrade HOST: once it has no export or volume
upgrade()
{
	on "$1" unload_modules
	mend "downgrade.$1"
}

# Whatever the case stores in /etc/rblk is gone afterwards.
borrow_configuration()
{
	local host

	need_lab
	for host in target node; do
		on_sh $host "mkdir -p /etc/rblk && cp -a /etc/rblk $WORK/etc && mount --bind $WORK/etc /etc/rblk"
		defer on_sh $host "umount /etc/rblk && rm -rf /run/rblk"
	done
	defer on target remove_exports
	defer on node remove_volumes
}

# The samples name this device, besides the lab's NVMe disks.
make_sample_loop()
{
	on_sh target "modprobe loop && truncate -s 8M $WORK/image && losetup /dev/loop7 $WORK/image"
	defer on target losetup --detach /dev/loop7
	defer on target remove_exports
}
