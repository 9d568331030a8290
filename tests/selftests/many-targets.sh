#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The recipes of Documentation/admin/cluster.rst. For md, "node2" is a second target.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/servers.sh
. "$TESTS/selftests/lib/servers.sh"

ARRAY=/dev/md74
MD=/sys/block/md74/md

# make_array VOLUME_OPTIONS MDADM_OPTION...: sets backing, left and right
make_array()
{
	need_host node2
	on node2 make_null_disk far size=128 memory_backed=1
	on node2 rblk export right /dev/far --allow any --id right
	right=$(attach_spec "${ADDR[node2]}/right,$1")
	backing=$(scratch_disk)
	export_lasting "$backing"
	left=$(attach "data,as=left,$1")
	on node mdadm --create $ARRAY --quiet --run --raid-devices=2 "${@:2}" "$left" "$right"
	defer on node mdadm --quiet --stop $ARRAY
}

# sectors_written DISK
sectors_written()
{
	read_file node "/sys/block/${1##*/}/stat" | awk '{ print $7 }'
}

raid0_uses_both()
{
	local member

	make_array no_path=wait --level=0 --chunk=256K
	run_fio node $ARRAY "${FIO_VERIFY[@]}" --name=stripe --size=16M --bs=512k --iodepth=4
	for member in "$left" "$right"; do
		expect_between "the MiB on $member" $(($(sectors_written "$member") / 2048)) 8 9
	done
}

raid1_outlives_a_target()
{
	local before sum

	make_array no_path=5,cache_loss=writethrough --level=1 --size=120M --assume-clean \
		--bitmap=internal --bitmap-chunk=1M
	LOAD_FILE=$ARRAY start_verified_load "$right" --size=2M --offset_increment=2M
	kill_host target
	wait_until 60 file_is node $MD/degraded 1
	expect_load_unharmed "$right"
	sum=$(write_random node $ARRAY $((64 * MiB)) "$MiB")

	boot_host target
	export_lasting "$backing"
	await "$left" state live 60
	before=$(sectors_written "$left")
	on node mdadm $ARRAY --re-add faulty
	wait_until 60 file_is node $MD/degraded 0
	expect_between "the MiB that were copied" $((($(sectors_written "$left") - before) / 2048)) 1 12

	on node mdadm $ARRAY --fail "$right"
	expect_data node $ARRAY $((64 * MiB)) "$MiB" "$sum"
}

# Runs on a host. join_cluster ADDRESS ADDRESS
join_cluster()
{
	modprobe -a ocfs2 ocfs2_stack_o2cb ocfs2_dlmfs
	mount --mkdir -t ocfs2_dlmfs ocfs2_dlmfs /dlm
	mkdir -p /etc/ocfs2
	o2cb add-cluster lab
	o2cb add-node --ip "$1" lab node
	o2cb add-node --ip "$2" lab node2
	o2cb register-cluster lab
}

# Runs on a host. append_lines FOLDER
append_lines()
{
	local n name

	name=$(uname -n)
	# OCFS2 finds the end of a file before it locks the inode, so O_APPEND is not enough.
	for n in {1..50}; do
		flock "$1/both" sh -c "echo $name $n >>$1/both"
	done
	head -c 2M /dev/urandom | tee "$1/$name" | md5sum
}

ocfs2_takes_two_writers()
{
	local -A disks
	local host

	need_host node2
	export_disk data "$(scratch_disk)" --allow any --shared
	defer reboot_host node
	for host in node node2; do
		lend_packages $host ocfs2-tools
		on $host join_cluster "${ADDR[node]}" "${ADDR[node2]}"
		disks[$host]=$(NODE=$host attach data)
	done
	on node mkfs.ocfs2 --quiet --node-slots 2 --journal-options size=4M "${disks[node]}"
	for host in node node2; do
		mount_disk $host "${disks[$host]}" -t ocfs2
	done

	# If two nodes create a name at once, OCFS2 fails one with EEXIST, even without O_EXCL.
	on node touch "$WORK/mnt/both"
	for host in node node2; do
		in_background $host on $host append_lines "$WORK/mnt"
	done
	outcome node 120
	outcome node2 120
	expect_eq "node2's file" "$(on_sh node "md5sum <$WORK/mnt/node2")" "$(outcome node2)"
	expect_eq "node's file" "$(on_sh node2 "md5sum <$WORK/mnt/node")" "$(outcome node)"
	expect_eq "the shared lines" "$(on_sh node2 "sort -u $WORK/mnt/both | wc -l")" 100
	unmount node "$WORK/mnt"
	unmount node2 "$WORK/mnt"
	on node fsck.ocfs2 -fn "${disks[node]}"
}

run_cases \
	raid0_uses_both \
	raid1_outlives_a_target \
	ocfs2_takes_two_writers
