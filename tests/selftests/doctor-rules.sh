#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The doctor's gathering and rules, on the made-up hosts of tests/doctor.

# shellcheck source=tests/selftests/lib/hostless.sh
. "$(dirname "$0")/lib/hostless.sh"
# shellcheck source=tests/doctor/hosts.sh
. "$TESTS/doctor/hosts.sh"

OUT=$BUILD/doctor
STEPS=(route adapter neighbour rdma listener handshake mtu admission)
# The sanitizers would exit with 1, as a finding does.
export ASAN_OPTIONS=exitcode=9 UBSAN_OPTIONS=exitcode=9

# with CARD CASE [ARGUMENT...]
with()
{
	mkdir "$CASE_DIR/host"
	cd "$CASE_DIR/host" || return
	bare_host
	[[ $1 == nothing ]] || "$1"
	"${@:2}"
}

# examine STATUS: expects that exit status. Sets lines, to one for each finding.
examine()
{
	local status=0 line

	lines=$("$OUT/rblk-examine" "$PWD" lines) || status=$?
	echo "$lines"
	expect_eq "the exit status" $status "$1"
	while read -r line; do
		[[ $line == "ok "* || $line != *"|  |"* ]] || fail "no cause, remedy or command: $line"
	done <<<"$lines"
}

# from_json FILTER
from_json()
{
	"$OUT/rblk-examine" "$PWD" json | jq -cr "$1"
}

# found STATUS CHECK [REGEX]: in the latest findings
found()
{
	local line

	while read -r line; do
		[[ $line != "$1 $2 "* || ! $line =~ ${3-} ]] || return 0
	done <<<"$lines"
	fail "there is no '$1 $2' that matches '${3-}'"
}

# not_found REGEX
not_found()
{
	[[ ! $lines =~ $1 ]] || fail "there is '${BASH_REMATCH[0]}'"
}

# is_judged [STATUS:CHECK...]: these are all that is not ok
is_judged()
{
	local status check others=()

	examine 0
	while read -r status check _; do
		[[ $status == ok ]] || others+=("$status:$check")
	done <<<"$lines"
	expect_eq "what is not ok" "${others[*]}" "$*"
	found ok link
	found ok retransmissions
}

no_device()
{
	examine 1
	found error device "rdma link add"
	card mlx4_core 0x15b3 0x1003 8.0 8
	examine 1
	found error device "modprobe mlx4_ib"
	rm -r sys/class
	examine 0
	found unknown device
}

module_files()
{
	rmdir sys/module/{rblk,rdma_cm}
	installed rblk_fabric "$RELEASE SMP"
	installed rblk_target "6.1.0 SMP"
	examine 1
	found error module "rblk: it is not installed.*$RELEASE.*make clean install"
	found error module "rdma_cm: it is not installed.*depmod"
	found ok module "rblk_fabric: installed"
	found error module "rblk_target: .*another kernel.*6\.1\.0"

	installed rblk "$RELEASE SMP"
	installed rblk_target "6.1.0 SMP modversions"
	put lib/modules/$RELEASE modules.builtin=kernel/drivers/infiniband/core/rdma_cm.ko
	put canned "log=<4>[ 3.1] rblk_fabric: disagrees about version of symbol rdma_connect"
	examine 0
	found warning module "rblk_fabric: .*refused.*symbol rdma_connect"
	found ok module "rblk: installed"
	rm canned/log
	examine 0
	found unknown module "rblk: .*log"
}

module_policies()
{
	installed rblk "$RELEASE SMP"
	installed rblk_target "$RELEASE SMP" signed
	put sys/kernel/security "lockdown=none [integrity] confidentiality"
	examine 1
	found error module "rblk: it is not signed.*sign-file .*/rblk.ko"
	found unknown module "rblk_target: .*trusts the key"

	put sys/kernel/security "lockdown=[none] integrity confidentiality"
	installed rblk_fabric "$RELEASE SMP"
	put etc/modprobe.d "site.conf=install rblk_fabric /bin/false"
	put proc "cmdline=ro module_blacklist=floppy,rblk_target quiet"
	examine 1
	found error module "rblk_fabric: modprobe is told"
	found error module "rblk_target: .*module_blacklist"
	found ok module "rblk: installed"

	put proc/sys/kernel modules_disabled=1
	examine 1
	found error module "rblk: .*modules_disabled"
	found ok module "rdma_cm: loaded"
}

no_cable()
{
	put "$PORT" "state=1: DOWN" "phys_state=2: Polling"
	examine 1
	found error link "no cable.*ibstat mlx4_0 1"
	not_found subnet_manager
	put "$PORT" "phys_state=3: Disabled"
	examine 1
	found error link "disabled.*ibportstate"
}

spare_port()
{
	put "$ADAPTER/ports/2" link_layer=InfiniBand "state=1: DOWN" "phys_state=2: Polling"
	examine 0
	found warning link mlx4_0/2
}

no_subnet_manager()
{
	put "$PORT" "state=2: INIT" sm_lid=0x0
	examine 1
	found ok link
	found error subnet_manager "INIT.*opensm"
}

its_own_tools()
{
	local infiniband_tools='OpenSM|opensm|sminfo|ibstat|ibportstate|ibqueryerrors|InfiniBand'

	examine 0
	found ok link "the Omni-Path link is up, for 100 Gb/s"
	rm "$PORT"/{sm_lid,counters/link_downed}
	put "$ETH" address=0
	examine 1
	found unknown subnet_manager opainfo
	found unknown link_errors "opainfo -o stats"
	found error address "no IPoIB address"
	not_found "$infiniband_tools"
	put "$PORT" "state=2: INIT" sm_lid=0x0
	examine 1
	found error subnet_manager "INIT.*systemctl enable --now opafm"
	not_found "$infiniband_tools"
	put "$PORT" "state=1: DOWN" "phys_state=9: <unknown>"
	examine 1
	found error link "no cable.*opainfo"
	not_found "$infiniband_tools"
	put "$PORT" "phys_state=3: Disabled"
	examine 1
	found error link "disabled.*opaportconfig"
}

no_ipoib()
{
	put "$ETH" address=0
	examine 1
	found error address "no IPoIB address.*ip address add ADDRESS/PREFIX dev ib0"
	put "$ETH" master=3
	put $NET/bond0 index=3 mtu=2044 address=1
	examine 0
	found ok address
	rm -r "$ETH" $CARD/net
	examine 1
	found error address "no IPoIB interface.*modprobe ib_ipoib"
}

infiniband_mtu()
{
	put canned/active_mtu mlx4_0=1024
	examine 0
	found warning mtu 1024
	rm canned/active_mtu/mlx4_0
	examine 0
	found unknown mtu ib_uverbs
}

ethernet_down()
{
	put "$PORT" "state=1: DOWN" "phys_state=3: Disabled"
	examine 1
	found error link "no cable.*ethtool eth0"
	put "$ETH" down=
	examine 1
	found error link "ip link set eth0 up"
}

v1_across_a_router()
{
	volume "" 2
	examine 0
	found warning roce_version "a ConnectX-3 has no v2"
	volume "" 2 gateway=
	examine 1
	found error roce_route "192.0.2.1 is behind a router"
	put $CARD device=0x1007
	examine 1
	found warning roce_version "Pro can do v2"
}

v1_by_default()
{
	roce_defaults "IB/RoCE v1" 0
	volume "" 2 gateway=
	examine 0
	found warning roce_version "echo 'RoCE v2' >/sys/kernel/config/rdma_cm/mlx4_0/ports/1/"
	not_found roce_route
}

path_mtu()
{
	put "$ETH" mtu=4192
	examine 0
	found ok mtu '"path_mtu":4096'
	put "$ETH" mtu=4191
	examine 0
	found warning mtu '"path_mtu":2048'
	put "$ETH" mtu=351
	examine 1
	found error mtu '"path_mtu":0'
	put "$ETH" mtu=1500
	vlan ""
	put $NET/eth0.5 mtu=1500
	examine 0
	found warning mtu 'eth0 mtu 4200; ip link set eth0.5 mtu 4200.*"path_mtu":1024'
	put canned/active_mtu mlx5_0=512
	examine 0
	found warning mtu "the port is at 512"
}

lossy()
{
	put "$ETH" pause=
	examine 0
	found warning flow_control "neither.*ethtool -A eth0 rx on tx on"
	not_found headroom
	put "$ETH" pause=rx
	examine 0
	found warning flow_control "one way"
	put "$ETH" "pause=rx tx autoneg"
	examine 0
	found unknown flow_control negotiate
	put "$ETH" pause=
	rm "$ETH/pfc"
	examine 0
	found unknown flow_control "whether PFC"
}

priority_by_dscp()
{
	put "$ETH" pause= pfc=0x08 "dscp=0:0 24:3 26:3 26:1 40:5"
	volume "" 2
	examine 1
	found error priority 'priority 3, but volume data.* on priority 0.*NAME,tos=104'
	volume 106 2
	examine 0
	found ok priority '"tos":106,"priority":3'
	attempt tos=160 exports=1
	examine 1
	found error priority 'traffic to 192.0.2.1 .*"priority":5'
	attempt tos=8 exports=1
	examine 0
	found unknown priority "DSCP 2, .*map omits"

	# RoCE v1 has no DSCP.
	roce_defaults "IB/RoCE v1" 0
	examine 1
	found error priority "volume data.*VLAN tag"
}

priority_by_default()
{
	put "$ETH" pause= pfc=0x08 "dscp=0:0 26:3"
	examine 0
	found warning priority "without tos= on eth0 runs on priority 0"
	roce_defaults "RoCE v2" 104
	volume "" 2
	examine 0
	found ok priority '"tos":104,"priority":3'

	rm -r sys/kernel/config/rdma_cm
	examine 0
	found warning priority "probably runs on priority 0"
	volume 104 2
	examine 0
	found unknown priority "probably runs on priority 3"
	volume "" 2
	put "$ETH" pfc=0x01
	put sys/kernel/config/rblk/exports/scratch device=/dev/sda
	examine 0
	found unknown priority "probably runs on priority 0.*mkdir"
	found unknown priority "exports' traffic"
}

priority_by_vlan()
{
	# An mlx4 ignores the DSCP map.
	put "$ETH" pause= pfc=0x08 dscp=26:3
	volume 104 2
	examine 1
	found error priority "priority 0.*eth0 adds none.*type vlan id ID egress-qos-map 2:3"
	vlan "0:3 4:1 6:5 4096:3"
	volume 104 3
	examine 1
	found error priority "priority 0.*ip link set eth0.5 type vlan egress-qos-map 2:3"
	volume 16 3
	examine 1
	found error priority '"priority":5'
	volume 24 3
	examine 1
	found error priority '"priority":1'
	volume 96 3
	examine 0
	found ok priority '"priority":3'
	put "$ETH" mqprio=0:4
	examine 1
	found error priority "mqprio.*prio-pfc 4:on"
}

priority_without_a_map()
{
	put "$ETH" pause= pfc=0x18
	volume 104 2
	examine 1
	found error priority "priority 3, 4, but .*dcb app replace dev eth0 dscp-prio 26:3"
}

priority_by_tos()
{
	local tos

	put "$ETH" pause= pfc=0x04 classes=2:1
	volume 8 2
	is_judged unknown:headroom
	put "$ETH" mqprio=2:1
	examine 0
	found ok priority '"tos":8,"priority":2'
	for tos in 0:0 16:6 24:4; do
		volume "${tos%:*}" 2
		examine 1
		found error priority "on priority ${tos#*:} .*\| rblk attach [^;]*/NAME,tos=8 \|"
	done
	put "$ETH" pfc=0x18 "classes=3:1 4:1"
	volume 8 2
	examine 1
	found error priority "\| rblk attach [^;]*/NAME,tos=24 \|"

	# No ToS leads to an odd priority.
	put "$ETH" pfc=0x08 classes=3:1
	volume 104 2
	examine 1
	found error priority "on priority 2 .*prio-pfc 2:on.*NAME,tos=8"

	# With one traffic class, or a gap in their numbers, the adapter adds no tag.
	put "$ETH" pfc=0x04 classes=2:2
	examine 1
	found error priority "on priority 0 .*dcb ets set dev eth0 .*2:1.*NAME,tos=8"
	put "$ETH" classes=
	examine 1
	found error priority "on priority 0 .*one traffic class"
	put "$ETH" pfc=0x01
	examine 0
	found ok priority '"priority":0'
}

# Older kernels take the socket priority, whatever the maps say.
priority_by_kernel()
{
	put "$ETH" pause= pfc=0x04 classes=2:1 mqprio=2:1
	vlan 2:2
	volume 8 3
	examine 0
	found ok priority '"priority":2'
	vlan ""
	put "$ETH" pfc=0x06
	examine 0
	found warning priority "probably runs on priority 0.*egress-qos-map 2:2"
	put "$ETH" pfc=0x08
	examine 1
	found error priority "egress-qos-map 2:3"
	vlan 2:3
	examine 0
	found unknown priority "probably runs on priority 3.*older.*priority 2"

	put "$ETH" "dscp=26:3 2:2" pfc=0x0c
	volume 8 2
	examine 0
	found ok priority '"priority":2'
	put "$ETH" pfc=0x08
	volume 104 2
	examine 0
	found unknown priority "probably runs on priority 3.*older"
	volume 104 3
	examine 1
	found error priority "on priority 0 .*DSCP 26.*egress-qos-map 3:3"
}

priority_unknown()
{
	put "$ETH" pause= pfc=0x08 dscp=0:0
	volume "" 2
	examine 0
	found unknown priority "cannot tell.*dcb app show dev eth0"
	not_found "(ok|warning) priority"
}

# Older kernels give Soft-RoCE the PCI function of its interface.
priority_in_software()
{
	put "$ADAPTER" parent=eth0
	priority_unknown
}

headroom()
{
	put "$ETH" pause= pfc=0x08 delay=100 buffer=55886
	examine 0
	# 25216 + 12626 on the cable + two frames of 9022
	found ok headroom '2\.02 us.*"reaction_quanta":394,"reaction_bytes":25216,.*_bytes":55886'
	put "$ETH" buffer=55885
	examine 0
	found warning headroom "priority 3 has 55885.*dcb buffer set"
	put sys/class/net/eth0 speed=25000
	rm "$ETH"/{buffer,delay}
	examine 0
	found unknown headroom 'assumed 100 m.*"reaction_bytes":5120'
	put sys/class/net/eth0 speed=56000
	examine 0
	found unknown headroom "a bound for this link's speed"
}

# rising CHECK:COUNTER...: each goes from 7 to 12, beside some that mean no trouble
rising()
{
	local item folder

	for item in "$@" :rx_packets :rx_write_requests :rx_prio3_pause_duration; do
		for folder in "$PORT"/{hw_counters,counters} "$ETH/statistics"; do
			[[ -e $folder/${item#*:} ]] || continue
			put "$folder" "${item#*:}=7"
			echo "$folder/${item#*:} 12" >>canned/later
		done
	done
	examine 0
	for item; do
		found warning "${item%:*}" "s: ${item#*:} \+5 \|.*\"rise\":5"
	done
}

# adds_up CHECK RISE COUNTER...: every counter of the host rises by 1, and CHECK names just these
adds_up()
{
	local file named

	rm -f canned/later
	for file in {"$ADAPTER","$PORT"}/hw_counters/* "$PORT"/counters/* "$ETH"/statistics/*; do
		echo 7 >"$file"
		echo "$file 8" >>canned/later
	done
	examine 0
	found warning "$1" "\"rise\":$2}"
	named=$(sed -n "s/^warning $1 [^|]* s: \([^|]*\) +1 |.*/\1/p" <<<"$lines")
	expect_eq "what is named" "$(sort <<<"${named// +1, /$'\n'}")" \
		"$(printf '%s\n' "${@:3}" | sort)"
}

# A frame that a total and a part both count is counted once.
mlx5_counters()
{
	rm "$ETH/statistics/rx_prio3_pause"
	adds_up pauses 2 {rx,tx}_{pause_ctrl_phy,global_pause}
	rm "$ETH"/statistics/{?x_global_pause,tx_pause_ctrl_phy}
	put "$ETH/statistics" rx_prio3_pause=
	adds_up pauses 1 rx_pause_ctrl_phy rx_prio3_pause
	adds_up drops 1 rx_discards_phy rx_prio3_{discards,buf_discard}
}

# Its adapter has counters of the same names as its port.
mlx4_counters()
{
	adds_up retransmissions 2 rq_num_oos sq_num_to
	rm -r "$PORT/hw_counters"
	adds_up retransmissions 2 rq_num_oos sq_num_to
}

e810_counters()
{
	adds_up pauses 4 link_xoff_{rx,tx}.nic {rx,tx}_priority_2_xoff.nic
	adds_up drops 2 rx_dropped.nic ip4InDiscards
	adds_up link_errors 4 {rx_crc_errors,illegal_bytes,mac_local_faults,mac_remote_faults}.nic
}

x722_counters()
{
	adds_up drops 2 port.rx_discards ip4InDiscards
	adds_up link_errors 3 rx_crc_errors port.{illegal_bytes,mac_local_faults}
	mv "$ETH"/statistics/port.rx_{discards,dropped}
	adds_up drops 2 port.rx_dropped ip4InDiscards
}

bnxt_counters()
{
	adds_up retransmissions 6 to_retransmits seq_err_naks_rcvd max_retry_exceeded missing_resp \
		dup_req oos_drop_count
	adds_up pauses 4 {rx,tx}_{pause_frames,pfc_frames,pfc_ena_frames_pri3}
	adds_up ecn 3 {rx,tx}_cnp_pkts rx_ecn_marked_pkts
	adds_up drops 2 rx_roce_discards rx_stat_discard rx_discard_packets_cos4
	adds_up link_errors 3 rx_fcs_err_frames rx_pcs_symbol_err link_down_events
}

cxgb4_counters()
{
	adds_up retransmissions 2 ip{4,6}RetransSegs
	adds_up drops 2 rx_bg0_frames_{dropped,trunc}
	adds_up link_errors 2 rx_{fcs,symbol}_errors
}

infiniband_counters()
{
	adds_up credit_waits 1 port_xmit_wait
	adds_up drops 2 port_xmit_discards excessive_buffer_overrun_errors
	adds_up link_errors 3 symbol_error link_downed local_link_integrity_errors
}

omni_path_counters()
{
	adds_up retransmissions 3 RcResend RcSeqNak RcDupRew
	rm "$PORT/counters/port_xmit_wait"
	adds_up credit_waits 1 TxWait
}

useless_counters()
{
	put "$PORT/counters" symbol_error=65535 "port_xmit_discards=N/A (no PMA)" \
		port_xmit_wait=4294967295 {local_link_integrity,excessive_buffer_overrun}_errors=15
	put canned "later=$PORT/hw_counters/rq_num_oos 0"
	examine 0
	found unknown link_errors symbol_error
	found unknown link_errors local_link_integrity_errors
	found unknown drops port_xmit_discards
	found unknown drops excessive_buffer_overrun_errors
	found unknown credit_waits port_xmit_wait
	found unknown retransmissions rq_num_oos
}

slow_slot()
{
	pcie $CARD current 8.0 8
	examine 0
	found warning pcie "x8 carries 63 Gb/s, and the port 100.*can do 8 GT/s x16"
	pcie $CARD max 8.0 8
	examine 0
	found warning pcie "the card itself"
	pcie $BRIDGE current 5.0 4
	examine 0
	found warning pcie 'lspci -vv -s 0000:00:02.0.*"pcie_mbps":16000'
	put $BRIDGE current_link_speed=Unknown
	examine 0
	found unknown pcie
}

qdr_fits_pcie_2()
{
	put "$PORT" "rate=40 Gb/sec (4X QDR)"
	pcie $CARD current 5.0 8
	examine 0
	found ok pcie '"pcie_mbps":32000,"port_mbps":32000'
}

numa()
{
	local sata=pci0000:80/0000:80:1f.2 subsystem=virtual/nvme-subsystem/nvme-subsys0

	put sys/devices/system/node online=0-1
	put sys/kernel/config/rblk/exports/scratch device=/dev/md0
	put sys/kernel/config/rblk/exports/memory device=/dev/ram0
	block_device ram0 virtual/block/ram0
	block_device md0 virtual/block/md0 sda1 nvme0n1
	block_device sda1 $sata/host0/block/sda/sda1
	block_device nvme0n1 $subsystem/nvme0n1
	ln -s .. sys/devices/$subsystem/nvme0n1/device
	put sys/class/block/sda1 partition=1
	put sys/devices/$sata numa_node=1
	put sys/devices/$subsystem/nvme0 numa_node=0
	examine 0
	found warning numa "scratch: sda1 is on node 1, but mlx5_0/1 is on node 0"
	found unknown numa memory

	put sys/devices/$sata numa_node=0
	examine 0
	found ok numa scratch
	put $CARD numa_node=-1
	examine 0
	found unknown numa scratch
	put sys/devices/system/node online=0
	examine 0
	found ok numa memory
}

# stops_at STEP STATUS [REGEX]: each step before it has passed, and none after is mentioned
stops_at()
{
	local step status check wanted='' got=''

	examine 1
	for step in "${STEPS[@]}"; do
		[[ $step != "$1" ]] || break
		wanted+="ok step.$step "
	done
	while read -r status check _; do
		[[ $check != step.* ]] || got+="$status $check "
	done <<<"$lines"
	expect_eq "the steps" "$got" "$wanted$2 step.$1 "
	found "$2" "step.$1" "${3-}"
}

reaches_the_target()
{
	attempt exports=2 "address=[2001:db8::1]:7340@[2001:db8::2]" tos=104
	route 2001:db8::1@2001:db8::2 2
	put "$ETH" pfc=0x08 dscp=26:3
	examine 0
	found ok step.admission '"exports":2'
	found ok priority "traffic to 2001:db8::1"
	expect_eq "the summary" "$(from_json '[.schema_version, .status, .target]')" \
		'[1,"ok",{"address":"[2001:db8::1]:7340@[2001:db8::2]","failed_step":null}]'
}

# The sentence is shown, and decides nothing.
names_the_step()
{
	local step errno name code

	route 192.0.2.1 2
	while read -r step errno name; do
		code=$(awk -v name="RBLK_REASON_$name" '$1 == name { print $3 + 0 }' \
			"$TESTS/../include/uapi/rblk_admin.h")
		expect_match "the code $name" "$code" '^[0-9]+$'
		attempt "$errno=" "code=$code" "reason=in other words"
		stops_at "$step" error "in other words"
	done <<-END
		route ENETUNREACH OTHER
		adapter ENODEV OTHER
		neighbour EHOSTUNREACH OTHER
		neighbour ENETUNREACH NO_FABRIC_PATH
		rdma ETIMEDOUT RDMA_UNANSWERED
		listener ECONNREFUSED OTHER
		listener EPROTO NOT_A_TARGET
		handshake EPROTO OTHER
		handshake EPROTONOSUPPORT OTHER
		handshake ENOBUFS OTHER
		handshake ETIMEDOUT HANDSHAKE_SILENT
		mtu ETIMEDOUT MTU
		mtu ECONNRESET MTU
		admission EPROTO BAD_LISTING
		admission EKEYREJECTED IMPOSTOR
	END
	attempt ENOBUFS= code=0 "reason=no room"
	stops_at handshake error "memory_mib"
	attempt exports=0
	stops_at admission error "no export allows"
	attempt exports=0 key=
	stops_at admission error "takes this key"
	attempt exports=0 key= keyless=1
	stops_at admission error "have no key.*--key none"
	attempt exports=0 no_cluster_key=
	stops_at admission error "no cluster key.*scp -p"
	expect_eq "the summary" "$(from_json '[.status, .target.failed_step]')" \
		'["error","step.admission"]'
}

# unanswered REGEX [FILE=TEXT...]: the cause suits the card and the route
unanswered()
{
	route 192.0.2.1 2 "${@:2}"
	attempt ETIMEDOUT= code=2 "reason=does not answer RDMA connection requests"
	stops_at rdma error "$1"
}

# A node that gets no answer from the mapper tries the port as it was given.
port_mapper()
{
	unanswered "TCP.*iwpmd.*3935"
	attempt ECONNREFUSED= "reason=no rblk target is listening"
	stops_at listener error "exports nothing.*iwpmd.*3935"
	put "$ADAPTER" "node_desc=Software iWARP stack"
	stops_at listener error "exports nothing"
	unanswered TCP
	not_found iwpmd
}

steps_from_local_facts()
{
	attempt not_root=
	stops_at route error
	route 192.0.2.1 1
	stops_at adapter error "leaves by lo"
	route 192.0.2.1 2 local=
	stops_at neighbour unknown "only root"
	attempt no_module=
	stops_at neighbour unknown "modprobe rblk"
	attempt ENOKEY= "reason=no usable logon key"
	stops_at neighbour unknown "no usable logon key"
	# Without the control device, an errno may stand for several steps.
	attempt EPROTO= code=65535 "reason=Protocol error"
	stops_at neighbour unknown "Protocol error"
	attempt EHOSTUNREACH= "reason=nothing answers at"
	put "$PORT" "state=1: DOWN"
	stops_at adapter error "mlx5_0/1, which is down"
}

ports_in_one_subnet()
{
	local conf=proc/sys/net/ipv4/conf

	put "$ETH" ip=192.0.2.2
	put $NET/eth1 index=3 mtu=9000 address=1 ip=192.0.3.12
	put $conf/all arp_ignore=0 rp_filter=0
	examine 0
	not_found " subnet "

	put $NET/eth1 ip=192.0.2.12
	unanswered "192.0.2.2 on eth0, 192.0.2.12 on eth1.*192.0.2.1:7340@SOURCE.*arp_ignore=1"
	not_found firewall
	found warning subnet "mlx5_0/1: .*arp_ignore=1"
	put $conf/all arp_ignore=1
	put $conf/eth1 rp_filter=1
	examine 1
	found warning subnet "rp_filter=2"
	put $conf/all rp_filter=2
	stops_at rdma error @SOURCE
	found ok subnet
	not_found sysctl

	# With all of that in order, the cause lies elsewhere.
	route 192.0.2.1@192.0.2.2 2
	put canned/attempt address=192.0.2.1:7340@192.0.2.2
	stops_at rdma error firewall

	rm -r canned/attempt
	volume 0 2
	put sys/class/rblk/volume0/path0 state=down "error=nothing answers"
	examine 0
	found warning path "data: .*192.0.2.1:7340 is down.*@SOURCE"
	put $NET/eth1 down=
	examine 0
	found warning path "nothing answers"
}

ailing_storage()
{
	local export=sys/kernel/config/rblk/exports/data volume=sys/class/rblk/volume0

	put sys/module/rblk_target/parameters state_dir=/var/lib/rblk
	put $export device=/dev/sdz health=clean
	volume 0 2
	put $volume state=live health=clean path0/state=up
	examine 0
	not_found " (state_dir|export|volume|path) [^ ]+: "

	put canned volatile=/var/lib/rblk
	put $export health=gone
	put $volume state=offline health=gone
	examine 1
	found warning state_dir "/var/lib/rblk: it is in memory"
	found error export "data: its disk is gone"
	found error volume "data: the target's disk is gone"
	put $volume state=failed "error=it was evicted" path0/state=down
	examine 1
	found error volume "has failed . it was evicted .*rblk detach data"
	not_found "warning path"
}

nothing_readable()
{
	rm -r "$PORT"/{gid_attrs,hw_counters} $CARD/current_link_width proc
	put canned no_netlink=
	examine 0
	expect_eq "what is ok" "$(from_json '[.status, (.findings[] | select(.status == "ok").check)]')" \
		'["unknown","device","link"]'
	found unknown address "not permitted"
	rm "$PORT/state"
	attempt not_root=
	stops_at route unknown
	found unknown link
}

odd_names()
{
	local name=$'a\e[2J"\xff;\'$(b)' text

	mv "$ETH" "$NET/$name"
	put "$ADAPTER" "parent=$name"
	put "$PORT/gid_attrs/ndevs" "0=$name"
	put "$NET/$name" mtu=1500
	examine 0
	# shellcheck disable=SC2016 # nothing may expand it
	expect_eq "the command" "$(from_json '.findings[] | select(.check == "mtu").commands[]')" \
		"ip link set 'a?[2J\"?;'\\''"'$(b)'"' mtu 4200"
	text=$("$OUT/rblk-examine" "$PWD" text)
	expect_match "the text" "$text" "warning +mtu +rxe0/1: .*cause: .*to do: .*mtu 4200.*1 warning,"
	expect_eq "odd bytes" "$(LC_ALL=C tr -d ' -~\n' <<<"$text" | wc -c)" 0
}

MAKEFLAGS='' make -s -C "$TESTS/doctor" O="$OUT" || bail_out "tests/doctor did not build"

run_cases \
	"with "{cx4,cx5,cx6,infiniband,omni_path,cxgb4}" is_judged" \
	"with "{e810,bnxt}" is_judged unknown:headroom" \
	"with x722 is_judged unknown:pcie" \
	"with cx3 is_judged warning:roce_version unknown:headroom unknown:ecn" \
	"with cx3_pro is_judged unknown:roce_version unknown:headroom unknown:ecn" \
	"with rxe is_judged $(echo unknown:{flow_control,pauses,ecn,drops,link_errors})" \
	"with nothing no_device" \
	"with rxe "{module_files,module_policies,odd_names} \
	"with infiniband "{no_cable,spare_port,no_subnet_manager,no_ipoib,infiniband_mtu} \
	"with infiniband "{useless_counters,qdr_fits_pcie_2} \
	"with omni_path its_own_tools" \
	"with cx3 v1_across_a_router" \
	"with cx3_pro "{v1_by_default,priority_by_vlan} \
	"with cx5 "{ethernet_down,path_mtu,lossy,headroom,slow_slot,numa,nothing_readable} \
	"with cx5 priority_"{by_dscp,by_default,without_a_map,in_software} \
	"with e810 priority_by_"{tos,kernel} \
	"with bnxt priority_unknown" \
	"with cx5 rising pauses:rx_prio3_pause ecn:np_cnp_sent retransmissions:packet_seq_err" \
	"with cx6 rising drops:rx_discards_phy link_errors:rx_crc_errors_phy" \
	"with cx3 rising pauses:rx_pause_prio_3 retransmissions:sq_num_to drops:rx_over_errors" \
	"with infiniband rising link_errors:symbol_error drops:port_xmit_discards" \
	"with x722 rising retransmissions:tcpRetransSegs" \
	"with rxe rising retransmissions:completer_retry_err" \
	"with cx5 mlx5_counters" \
	"with cx3 mlx4_counters" \
	"with e810 e810_counters" \
	"with x722 x722_counters" \
	"with bnxt bnxt_counters" \
	"with cxgb4 cxgb4_counters" \
	"with infiniband infiniband_counters" \
	"with omni_path omni_path_counters" \
	"with cx5 "{reaches_the_target,names_the_step,steps_from_local_facts} \
	"with cx5 "{ports_in_one_subnet,ailing_storage} \
	"with cx5 unanswered UDP.port.4791" \
	"with cx3 unanswered "{has.only.v2,"cannot.cross gateway="} \
	"with cxgb4 port_mapper"
