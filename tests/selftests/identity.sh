#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A volume resumes only on its own disk, and follows that as it grows.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

refuses_what_is_not_its_disk()
{
	local other sum

	backing=$(null_disk)
	other=$(null_disk)
	export_lasting "$backing"
	expect_failure "different disk, with the id 'selftest'" attach data,id=other
	expect_failure "same id" export_disk twin "$other" --allow any --id selftest
	disk=$(attach data,id=selftest)
	suspend_export
	in_background write write_random node "$disk" 0 65536

	export_disk data "$other" --allow any --id other
	await "$disk" path0/error ".*different disk, with the id 'other'.*"
	on target rblk unexport data
	export_lasting "$(null_disk blocksize=4096)"
	await "$disk" path0/error ".*sectors have changed from 512 to 4096.*"
	restart_export "$(null_disk size=32)"
	await "$disk" path0/error ".*has shrunk.*"
	restart_export "$backing" --read-only
	await "$disk" path0/error ".*has become read-only.*"
	still_running write

	restart_export "$backing"
	sum=$(outcome write)
	expect_data target "$backing" 0 65536 "$sum"
	expect_zeroes target "$other" 0 65536
}

resize_to()
{
	on_sh target "truncate -s $1 $WORK/loop && losetup --set-capacity $backing"
}

disk_size_is()
{
	[[ $(disk_size node "$disk") == "$1" ]]
}

follows_the_size()
{
	backing=$(loop_disk 320M)
	export_lasting "$backing"
	disk=$(attach data)
	on node mkfs.xfs -q "$disk"
	mount_disk node "$disk"

	resize_to 640M
	wait_until 5 disk_size_is $((640 * MiB))
	on node xfs_growfs "$WORK/mnt"
	on node fallocate -l 500M "$WORK/mnt/file"
	unmount node "$WORK/mnt"
	expect_one_connection "$disk"

	suspend_export
	resize_to 700M
	export_lasting "$backing"
	wait_until 10 disk_size_is $((700 * MiB))
	expect_working "$disk" "$backing" $((699 * MiB))

	resize_to 650M
	await "$disk" state reconnecting
	await "$disk" path0/error ".*has shrunk.*"
}

run_cases refuses_what_is_not_its_disk follows_the_size
