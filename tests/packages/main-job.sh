#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The main job, in a guest that has lost the lab's own build and has what some
# packages installed instead. selftests/packages.sh puts that in $INSTALLED, a tar.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"

# Runs on a host. take_installed_files TAR STAGE
take_installed_files()
{
	rm "$2/bin/rblk" "/lib/modules/$(uname -r)"/extra/rblk*.ko
	tar -x -C / --keep-directory-symlink -f "$1"
	hash -r
}

does_the_main_job()
{
	local module file=$WORK/mnt/file

	defer reboot_host node
	on node take_installed_files "$INSTALLED" "$STAGE"
	expect_eq "the tool" "$(on_sh node 'type -P rblk')" /usr/sbin/rblk
	for module in rblk rblk_fabric rblk_target; do
		expect_match "the file of $module" "$(on node modinfo -n $module)" /updates/dkms/
	done

	# The node is its own target, so that all three modules are the packages'.
	on node make_null_disk packaged size=400 memory_backed=1
	on node rblk export data /dev/packaged --allow any --id selftest
	disk=$(on node rblk attach "${ADDR[node]}/data")
	on node mkfs.xfs -q "$disk"
	on node mount --mkdir "$disk" "$WORK/mnt"
	on node fallocate -l 8M "$file"
	run_fio node "$file" "${FIO_VERIFY[@]}" --name=packaged --size=8M --bsrange=4k-256k
	on node umount "$WORK/mnt"
	on node rblk detach data
	on node rblk unexport data
	on node unload_modules
}

run_cases does_the_main_job
