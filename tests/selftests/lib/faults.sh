# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Faults in the network, in hosts and in disks. `mend FAULT` undoes one, and so
# does the end of the case.

# soft_link HOST [CABLE]: prints "RDMA-DEVICE NETDEV" for the host's address on
# cable 0 or 1. Skips the case unless that is rxe or siw, since an adapter's
# traffic bypasses qdiscs and an adapter cannot be added back.
soft_link()
{
	# shellcheck disable=SC2153 # hosts.sh sets both
	local address=${ADDR[$1]} netdev device

	((MAY_BREAK_LINKS)) || skip "may not break the network"
	((${2:-0} == 0)) || address=${ADDR2[$1]}
	[[ $address ]] || skip "needs a second cable"
	netdev=$(on "$1" ip -oneline address show to "$address" | awk '{ print $2 }')
	device=$(on "$1" soft_device "$netdev") || skip "needs $SOFT_DRIVER"
	echo "$device $netdev"
}

# Runs on a host. soft_device NETDEV
soft_device()
{
	[[ $(rdma link show)$'\n' =~ link\ ([^/]+)/[^/]*\ netdev\ $1[[:space:]] &&
	   -d /sys/devices/virtual/infiniband/${BASH_REMATCH[1]} ]] && echo "${BASH_REMATCH[1]}"
}

need_roce()
{
	[[ $SOFT_DRIVER == rxe ]] || skip "needs RoCE"
}

# mend_by NAME FUNCTION HOST [ARGUMENT...]: one more thing for `mend NAME` to run
mend_by()
{
	local name=$1

	shift
	echo "${*@Q}" >>"$CASE_DIR/mend.$name"
	defer mend "$name"
}

# mend_with NAME HOST SCRIPT: likewise for a script to run there
mend_with()
{
	mend_by "$1" on_sh "$2" "$3"
}

# mend NAME: undo the faults of that name. One on cable 1 is named FAULT.1.
mend()
{
	local -a commands
	local command

	[[ -e $CASE_DIR/mend.$1 ]] || return 0
	mapfile -t commands < <(tac "$CASE_DIR/mend.$1")
	rm "$CASE_DIR/mend.$1"
	for command in "${commands[@]}"; do
		eval "$command" || return
	done
}

# cable_fault FAULT [CABLE]: prints its name for `mend`
cable_fault()
{
	((${2:-0} == 0)) && echo "$1" || echo "$1.$2"
}

# swallow NAME HOST CABLE PRIORITY FILTER: lose the matching packets, both ways
swallow()
{
	local link netdev

	link=$(soft_link "$2" "$3")
	netdev=${link#* }
	mend_with "$1" "$2" "tc -batch - <<<'filter del dev $netdev ingress pref $4
		filter del dev $netdev egress pref $4'"
	# Unlike "drop", "trap" does not tell the sender.
	on_sh "$2" "modprobe -a sch_ingress cls_matchall cls_u32 act_gact &&
		tc -batch - <<<'qdisc replace dev $netdev clsact
		filter add dev $netdev ingress pref $4 $5 action trap
		filter add dev $netdev egress pref $4 $5 action trap'"
}

# silence_cable HOST [CABLE]: drop every packet both ways, while the link stays up
silence_cable()
{
	swallow "$(cable_fault silence_cable "${2-}")" "$1" "${2:-0}" 1 matchall
}

# drop_roce HOST: like a firewall that lets ping through, but not RoCE over IPv4
drop_roce()
{
	local roce="match ip protocol 17 0xff match ip dport 4791 0xffff"

	need_roce
	swallow drop_roce "$1" 0 2 "protocol ip u32 $roce"
}

# lose_packets HOST PERCENT [RATE]: of those that it sends
lose_packets()
{
	local link

	link=$(soft_link "$1")
	mend_with lose_packets "$1" "tc qdisc del dev ${link#* } root"
	on_sh "$1" "modprobe sch_netem && tc qdisc add dev ${link#* } root netem loss $2% ${3:+rate $3}"
}

# link_down HOST [CABLE]: it loses its carrier. After "ip link set down", Linux
# 6.12's Soft-RoCE cannot connect again until its device is added anew.
link_down()
{
	soft_link "$@" >/dev/null
	need_power_switch
	mend_by "$(cable_fault link_down "${2-}")" host_carrier "$1" "${2:-0}" true
	host_carrier "$1" "${2:-0}" false
}

# remove_adapter HOST [CABLE]
remove_adapter()
{
	local link

	link=$(soft_link "$@")
	mend_with "$(cable_fault remove_adapter "${2-}")" "$1" \
		"rdma link add ${link% *} type $SOFT_DRIVER netdev ${link#* }"
	TIMEOUT=30 on "$1" rdma link delete "${link% *}"
}

renew_adapter()
{
	remove_adapter "$1" && mend remove_adapter
}

# For a case that runs NVMe, whose CQs stay in ib_core's pool until their device goes.
renew_adapters_later()
{
	soft_link node >/dev/null
	defer renew_adapter node
	defer renew_adapter target
}

need_power_switch()
{
	((MAY_CUT_POWER)) || skip "cannot stop a real machine"
}

# pause_host HOST [queue]: freeze it, clocks and all
pause_host()
{
	need_power_switch
	mend_by pause_host host_resume "$1"
	host_pause "$@"
}

# kill_host HOST: pull its plug, which ends its other faults too
kill_host()
{
	local file

	need_power_switch
	host_stop "$1"
	host_console "$1" >>"$CASE_DIR/$1.dmesg"
	for file in "$CASE_DIR"/{deferred,mend.*}; do
		[[ ! -e $file ]] || forget_host "$1" "$file"
	done
	defer boot_host "$1"
}

# boot_host HOST: unless it is running
boot_host()
{
	need_power_switch
	host_start "$1"
	on "$1" mkdir -p "$WORK"
}

# reboot_host HOST: sync and restart, but stop no export or volume
reboot_host()
{
	need_power_switch
	on "$1" sync
	kill_host "$1"
	boot_host "$1"
}

# suspend_disk NAME: hold all I/O to a dm_disk
suspend_disk()
{
	mend_with suspend_disk target "dmsetup resume selftest-$1"
	on target dmsetup suspend --nolockfs "selftest-$1"
}

# remove_all_adapters HOST
remove_all_adapters()
{
	remove_adapter "$1"
	[[ -z ${ADDR2[$1]} ]] || remove_adapter "$1" 1
	[[ $(count_paths "$1" '/sys/class/infiniband/*') == 0 ]] || skip "has other adapters"
}

# set_mtu HOST MTU
set_mtu()
{
	local link before

	link=$(soft_link "$1")
	before=$(read_file "$1" "/sys/class/net/${link#* }/mtu")
	((before > 4096)) || skip "needs jumbo frames"
	mend_with set_mtu "$1" "ip link set ${link#* } mtu $before"
	on "$1" ip link set "${link#* }" mtu "$2"
}
