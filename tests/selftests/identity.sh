#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A volume resumes only on its own disk as it left it, and follows that as it changes.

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
	expect_failure "hosts are waiting.*sectors of another size" \
		export_lasting "$(null_disk blocksize=4096)"
	expect_failure "hosts are waiting.*is smaller" export_lasting "$(null_disk size=32)"
	export_lasting "$backing" --read-only
	await "$disk" path0/error ".*has become read-only.*"
	still_running write

	restart_export "$backing"
	sum=$(outcome write)
	expect_data target "$backing" 0 65536 "$sum"
	expect_zeroes target "$other" 0 65536
}

# In the middle, where only the count of writes shows it
written_while_stopped()
{
	connect_lasting
	expect_working "$disk" "$backing"
	suspend_export
	write_random target "$backing" $((30 * MiB)) 4096
	expect_match "the warning" "$(export_lasting "$backing" 2>&1)" "its hosts' volumes fail"
	expect_failed "$disk" "written or replaced while its export was stopped"
}

# As from a rescue system, so that only the digest shows it
written_elsewhere()
{
	local offset

	backing=$(null_disk)
	for offset in $MiB $((63 * MiB)); do
		export_lasting "$(fresh_view "$backing")"
		disk=$(attach data)
		write_random node "$disk" 0 4096
		restart_export "$(fresh_view "$backing")"
		expect_working "$disk" "$backing"

		suspend_export
		write_random target "$backing" "$offset" 4096
		export_lasting "$(fresh_view "$backing")"
		expect_failed "$disk" "written or replaced"
		on node rblk detach data
		on target rblk unexport data
	done
}

# Both are blank, and the user gives both one id.
another_disk_under_its_id()
{
	local other

	backing=$(scratch_disk 0)
	other=$(scratch_disk 1)
	export_lasting "$backing"
	disk=$(attach data)
	suspend_export
	expect_failure "hosts are waiting.*is another disk" export_lasting "$other"
	export_lasting "$backing"
	expect_working "$disk" "$backing"
}

nobody_is_stranded_without_an_id()
{
	backing=$(null_disk)
	disk=$(connect "$backing")
	expect_failure "Device or resource busy" write_file target "$EXPORTS/data/suspend" 1
	expect_working "$disk" "$backing"
	expect_one_connection "$disk"
}

target_reads_what_the_node_wrote()
{
	local sum

	backing=$(null_disk)
	disk=$(connect "$backing")
	on_sh target "head -c 65536 $backing >/dev/null"
	sum=$(write_random node "$disk" 0 65536)
	expect_eq "what the target reads through its cache" \
		"$(on_sh target "head -c 65536 $backing | md5sum")" "$sum  -"
}

disk_that_is_gone_gives_errors()
{
	connect_lasting
	start_load "$disk"
	write_file target "/sys/kernel/config/nullb/${backing##*/}/power" 0
	expect_load_to_fail 5
	await "$disk" state offline
	await "$disk" health gone
	await "$disk" error "the target's disk is gone.*"
	TIMEOUT=10 expect_failure "Input/output error" checksum node "$disk" 0 4096
	expect_eq "the export" "$(on target cat "$EXPORTS/data"/{health,size} | xargs)" \
		"gone $((64 * MiB))"
	expect_failure "disk of export 'data' is gone" attach data,as=second --takeover
}

disk_made_read_only_is_not_written()
{
	backing=$(null_disk)
	disk=$(connect "$backing")
	on target blockdev --setro "$backing"
	expect_failure "Input/output error" write_random node "$disk" 0 4096
	expect_zeroes node "$disk" 0 4096
	on target blockdev --setrw "$backing"
	expect_working "$disk" "$backing"
}

# put_under LOWER: the export's dm device
put_under()
{
	on_sh target "dmsetup load selftest-top --table '0 131072 linear $1 0' &&
		      dmsetup resume selftest-top"
}

offers_discard()
{
	(($(queue_file node "$disk" discard_max_bytes) > 0))
}

expect_discard_to_arrive()
{
	write_random node "$disk" 0 65536
	on node blkdiscard --force --length 65536 "$disk"
	expect_zeroes target "$backing" 0 65536
}

# As an LV's does, with a snapshot
discard_comes_and_goes()
{
	local with without

	with=$(loop_disk 64M)
	without=$(null_disk)
	backing=$(dm_disk top "0 131072 linear $without 0")
	export_lasting "$backing"
	disk=$(attach data)
	put_under "$with"
	wait_until 5 offers_discard
	expect_discard_to_arrive
	expect_eq "the read-ahead" "$(queue_file node "$disk" read_ahead_kb)" 1024

	put_under "$without"
	restart_export "$backing"
	await "$disk" path0/connects 2
	put_under "$with"
	expect_discard_to_arrive
}

sectors_change_under_a_volume()
{
	local small large

	small=$(null_disk)
	large=$(null_disk blocksize=4096)
	backing=$(dm_disk top "0 131072 linear $small 0")
	disk=$(connect "$backing")
	put_under "$large"
	await "$disk" path0/error ".*sectors have changed from 512 to 4096.*"
	put_under "$small"
	expect_working "$disk" "$backing"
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

run_cases \
	refuses_what_is_not_its_disk \
	written_while_stopped \
	written_elsewhere \
	another_disk_under_its_id \
	nobody_is_stranded_without_an_id \
	target_reads_what_the_node_wrote \
	disk_that_is_gone_gives_errors \
	disk_made_read_only_is_not_written \
	discard_comes_and_goes \
	sectors_change_under_a_volume \
	follows_the_size
