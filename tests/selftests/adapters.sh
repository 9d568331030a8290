#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Paths hold, fail over and come back on adapters and fabrics that are slower than
# Soft-RoCE, or unlike each other. The strict mode stands in for those.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# dropped_at_least HOST NETDEV COUNT
dropped_at_least()
{
	[[ $(on "$1" tc -s filter show dev "$2" ingress) =~ dropped\ ([0-9]+) ]] &&
		((BASH_REMATCH[1] >= $3))
}

# lost_heartbeat_costs_no_path HOST: it misses every tenth SEND, which the adapter
# would send again only after a second
lost_heartbeat_costs_no_path()
{
	local sends="protocol ip u32 match ip dport 4791 0xffff match u8 4 0xff at 28" link error

	need_roce
	strict_mode cx3 resend_late=2
	export_disk data "$(null_disk)"
	disk=$(attach_twice data)
	link=$(soft_link "$1")
	mend_with lose_sends "$1" "tc filter del dev ${link#* } ingress pref 2"
	on_sh "$1" "modprobe -a sch_ingress cls_u32 act_gact &&
		tc -batch - <<<'qdisc replace dev ${link#* } clsact
		filter add dev ${link#* } ingress pref 2 $sends action pass random determ drop 10'"
	wait_until 20 dropped_at_least "$1" "${link#* }" 4
	error=$(volume_file "$disk" path0/error)
	expect_eq "the path's error" "$error" ""
	expect_one_connection "$disk"
}

# Prints, as a mask, those that the queues had on both hosts.
ack_timeouts_used()
{
	connect "$(null_disk)" >/dev/null
	on node rblk detach data
	wait_until 10 strict_count_is target mappings 0
	echo $(($(strict_count node ack_timeouts) | $(strict_count target ack_timeouts)))
}

roce_gets_our_ack_timeouts()
{
	need_roce
	strict_mode cx5
	expect_eq "the timeouts" "$(ack_timeouts_used)" $((1 << 16 | 1 << 17))
}

# rdma_cm gives Soft-RoCE's paths a packet lifetime of 16, or of 18 in older kernels.
infiniband_keeps_its_ack_timeout()
{
	need_roce
	strict_mode cx5 infiniband=1
	expect_match "the timeouts" "$(ack_timeouts_used)" "^($((1 << 17))|$((1 << 19)))\$"
}

slow_subnet_manager_is_waited_for()
{
	strict_mode cx5 infiniband=1
	connect_lasting queues=1
	write_file node "$STRICT_PARAMETERS/route_ms" 1500
	restart_export "$backing"
	await "$disk" path0/connects 2
	expect_eq "the routes that came too late" "$(strict_count node routes_dropped)" 0
	expect_working "$disk" "$backing"
}

# start_burst DISK FIO_OPTION...: one full queue for each job, of requests that are
# registered if the volume has inline=0
start_burst()
{
	in_background burst run_fio "${NODE:-node}" "$1" --bs=4k --size=16M --iodepth=128 \
		--io_size=512k "${@:2}"
}

# Runs on a host. time_failover NAME NETDEV: silences that cable, and prints the
# ms until the disk has completed a read, and a write
time_failover()
{
	local -a before now
	local start never reads='' writes=''

	# To pause without starting a program, which would take a CPU from the failover
	exec {never}<> <(:)
	tc -batch - <<<"filter add dev $2 ingress pref 1 matchall action trap"
	start=${EPOCHREALTIME/./}
	read -ra before <"/sys/block/$1/stat"
	until [[ $reads && $writes ]]; do
		read -rt 0.02 -u "$never" || true
		read -ra now <"/sys/block/$1/stat"
		((now[0] == before[0])) || : "${reads:=$(((${EPOCHREALTIME/./} - start) / 1000))}"
		((now[4] == before[4])) || : "${writes:=$(((${EPOCHREALTIME/./} - start) / 1000))}"
	done
	echo "$reads $writes"
}

# in_flight_are DISK COUNT: each of those has an MR
in_flight_are()
{
	local reads writes

	read -r reads writes < <(read_file "${NODE:-node}" "/sys/block/${1##*/}/inflight")
	echo "$reads reads and $writes writes are in flight"
	((reads + writes == $2))
}

# fail_over_as ADAPTER DELAYS: with 16 queues, of which two are full. Adds to $stalls.
fail_over_as()
{
	local link

	strict_mode "$1" delays="$2"
	disk=$(connect "$backing" queues=16,inline=0)
	expect_eq "the queues" "$(volume_file "$disk" queues)" 16
	write_file node2 "/sys/block/${disk##*/}/queue/nomerges" 2

	# Their data is lost, so the requests stay on the first path while heartbeats pass.
	link=$(soft_link node2)
	swallow large_packets node2 0 2 "protocol ip u32 match u16 0x1000 0xf000 at 2"
	start_burst "$disk" --name=reads --rw=randread --cpus_allowed=0 \
		--name=writes --rw=randwrite --cpus_allowed=1
	wait_until 30 in_flight_are "$disk" 256
	on node2 rblk set data "add_path=${ADDR2[target]}"
	await "$disk" path1/state up
	# The beat that is under way is still that of a lone path.
	sleep 0.5
	expect_eq "the first path" "$(volume_file "$disk" path0/state)" up

	mend_with silence_cable node2 "tc filter del dev ${link#* } ingress pref 1"
	stalls[$2]=$(TIMEOUT=30 on node2 time_failover "${disk##*/}" "${link#* }")
	echo "as $2, reads and writes stalled for these ms: ${stalls[$2]}"
	outcome burst

	# One after another, hfi1's MRs alone would take 7 s.
	mend large_packets
	mend silence_cable
	await "$disk" path0/connects 2 5
	expect_working "$disk" "$backing"

	on node2 rblk detach data
	on target rblk unexport data
	on node2 rmmod rblk rblk_fabric
	on target rmmod rblk_target rblk_fabric
}

failover_is_prompt()
{
	local -A stalls
	local each

	need_roce
	need_two_cables
	need_power_switch
	LAB_MODE=plain LAB_CPUS=2 LAB_POSSIBLE_CPUS=16 need_host node2
	NODE=node2
	backing=$(null_disk)
	fail_over_as cx3 hfi1
	fail_over_as cx3 e810
	fail_over_as cx5 mlx
	for each in "${!stalls[@]}"; do
		expect_between "the ms of reads as $each" "${stalls[$each]% *}" 200 $((999 * SLOWNESS))
		expect_between "the ms of writes as $each" "${stalls[$each]#* }" 200 $((999 * SLOWNESS))
	done
}

some_mrs_destroyed()
{
	! strict_count_is node mrs_destroyed 0
}

# The supplier repays 254 MRs one by one, which takes 7 s.
teardown_cuts_repayment_short()
{
	local start

	strict_mode cx3 delays=hfi1
	backing=$(null_disk)
	disk=$(connect "$(dm_disk slow "0 131072 linear $backing 0")" queues=1,depth=256,inline=0)
	write_file node "/sys/block/${disk##*/}/queue/nomerges" 2
	suspend_disk slow
	start_burst "$disk" --name=reads --rw=randread --numjobs=2
	wait_until 30 in_flight_are "$disk" 256
	mend suspend_disk
	outcome burst
	wait_until 10 some_mrs_destroyed

	start=$(now_ms)
	on node rblk detach data
	expect_between "the ms of a detach" $(($(now_ms) - start)) 0 $((3000 * SLOWNESS))
}

CXGB4_MAX_IO=$((480 * KiB))

# first_cable_is_chelsio HOST: on that host alone
first_cable_is_chelsio()
{
	need_two_cables
	on "$1" test -e $STRICT_MODULE || skip "needs the module in tests/strict"
	on "$1" insmod $STRICT_MODULE adapter=cxgb4 second_adapter=cx3
	backing=$(null_disk)
	export_disk data "$backing"
}

# The Chelsio is then left alone with the largest requests.
expect_chelsio_path_works()
{
	await "$disk" path0/state up
	await "$disk" path1/state up
	expect_eq "max_io" "$(volume_file "$disk" max_io)" $CXGB4_MAX_IO
	expect_eq "the disk's limit" "$(queue_file node "$disk" max_hw_sectors_kb)" 480
	verify "$disk" "$backing" --name=both --bs=1M --size=4M --iodepth=4
	on node rblk set data "remove_path=${ADDR2[target]}"
	verify "$disk" "$backing" --name=alone --bs=1M --offset=4M --size=2M
	expect_eq "the Chelsio's connections" \
		"$(on_sh node "cat /sys/block/${disk##*/}/device/path*/connects")" 1
}

# unlike_adapters_are_paths HOST: though the abler one answers first
unlike_adapters_are_paths()
{
	local link

	first_cable_is_chelsio "$1"
	link=$(soft_link target)
	lose_packets target 0
	on target tc qdisc change dev "${link#* }" root netem delay 40ms
	disk=$(attach_spec "${ADDR[target]}+${ADDR2[target]}/data")
	on target tc qdisc change dev "${link#* }" root netem delay 0ms
	expect_chelsio_path_works
}

later_path_names_its_max_io()
{
	first_cable_is_chelsio target
	disk=$(attach_spec "${ADDR2[target]}/data")
	expect_eq "max_io" "$(volume_file "$disk" max_io)" $MiB
	on node rblk set data "add_path=${ADDR[target]}"
	await "$disk" path1/error ".*attach it with max_io=$CXGB4_MAX_IO"
	on node rblk detach data

	disk=$(attach_spec "${ADDR2[target]}/data,max_io=$CXGB4_MAX_IO")
	on node rblk set data "add_path=${ADDR[target]}"
	expect_chelsio_path_works
}

run_cases \
	failover_is_prompt \
	teardown_cuts_repayment_short \
	"lost_heartbeat_costs_no_path target" \
	"lost_heartbeat_costs_no_path node" \
	roce_gets_our_ack_timeouts \
	infiniband_keeps_its_ack_timeout \
	slow_subnet_manager_is_waited_for \
	"unlike_adapters_are_paths node" \
	"unlike_adapters_are_paths target" \
	later_path_names_its_max_io
