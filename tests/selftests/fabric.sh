#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What rblk asks of the network and of the CPUs: marks, MTUs, credits and queues.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

MARKED=110
UNMARKED=111

# count_marks HOST TOS: sort the packets of its connections by whether they have it
count_marks()
{
	local link filter

	link=$(soft_link "$1")
	filter="filter add dev ${link#* } egress protocol ip"
	mend_with count_marks "$1" "for pref in 109 $MARKED $UNMARKED; do
		tc filter del dev ${link#* } egress pref \$pref; done"
	# The first filter lets the connection manager's datagrams by.
	on_sh "$1" "modprobe -a sch_ingress cls_u32 act_gact && tc -batch - <<<'
		qdisc replace dev ${link#* } clsact
		$filter pref 109 u32 match ip dport 4791 0xffff match u8 0x64 0xff at 28 action ok
		$filter pref $MARKED u32 match ip dport 4791 0xffff match ip tos $2 0xfc action ok
		$filter pref $UNMARKED u32 match ip dport 4791 0xffff action ok'"
}

# packets HOST $MARKED|$UNMARKED
packets()
{
	local link

	link=$(soft_link "$1")
	on "$1" tc -s filter show dev "${link#* }" egress pref "$2" | awk '$1 == "Sent" { print $4 }'
}

marks_both_ways_on_a_bad_link()
{
	local host

	need_roce
	count_marks node 104
	count_marks target 104
	backing=$(null_disk)
	disk=$(connect "$backing" tos=104)
	expect_eq "tos" "$(volume_file "$disk" tos)" 104
	lose_packets node 2 100mbit
	lose_packets target 0.1 100mbit
	verify "$disk" "$backing" --name=mixed --bssplit=4k/60:16k/30:64k/10 --size=2M --iodepth=16
	for host in node target; do
		expect_between "the marked packets of $host" "$(packets $host $MARKED)" 100 1000000
		expect_eq "the unmarked packets of $host" "$(packets $host $UNMARKED)" 0
	done
}

# mtu_mismatch_is_named switch|target: which has the lower one
mtu_mismatch_is_named()
{
	need_roce
	backing=$(null_disk)
	export_disk data "$backing"
	if [[ $1 == switch ]]; then
		swallow set_mtu target 0 2 "protocol ip u32 match u16 0x1000 0xf000 at 2"
	else
		set_mtu target 1500
	fi
	expect_failure "full-size ones do not .*check the MTU" attach data,connect_timeout=3
	expect_no_volumes
	mend set_mtu
	expect_working "$(attach data)" "$backing"
}

# rnr_counts HOST
rnr_counts()
{
	local link

	link=$(soft_link "$1")
	on_sh "$1" "cat /sys/class/infiniband/${link% *}/ports/1/hw_counters/{rcvd,send}_rnr_err"
}

# Each stalled write came in a message of its own, and holds that receive.
slow_receiver_needs_no_rnr()
{
	local node_before target_before depth

	need_roce
	node_before=$(rnr_counts node)
	target_before=$(rnr_counts target)
	backing=$(stall_disk)
	disk=$(connect "$backing" queues=1)
	depth=$(volume_file "$disk" depth)
	start_verified_load "$disk" --bssplit=4k/100 --iodepth=128 --verify_backlog=1024
	for _ in 1 2 3; do
		stall_next write "$depth"
		wait_until 30 stalled_are "$depth"
		release_stalled
		expect_progress "$disk"
	done
	expect_load_unharmed "$disk"
	expect_one_connection "$disk"
	expect_eq "the node's RNR counts" "$(rnr_counts node)" "$node_before"
	expect_eq "the target's RNR counts" "$(rnr_counts target)" "$target_before"
}

# set_cpu HOST 0|1: take CPU 1 offline, or bring it back
set_cpu()
{
	local file=/sys/devices/system/cpu/cpu1/online

	on "$1" test -w $file || skip "$1 has no second CPU to take offline"
	defer write_file "$1" $file 1
	TIMEOUT=20 write_file "$1" $file "$2"
}

cpus_come_and_go()
{
	local host

	connect_lasting
	start_verified_load "$disk"
	for host in node target; do
		set_cpu $host 0
		expect_progress "$disk"
		set_cpu $host 1
	done
	expect_load_unharmed "$disk"

	# With a request of that CPU's waiting out an outage
	suspend_export
	in_background read on node taskset -c 1 dd if="$disk" of=/dev/null count=1 iflag=direct
	await "$disk" waiting_ms '[1-9][0-9]*'
	set_cpu node 0
	still_running read
	export_lasting "$backing"
	outcome read
}

a_cpu_comes_after_the_attach()
{
	set_cpu node 0
	backing=$(null_disk)
	disk=$(connect "$backing")
	set_cpu node 1
	verify "$disk" "$backing" --name=late --cpus_allowed=1 --bsrange=4k-64k --size=1M --iodepth=8
}

the_target_caps_queues()
{
	(($(on node nproc) > 1)) || skip "the node has one CPU"
	on target modprobe rblk_target max_queues=1
	backing=$(null_disk)
	disk=$(connect "$backing" queues=2)
	expect_eq "queues" "$(volume_file "$disk" queues)" 1
	expect_working "$disk" "$backing"
}

run_cases \
	marks_both_ways_on_a_bad_link \
	"mtu_mismatch_is_named switch" \
	"mtu_mismatch_is_named target" \
	slow_receiver_needs_no_rnr \
	cpus_come_and_go \
	a_cpu_comes_after_the_attach \
	the_target_caps_queues
