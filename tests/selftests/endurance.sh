#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Faults that take minutes: many in a row, or one that lasts.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# pass_only COUNT NETDEV: that many more RoCE packets reach the target, then one a second.
# The policer counts bytes, as only that bucket starts full.
pass_only()
{
	mend_with pass_only target "tc filter del dev $2 ingress pref 3"
	on_sh target "modprobe -a sch_ingress cls_u32 act_police && tc -batch - <<<'qdisc replace dev $2 clsact
		filter add dev $2 ingress pref 3 protocol ip u32 match ip dport 4791 0xffff action police rate 9000bps mpu 9000 mtu 9000 burst $(($1 * 9000)) conform-exceed drop/ok'"
}

# It is cut after each packet in turn, until an attach gets through
handshake_is_cut_at_every_step()
{
	local link count

	need_roce
	link=$(soft_link target)
	backing=$(null_disk)
	export_lasting "$backing" --lease 2
	for ((count = 1; count < 60; count++)); do
		pass_only $count "${link#* }"
		! attach data,queues=1,connect_timeout=1 || break
		mend pass_only
		attach data
		on node rblk detach data
	done
	mend pass_only
	expect_between "the packets that an attach needs" $count 10 50
	expect_working /dev/rblk0 "$backing"
}

flap()
{
	for _ in {1..100}; do
		host_carrier node 0 false
		sleep 0.2
		host_carrier node 0 true
		sleep 0.$((RANDOM % 10))
	done
}

# The volume "other", on the second cable, stands for another node.
link_flaps_100_times()
{
	local other rounds=0

	need_two_cables
	need_power_switch
	backing=$(null_disk)
	other=$(null_disk)
	export_disk other "$other"
	disk=$(connect "$backing")
	start_verified_load "$disk" --bssplit=1m/100 --iodepth=4 --verify_backlog=4
	in_background flap flap
	until has_ended flap; do
		TIMEOUT=10 on_sh node "dd if=\$(rblk attach ${ADDR2[target]}/other) of=/dev/null \
			bs=64k count=1 iflag=direct status=none && rblk detach other"
		rounds=$((rounds + 1))
	done
	outcome flap
	expect_between "the other volume's rounds" $rounds 5 10000
	expect_load_unharmed "$disk"
	expect_between "the connections" "$(volume_file "$disk" path0/connects)" 2 200
	TIMEOUT=20 on_sh target "rblk unexport --force data && rblk unexport other && rmmod rblk_target"
}

# Each discard takes longer than a silent path is given
mkfs_with_slow_discards()
{
	local pool thin other slow=$(((SILENCE + 2) * 1000))

	on target modprobe -a dm_thin_pool dm_delay
	pool=$(dm_disk pool "0 1048576 thin-pool $(null_disk) $(null_disk size=512 discard=1) 2048 0 1 skip_block_zeroing")
	on target dmsetup message selftest-pool 0 "create_thin 0"
	thin=$(dm_disk thin "0 $((16 * TiB / 512)) thin $pool 0")
	backing=$(dm_disk slow "0 2097152 linear $thin 0
		2097152 2097152 delay $thin 2097152 0 $thin 2097152 $slow
		4194304 $((16 * TiB / 512 - 4194304)) linear $thin 4194304")
	other=$(null_disk)
	export_disk other "$other"
	other=$(attach other)
	disk=$(connect "$backing")
	start_verified_load "$other"

	TIMEOUT=600 on node mkfs.xfs -q -l size=64m "$disk"
	expect_between "the ms in the disk" $(($(volume_file "$disk" stats/disk_time_ns) / 1000000)) \
		$slow 100000000
	expect_one_connection "$disk"
	expect_load_unharmed "$other"
	expect_one_connection "$other"
}

target_is_away_for_minutes()
{
	connect_lasting
	suspend_export
	on target rmmod rblk_target
	sleep 120
	in_background io expect_working "$disk" "$backing"
	export_lasting "$backing"
	await "$disk" state live 5
	outcome io
}

run_cases \
	handshake_is_cut_at_every_step \
	link_flaps_100_times \
	mkfs_with_slow_discards \
	target_is_away_for_minutes
