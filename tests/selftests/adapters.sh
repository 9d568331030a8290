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

run_cases \
	"lost_heartbeat_costs_no_path target" \
	"lost_heartbeat_costs_no_path node" \
	roce_gets_our_ack_timeouts \
	infiniband_keeps_its_ack_timeout \
	slow_subnet_manager_is_waited_for
