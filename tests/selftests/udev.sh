#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# udev's rules, under a udevd of the test's own.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Runs on a host. add_rules TOOL FILE...
add_rules()
{
	local file

	mkdir -p /run/udev/rules.d
	for file in "${@:2}"; do
		sed "s|@SBINDIR@|$1|" "$file" >"/run/udev/rules.d/${file##*/}"
	done
}

stop_udev()
{
	on "$1" udevadm control --exit
	outcome udevd >/dev/null
	on "$1" rm -rf /run/udev /run/lvm /dev/disk /dev/md /dev/rblk
}

# start_udev HOST
start_udev()
{
	[[ ${LAB_DIR-} ]] || skip "needs the lab"
	on "$1" add_rules "$STAGE/bin" "$TOP"/userspace/dist/udev/*.rules
	TIMEOUT=600 in_background udevd on "$1" env -u DM_DISABLE_UDEV -u MDADM_NO_UDEV \
		/lib/systemd/systemd-udevd
	defer stop_udev "$1"
	wait_until 30 on "$1" test -S /run/udev/control
}

# announce HOST DEVICE...: as at boot
announce()
{
	on "$1" udevadm trigger --action=add "${@:2}"
	on "$1" udevadm settle
}

# links_are HOST FOLDER NAMES: under /dev/disk
links_are()
{
	on "$1" udevadm settle
	expect_eq "$2" "$(on_sh "$1" "ls /dev/disk/$2 2>/dev/null | xargs")" "$3"
}

# store_export NAME DEVICE: leaves only its file
store_export()
{
	defer on target rm -rf /etc/rblk/exports /run/rblk
	on_sh target "rblk export $1 $2 --allow any --persist && rblk unexport $1"
}

# Runs on a host. What a node might have made of DISK
fill_like_a_node()
{
	modprobe -a raid1 dm_mod btrfs
	printf 'size=32M, name=theirs%s\n' 1 2 3 4 | sfdisk --quiet --label gpt "$1"
	mkfs.ext4 -q -L theirs "$1p1"
	mdadm --create /dev/md74 --quiet --run --level=1 --force --raid-devices=1 "$1p2" 2>&1
	mdadm --quiet --stop /dev/md74
	vgcreate -q --devices "$1p3" theirs "$1p3"
	lvcreate -qy --devices "$1p3" -an -Zn -n files -L 8M theirs
	mkfs.btrfs -q --mixed -L trees "$1p4"
	btrfs device scan --forget
}

# Runs on a host. wipe_disks DISK...
wipe_disks()
{
	local disk

	dmsetup remove --retry theirs-files 2>/dev/null || true
	mdadm --quiet --stop --scan
	for disk; do
		blkdiscard --force "$disk" 2>/dev/null
		blockdev --rereadpt "$disk"
	done
}

holders_of()
{
	on_sh target "ls /sys/block/${1##*/}/{,*/}holders 2>/dev/null | grep -cE '^(md|dm-)' || true"
}

stored_exports_are_left_alone()
{
	local whole member own

	[[ ${LAB_DIR-} ]] || skip "needs the lab"
	whole=$(scratch_disk 0)
	member=$(scratch_disk 1)
	own=$(scratch_disk 2)
	defer on target wipe_disks "$whole" "$member" "$own"
	store_export whole "$whole"
	on target fill_like_a_node "$whole"
	on_sh target "mdadm --create /dev/md73 --quiet --run --level=1 --force --raid-devices=1 \
		--size=32M $member 2>&1 && mkfs.ext4 -q -L inside /dev/md73 && mkfs.ext4 -q -L own $own 8M"
	store_export array /dev/md73
	on target mdadm --quiet --stop /dev/md73
	# A missing key is no reason to give the disk away, and a kernel name is none to take one.
	on_sh target "echo 'key = /nowhere' >>/etc/rblk/exports/whole.conf"
	write_file target /etc/rblk/exports/vague.conf $'[export]\nallow = any\n'"device = $own"

	start_udev target
	announce target "$whole" "$whole"p{1,2,3,4} "$member" "$own"
	expect_eq "what is built on the node's data" "$(holders_of "$whole")" 0
	expect_eq "what is built on the array's member" "$(holders_of "$member")" 1
	links_are target by-label own
	links_are target by-partlabel ""
	expect_failure "^$" on_sh target "udevadm info ${whole}p4 | grep ID_BTRFS"
	on_sh target "ls /dev/disk/by-id/md-uuid-* /dev/disk/by-id/nvme-*lab0"

	# As an initramfs that is older than the file would
	on_sh target "mdadm --assemble --quiet /dev/md74 ${whole}p2 &&
		      vgchange -qay --devices ${whole}p3 theirs && udevadm settle"
	on_sh target "exec 3</dev/mapper/theirs-files 4</dev/md74 && rblk shield --export whole"
	expect_eq "what is in use" "$(holders_of "$whole")" 2
	on target rblk shield --export whole
	expect_eq "what is left" "$(holders_of "$whole")" 0
}

running_exports_are_left_alone()
{
	backing=$(scratch_disk)
	defer on target wipe_disks "$backing"
	on target mkfs.ext4 -q -L files "$backing" 8M
	start_udev target
	announce target "$backing"
	links_are target by-label files
	export_disk data "$backing"
	links_are target by-label ""
	on target rblk unexport data
	links_are target by-label files

	store_export data /dev/disk/by-label/files
	links_are target by-label files
	on target rblk apply
	on target rblk unexport --forget data
	store_export data "$backing"
	on target rblk unexport --forget data
	links_are target by-label files

	export_disk data "$backing"
	disk=$(attach data)
	on_sh node "modprobe raid1 && mdadm --create /dev/md73 --quiet --run --level=1 --force \
		--raid-devices=1 $disk 2>&1 && mdadm --quiet --stop /dev/md73"
	announce target "$backing"
	suspend_export
	announce target "$backing"
	export_disk data "$backing"

	await "$disk" state live
	on node rblk detach data
	on_sh target "rblk unexport data && udevadm settle"
	export_disk data "$backing"
}

# Neither an origin, nor a disk that only has the exported one's id
the_hosts_own_disks_are_spared()
{
	local origin copy

	backing=$(scratch_disk)
	store_export twin "$backing"
	on_sh target "sed -i 's|^device = .*|device = /dev/disk/by-path/elsewhere|' /etc/rblk/exports/twin.conf"
	expect_eq "udev's properties" "[$(on target rblk shield "$backing")]" "[]"

	on target modprobe dm_snapshot
	origin=$(dm_disk real "0 8192 linear $backing 0")
	copy=$(dm_disk copy "0 8192 snapshot $origin $(dm_disk cow "0 8192 linear $backing 8192") P 8")
	dm_disk origin "0 8192 snapshot-origin $origin"
	on target ln -s "$copy" "$WORK/copy"
	write_file target /etc/rblk/exports/copy.conf $'[export]\nallow = any\nid = copy\n'"device = $WORK/copy"
	on target rblk shield --export copy
	on target dmsetup status selftest-origin
}

returning_disk_is_known()
{
	local host

	backing=$(scsi_disk)
	export_disk data "$backing"
	host=$(on target realpath "/sys/block/${backing##*/}/device/../..")
	write_file target "/sys/block/${backing##*/}/device/delete" 1
	wait_until 10 file_is target "$EXPORTS/data/health" gone
	write_file target "$host/scsi_host/${host##*/}/scan" "- - -"
	wait_until 10 on_sh target "ls $host/target*/*/block/*/dev && ls /dev/\$(ls $host/target*/*/block)"
	expect_match "udev's properties" \
		"$(on_sh target "rblk shield /dev/\$(ls $host/target*/*/block)")" ^RBLK_EXPORT=data
}

local_disks_keep_their_links()
{
	local own plain member

	export_disk plain "$(null_disk)"
	export_disk member "$(null_disk)"
	plain=$(attach plain)
	member=$(attach member)
	own=$(on_sh node "modprobe -a loop raid1 && mkfs.ext4 -q -L same $WORK/own 4M >&2 &&
			  losetup --find --show $WORK/own")
	defer on node losetup --detach "$own"
	on node mdadm --create /dev/md73 --quiet --run --level=1 --force --raid-devices=1 "$member"
	defer on node mdadm --quiet --stop /dev/md73
	on_sh node "cp $WORK/own $plain && cp $WORK/own /dev/md73"
	start_udev node
	announce node "$plain"
	expect_eq "the link, with no rival" "$(on node realpath /dev/disk/by-label/same)" "$plain"
	announce node "$own"
	announce node "$plain" /dev/md73
	expect_eq "the links" "$(on_sh node 'realpath /dev/disk/by-{label,uuid}/* | xargs')" "$own $own"
}

the_link_is_there_when_attach_returns()
{
	export_disk data "$(null_disk)"
	start_udev node
	defer on node remove_volumes
	on_sh node "disk=\$(rblk attach ${ADDR[target]}/data) && [[ /dev/rblk/data -ef \$disk ]]"

	# While udev is held up, the link is still that of the former volume.
	on_sh node "udevadm control --stop-exec-queue && rblk detach data"
	in_background attach attach data
	wait_until 5 on node test -b /dev/rblk/data
	sleep 1
	still_running attach
	on node udevadm control --start-exec-queue
	outcome attach
	on node test -b /dev/rblk/data
}

run_cases \
	stored_exports_are_left_alone \
	running_exports_are_left_alone \
	the_hosts_own_disks_are_spared \
	returning_disk_is_known \
	the_link_is_there_when_attach_returns \
	local_disks_keep_their_links
