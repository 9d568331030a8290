#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The workflows of Documentation/admin/tape.rst, through the st driver to a drive that tgt
# plays. "node" is the tape host.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/pools.sh
. "$TESTS/selftests/lib/pools.sh"
# shellcheck source=tests/selftests/lib/servers.sh
. "$TESTS/selftests/lib/servers.sh"

MNT=$WORK/mnt
TAPES=/var/tmp/tapes

# Runs on a host. start_drive FOLDER: with the script FOLDER/load N, which changes the tape
start_drive()
{
	local -a admin=(tgtadm --lld iscsi --tid 1)

	modprobe -a iscsi_tcp st
	mkdir -p "$1" /run/lock/iscsi /etc/iscsi
	echo InitiatorName=iqn.2026-01.lab:host >/etc/iscsi/initiatorname.iscsi
	setsid --fork tgtd --foreground --iscsi portal=127.0.0.1:3260 &>"$1/tgtd.log"
	setsid --fork iscsid --foreground &>"$1/iscsid.log"
	until "${admin[@]}" --op new --mode target -T iqn.2026-01.lab:tape; do
		sleep 0.5
	done
	"${admin[@]}" --op new --mode logicalunit --lun 1 --device-type tape --bstype ssc -b "$1/1"
	"${admin[@]}" --op bind --mode target -I 127.0.0.1
	iscsiadm -m discovery -t st -p 127.0.0.1
	iscsiadm -m node --login
	until [[ -c /dev/nst0 ]]; do
		sleep 0.2
	done
	mt -f /dev/nst0 setblk 0

	cat >"$1/load" <<-END
		#!/bin/sh -e
		${admin[*]} --op update --mode logicalunit --lun 1 --params online=0
		${admin[*]} --op update --mode logicalunit --lun 1 --params path=$1/\$1
		mt -f /dev/nst0 status >/dev/null || true
		mt -f /dev/nst0 rewind
	END
	chmod +x "$1/load"
}

# with_tapes MEGABYTES...: the first is in the drive
with_tapes()
{
	local size number=0

	lend_packages node tgt open-iscsi
	defer reboot_host node
	on node mkdir -p $TAPES
	for size; do
		on node tgtimg --op new --device-type tape --barcode "T0000$((++number))L8" \
			--size "$size" --type data --file $TAPES/$number --thin-provisioning
	done
	on node start_drive $TAPES
}

# Runs on a host. make_files FOLDER COUNT: of 4 MiB; prints their checksums
make_files()
{
	local n

	mkdir -p "$1"
	cd "$1"
	for ((n = 0; n < $2; n++)); do
		head -c 4M /dev/urandom >"file$n"
	done
	md5sum file*
}

# stage COUNT: another node fills the export "data" and lets go; sets sums
stage()
{
	local staging

	need_host node2
	staging=$(NODE=node2 attach data)
	on node2 mkfs.xfs -q "$staging"
	mount_disk node2 "$staging"
	sums=$(on node2 make_files "$MNT/job" "$1")
	unmount node2 "$MNT"
	on node2 rblk detach data
}

# write_tape [MBUFFER_OPTION...]
write_tape()
{
	TIMEOUT=300 on_sh node "set -o pipefail; ionice -c1 tar -C $MNT -b 512 -cf - job |
		mbuffer -q -s 256k -m 8M -P 80 -o /dev/nst0 ${*@Q}"
}

# expect_on_tape [MBUFFER_OPTION...]: the files of $sums
expect_on_tape()
{
	TIMEOUT=300 on_sh node "set -o pipefail; $TAPES/load 1 &&
		mbuffer -q -s 256k -m 8M -i /dev/nst0 ${*@Q} | tar -C $WORK -b 512 -Bxf -"
	expect_eq "the checksums" "$(on_sh node "cd $WORK/job && md5sum file*")" "$sums"
}

staged_files_reach_the_tape()
{
	with_tapes 200
	export_disk data "$(scratch_disk)" --allow any --priority
	stage 4
	mount_disk node "$(attach data,ro)" -o ro
	write_tape
	expect_on_tape
	on_sh node "set -o pipefail; mt -f /dev/nst0 rewind &&
		mbuffer -q -s 256k -m 8M -i /dev/nst0 | tar -C $MNT -b 512 -B --compare -f -"
}

tape_has_taken()
{
	(($(read_file node /sys/class/scsi_tape/nst0/stats/write_byte_cnt) >= $1))
}

# Runs on a host. longest_stall DISK FILE: ms with no read ended, until that file is there
longest_stall()
{
	local sectors before=0 now since=${EPOCHREALTIME/./} longest=0

	until [[ -e $2 ]]; do
		read -r _ _ sectors _ <"/sys/block/${1##*/}/stat"
		now=${EPOCHREALTIME/./}
		((sectors == before)) || before=$sectors since=$now
		((now - since < longest)) || longest=$((now - since))
		sleep 0.02
	done
	echo $((longest / 1000))
}

# A drive's buffer lasts a second or two.
a_cut_cable_and_a_writer_do_not_starve_it()
{
	local stall other

	with_tapes 200
	backing=$(paced_disk)
	export_disk data "$(slice_of "$backing" 0)" --allow any --priority
	export_disk other "$(slice_of "$backing" 1)"
	stage 20
	disk=$(attach_twice data,ro)
	mount_disk node "$disk" -o ro
	other=$(NODE=node2 attach other)
	in_background writer run_fio node2 "$other" --name=writer --rw=randwrite --bs=16k \
		--iodepth=32 --time_based --runtime=40

	in_background backup write_tape
	wait_until 60 tape_has_taken $((8 * MiB))
	in_background stall on node longest_stall "$disk" "$WORK/enough"
	silence_cable node 1
	await "$disk" path1/state down
	wait_until 60 tape_has_taken $((56 * MiB))
	on node touch "$WORK/enough"
	stall=$(outcome stall)
	echo "the longest stall was $stall ms"
	expect_between "the longest stall in ms" "$stall" 0 1500
	outcome backup 120
	outcome writer 90
	expect_on_tape
}

across_the_end_of_a_tape()
{
	with_tapes 12 200
	export_disk data "$(scratch_disk)" --allow any --priority
	stage 5
	mount_disk node "$(attach data,ro)" -o ro
	write_tape -A "$TAPES/load 2"
	expect_between "the MiB on the second tape" \
		$(($(on node stat -c %s $TAPES/2) / MiB)) 4 12
	expect_on_tape -n 2 -A "$TAPES/load 2"
}

filled_while_it_drains()
{
	local later

	with_tapes 200
	export_disk data "$(paced_disk)" --allow any --priority
	disk=$(attach data)
	on node mkfs.xfs -q "$disk"
	mount_disk node "$disk" -o noatime
	sums=$(on node make_files "$MNT/job" 8)
	on_sh node "sync && echo 3 >/proc/sys/vm/drop_caches"

	in_background backup write_tape
	later=$(on node make_files "$MNT/next" 4)
	still_running backup
	on node sync
	outcome backup 120
	expect_on_tape
	on_sh node "echo 3 >/proc/sys/vm/drop_caches"
	expect_eq "the next job" "$(on_sh node "cd $MNT/next && md5sum file*")" "$later"
}

from_a_snapshot_of_a_volume_in_use()
{
	local copy

	with_tapes 200
	need_host node2
	serve_pool --priority --overcommit
	on node2 rblk create "$AT/live" --pool fast --size 320M
	disk=$(NODE=node2 attach live)
	on node2 mkfs.xfs -q "$disk"
	mount_disk node2 "$disk"
	on node2 fallocate -l 16M "$MNT/load"
	NODE=node2 LOAD_FILE=$MNT/load start_verified_load "$disk" --rate_iops=20
	sums=$(on node2 make_files "$MNT/job" 3)

	on node rblk snapshot "$AT/live" nightly
	on node2 make_files "$MNT/job" 3
	on node2 sync
	copy=$(attach nightly)
	mount_disk node "$copy" -o ro,norecovery
	write_tape
	unmount node "$MNT"
	on_sh node "rblk detach nightly && rblk destroy $AT/nightly"
	NODE=node2 PROGRESS=20 expect_load_unharmed "$disk"
	expect_on_tape
}

run_cases \
	staged_files_reach_the_tape \
	a_cut_cable_and_a_writer_do_not_starve_it \
	across_the_end_of_a_tape \
	filled_while_it_drains \
	from_a_snapshot_of_a_volume_in_use
