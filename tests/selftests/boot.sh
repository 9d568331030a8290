#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Booting and shutting down under systemd, with the units and udev rules installed.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/pools.sh
. "$TESTS/selftests/lib/pools.sh"
# shellcheck source=tests/selftests/lib/systemd.sh
. "$TESTS/selftests/lib/systemd.sh"

# persist_with_ext4 NAME: on the node, with that label too
persist_with_ext4()
{
	local disk

	disk=$(on node rblk attach "${ADDR[target]}/$1" --persist)
	on node mkfs.ext4 -q -L "$1" "$disk"
}

# add_to_fstab SOURCE NAME OPTIONS: for the node's next boot, on /mnt/NAME
add_to_fstab()
{
	on_sh node "echo '$1 /mnt/$2 ext4 $3 0 0' >>/lab/fstab"
}

is_mounted()
{
	on node mountpoint -q "/mnt/$1"
}

# make_dirty NAME: prints the checksum of a file that is not yet written back
make_dirty()
{
	on_sh node "echo 360000 >/proc/sys/vm/dirty_expire_centisecs &&
		    head -c 2M /dev/urandom | tee /mnt/$1/file | md5sum"
}

udev_names_volumes()
{
	local link id=selftest.a:b uuid=01234567-89ab-4def-8123-456789abcdef

	export_disk data "$(null_disk)" --allow any --id $id
	under_systemd node
	disk=$(on node rblk attach "${ADDR[target]}/data,as=mine")
	on_sh node "sfdisk --quiet --lock --label gpt $disk <<<'size=16M, uuid=$uuid, name=one'"
	wait_until 30 on node test -e /dev/rblk/mine-part1
	# udev makes the link first, and only then watches for writers.
	on node udevadm settle
	on node mkfs.ext4 -q -L files -U $uuid "${disk}p1"
	wait_until 30 on node test -e /dev/disk/by-label/files
	on node udevadm settle

	for link in rblk/mine disk/by-id/rblk-$id; do
		expect_eq "$link" "$(on node realpath "/dev/$link")" "$disk"
	done
	for link in rblk/mine-part1 disk/by-{id/rblk-$id-part1,{,part}uuid/$uuid,partlabel/one}; do
		expect_eq "$link" "$(on node realpath "/dev/$link")" "${disk}p1"
	done
	on node rblk detach mine
	wait_until 30 on node test ! -e /dev/rblk/mine
}

exports_wait_for_address_and_disk()
{
	local address="${ADDR[target]}/24 dev eth0" first second booted

	first=$(scratch_disk 0)
	second=$(scratch_disk 1)
	under_systemd target
	with_udev target vgcreate -q --setautoactivation n lab "$second"
	with_udev target lvcreate -qy -n late -L 64M lab
	on target rblk export near "$first" --allow any --listen "${ADDR[target]}" --persist
	on target rblk export late /dev/lab/late --allow any --persist
	on target grep '^device = /dev/disk/by-id/' /etc/rblk/exports/near.conf
	write_file target /lab/early "ip address del $address"
	restart target

	wait_until 120 unit_is target multi-user.target active
	booted=$SECONDS
	await_status target "export late is not up: /dev/lab/late does not exist"
	await_status target "export near is not up: .*address.* ${ADDR[target]}"
	sleep $((booted + 60 > SECONDS ? booted + 60 - SECONDS : 0))
	on_sh target "ip address add $address"
	await_status target "near +$first .* running .*late is not up"
	sleep 30
	with_udev target lvchange -ay lab/late
	await_status target "late +/dev/dm-[0-9]+ .* running"
	expect_working "$(attach near)" "$first"
	attach late
	unit_is target rblk-monitor.service active || fail "the monitor is not running"
}

mount_waits_for_the_link()
{
	export_lasting "$(null_disk)"
	under_systemd node
	persist_with_ext4 data
	add_to_fstab /dev/rblk/data data _netdev
	write_file node /lab/early "rdma link delete ${SOFT_DRIVER}0; ip link set eth0 down"
	restart node

	await_status node "volume data is not up: .*${ADDR[target]}"
	sleep 60
	on_sh node "ip link set eth0 up && rdma link add ${SOFT_DRIVER}0 type $SOFT_DRIVER netdev eth0"
	wait_until 90 is_mounted data
}

mount_has_given_up()
{
	[[ $(on node systemctl list-jobs) != *mnt-data.mount* ]]
}

boot_goes_on_without_the_target()
{
	backing=$(null_disk)
	export_lasting "$backing"
	under_systemd node
	persist_with_ext4 data
	add_to_fstab LABEL=data data _netdev,nofail
	shut_down node
	suspend_export
	boot_systemd node

	wait_until 60 unit_is node multi-user.target active
	await_status node "volume data is not up: .*no rblk target is listening"
	wait_until 120 mount_has_given_up
	export_lasting "$backing"
	wait_until 90 is_mounted data
}

# Leaves /mnt/listed mounted by fstab, and /mnt/manual by hand.
boot_with_two_mounts()
{
	export_disk listed "$(null_disk)" --allow any --id selftest-listed
	export_disk manual "$(null_disk)" --allow any --id selftest-manual
	under_systemd node
	persist_with_ext4 listed
	add_to_fstab /dev/rblk/listed listed _netdev
	restart node
	wait_until 90 is_mounted listed

	disk=$(on node rblk attach "${ADDR[target]}/manual")
	on node mkfs.ext4 -q "$disk"
	on node mount --mkdir "$disk" /mnt/manual
	on node mount --mkdir -t tmpfs inner /mnt/manual/inner
}

shutdown_keeps_dirty_data()
{
	local listed manual

	boot_with_two_mounts
	listed=$(make_dirty listed)
	manual=$(make_dirty manual)
	shut_down node
	wait_until 5 attachments_are 0
	! grep -E 'I/O error|IS LOST' "$LAB_DIR/node/console" || fail "the node complained"

	boot_systemd node
	wait_until 90 is_mounted listed
	on node mount --mkdir "$(on node rblk attach "${ADDR[target]}/manual")" /mnt/manual
	expect_eq "the listed file" "$(on_sh node 'md5sum </mnt/listed/file')" "$listed"
	expect_eq "the other file" "$(on_sh node 'md5sum </mnt/manual/file')" "$manual"
	! on node dmesg | grep 'rblk.*recovery' || fail "a file system was not unmounted"
}

shutdown_is_bounded_with_the_target_dead()
{
	local name

	boot_with_two_mounts
	make_dirty listed
	make_dirty manual
	silence_cable target
	shut_down node 180
	for name in listed manual; do
		grep "$name is .* at shutdown: .* IS LOST" "$CASE_DIR/node.dmesg"
	done
}

# Runs on a host. stack_like_a_cluster FILES LEFT RIGHT GROUP
stack_like_a_cluster()
{
	modprobe -a raid1 dm_mod overlay
	mkfs.ext4 -q "$1"
	echo "$1 /mnt/files ext4 _netdev,nofail 0 0" >>/etc/fstab
	mdadm --create /dev/md73 --quiet --run --level=1 --raid-devices=2 --bitmap=internal \
		--size=64M --assume-clean "$2" "$3"
	mkfs.ext4 -q /dev/md73
	mount --mkdir /dev/md73 /mnt/mirror
	vgcreate -q --devices "$4" theirs "$4"
	lvcreate -qy --devices "$4" -Zn -n files -L 64M theirs

	# It declares none of what it needs.
	cat >/etc/systemd/system/late.service <<-'END'
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStop=sleep 15
		ExecStop=sh -c 'echo whole | tee /mnt/overlay/file /mnt/files/file /mnt/mirror/file'
	END
	systemctl daemon-reload
	systemctl start mnt-files.mount late.service
	mkdir /mnt/files/{upper,work} /mnt/{lower,overlay}
	mount -t overlay -o lowerdir=/mnt/lower,upperdir=/mnt/files/upper,workdir=/mnt/files/work \
		overlay /mnt/overlay
}

# stored_file DEVICE FILE: from an ext4 on the target
stored_file()
{
	on target debugfs -R "cat $2" "$1" 2>/dev/null
}

# As a UPS does it. Boots are slow, so this has all that must hold of one such day.
all_hosts_go_down_together()
{
	local names=(files left right group) backings=() disks=() n offset got

	for n in "${!names[@]}"; do
		backings+=("$(scratch_disk "$n")")
	done
	under_systemd target
	under_systemd node
	for n in "${!names[@]}"; do
		on target rblk export "${names[n]}" "${backings[n]}" --allow any --persist
		disks+=("$(on node rblk attach "${ADDR[target]}/${names[n]}")")
	done
	TIMEOUT=300 on node stack_like_a_cluster "${disks[@]}"
	# As an initramfs that is older than the export's file would
	write_file target /lab/early "modprobe dm_mod; vgchange -ay --devices ${backings[3]} theirs"

	begin_shutdown target
	shut_down node 240
	await_shutdown target 60
	boot_systemd target
	wait_until 120 unit_is target multi-user.target active
	(wait_until 45 status_matches target "(running.*){4}") || on target rblk status

	offset=$(on target mdadm --examine "${backings[1]}" | awk '/Data Offset/ { print $4 * 512 }')
	got="overlay: $(stored_file "${backings[0]}" upper/file)"
	got+=", listed: $(stored_file "${backings[0]}" file)"
	got+=", mirror: $(stored_file "${backings[1]}?offset=$offset" file)"
	got+=", complaints: $(grep -cE 'error|LOST|stays attached' "$LAB_DIR/node/console" || true)"
	got+=", exports: $(on target rblk status | grep -c running || true)"
	got+=", attached: $(count_paths target '/sys/class/rblk_target/attachment*')"
	got+=", assembled: $(on target dmesg | grep -c 'md/raid1' || true)"
	expect_eq "the outcome" "$got" "overlay: whole, listed: whole, mirror: whole, $(
		)complaints: 0, exports: 4, attached: 0, assembled: 0"
}

# Or the target's shutdown would wait two minutes for its writers
shorten_grace()
{
	on_sh target "sed -i 's/shutdown exports$/& --grace 2/' \
		/usr/local/lib/systemd/system/rblk-exports.service && systemctl daemon-reload"
}

node_rides_out_a_reboot_of_the_target()
{
	# First, or udev would activate what an earlier case left there.
	backing=$(scratch_disk)
	under_systemd target
	on target rblk export data "$backing" --allow any --persist
	disk=$(attach data)
	on node mkfs.xfs -q "$disk"
	mount_disk node "$disk"
	on node fallocate -l 16M "$WORK/mnt/file"
	defer write_file node /proc/sys/kernel/hung_task_timeout_secs 60
	write_file node /proc/sys/kernel/hung_task_timeout_secs 600
	shorten_grace
	# With no flush of its own, the volume would fail if it took this for a crash.
	LOAD_FILE=$WORK/mnt/file start_verified_load "$disk"
	defer on node remove_volumes
	expect_eq "unflushed" "$(volume_file "$disk" unflushed)" 1

	restart target
	await "$disk" state live 120
	expect_load_unharmed "$disk"
	unmount node "$WORK/mnt"
	on node xfs_repair -n "$disk"
}

# Nobody starts the monitor, the pool or the clearing up by hand.
pools_need_no_help()
{
	backing=$(scratch_disk)
	under_systemd target
	under_systemd node
	write_file node /lab/early "mkdir -p /lab/lib; mount --bind /lab/lib /var/lib/rblk"
	on node bash /lab/early
	with_udev target rblk pool add fast "$backing" --allow any
	on node rblk create "$AT/data" --pool fast --size 4M
	scratch /mnt/job
	write_file node /mnt/job/file text

	shorten_grace
	restart target
	await_status target "fast +rblk.fast/pool .* 2 +up"
	on_sh node "sync /mnt/job/file && echo 3 >/proc/sys/vm/drop_caches"
	expect_eq "the job's file" "$(read_file node /mnt/job/file)" text
	on node rblk snapshot "$AT/data" copy

	kill_host node
	boot_systemd node
	wait_until 90 thin_volumes_are "rblk.copy rblk.data"
	wait_until 30 on_sh node '! ls /var/lib/rblk/*.scratch'
	on node rblk destroy "$AT/data"
	on node rblk destroy "$AT/copy"
	with_udev target rblk pool remove fast
}

# Only a reboot turns the enforcing off again.
unsigned_modules()
{
	local switch=/sys/module/module/parameters/sig_enforce

	need_power_switch
	on node test -e $switch || skip "the kernel checks no signatures"
	write_file node $switch 1
	defer reboot_host node
	expect_failure "module rblk: .*only modules signed.*mokutil --import" \
		on node rblk attach "${ADDR[target]}/data"
}

run_cases \
	udev_names_volumes \
	exports_wait_for_address_and_disk \
	mount_waits_for_the_link \
	boot_goes_on_without_the_target \
	shutdown_keeps_dirty_data \
	shutdown_is_bounded_with_the_target_dead \
	all_hosts_go_down_together \
	node_rides_out_a_reboot_of_the_target \
	pools_need_no_help \
	unsigned_modules
