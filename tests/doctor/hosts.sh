# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Made-up hosts for rblk-examine, built in the current folder. Beside sys, proc
# and lib, the folder "canned" holds what the kernel would answer:
#
#   interfaces/NAME/	index, mtu, down, address (0: only link-local), lower, master;
#			ip (in a /24 or /64; by default a subnet of its own);
#			vlan, mqprio, classes and dscp, each of FROM:TO pairs; pause
#			(rx tx autoneg); pfc (a bitmap), delay, buffer;
#			statistics/NAME, name_width (to which spaces pad each NAME)
#   routes/TO@FROM/	index, gateway, local
#   attempt/		address, tos, key, not_root, no_module, a name from errnos[],
#			code, reason, exports, keyless, no_cluster_key
#   volatile		a path that is on tmpfs
#   active_mtu/ADAPTER	from libibverbs
#   log			the kernel's
#   later		lines of "FILE VALUE", written between the two samples
#   no_netlink		every request fails

RELEASE=6.12.0-made-up
BRIDGE=sys/devices/pci0000:00/0000:00:02.0
CARD=$BRIDGE/0000:03:00.0
NET=canned/interfaces

# put FOLDER FILE=TEXT...
put()
{
	local item

	[[ -d $1 ]] || mkdir -p "$1"
	for item in "${@:2}"; do
		echo "${item#*=}" >"$1/${item%%=*}"
	done
}

# A host with its modules loaded and no adapter
bare_host()
{
	mkdir -p sys/class/net sys/module/{rdma_cm,rblk_fabric,rblk,rblk_target}
	put proc/sys/kernel osrelease=$RELEASE modules_disabled=0
	put canned log=
	put $NET/lo index=1 mtu=65536
}

# pcie FOLDER current|max GT/S LANES
pcie()
{
	put "$1" "$2_link_speed=$3 GT/s PCIe" "$2_link_width=$4"
}

# card DRIVER VENDOR DEVICE GT/S LANES: in a slot that suits it
card()
{
	put $CARD "vendor=$2" "device=$3" numa_node=0
	pcie $CARD max "$4" "$5"
	pcie $CARD current "$4" "$5"
	pcie $BRIDGE current "$4" "$5"
	mkdir -p "sys/bus/pci/drivers/$1/0000:03:00.0"
	ln -s "$PWD/sys/bus/pci/drivers/$1" $CARD/driver
}

# adapter NAME NODE_TYPE LINK_LAYER COUNTER...: sets ADAPTER and PORT
adapter()
{
	local counters=("${@:4}")

	ADAPTER=sys/class/infiniband/$1
	PORT=$ADAPTER/ports/1
	put "$PORT/hw_counters" lifespan=10 "${counters[@]/%/=7}"
	put "$ADAPTER" "node_type=$2"
	put "$PORT" "link_layer=$3" "state=4: ACTIVE" "phys_state=5: LinkUp" sm_lid=0x0
	put canned/active_mtu "$1=4096"
	[[ ! -d $CARD ]] || ln -s "$PWD/$CARD" "$ADAPTER/device"
}

# interface NAME MB/S STATISTIC...: the port's own, with the index 2. Sets ETH.
interface()
{
	local statistics=("${@:3}")

	ETH=$NET/$1
	put "$ETH/statistics" rx_packets=1 "${statistics[@]/%/=7}"
	put "$ETH" index=2 mtu=9000 address=1
	put "sys/class/net/$1" "speed=$2"
	[[ ! -d $CARD ]] || put "$CARD/net/$1" dev_port=0
}

# gids TYPE...: and then an unused one, which cannot be read
gids()
{
	local index=0 type

	mkdir -p "$PORT"/gid_attrs/{types,ndevs}/$#
	for type; do
		put "$PORT/gid_attrs" "types/$index=$type" "ndevs/$index=${ETH##*/}"
		index=$((index + 1))
	done
}

# roce_defaults MODE TOS: as while rdma_cm's folder is there
roce_defaults()
{
	put "sys/kernel/config/rdma_cm/${ADAPTER##*/}/ports/1" "default_roce_mode=$1" \
		"default_roce_tos=$2"
}

# mlx4 DEVICE GID_TYPE...: 40 Gb/s Ethernet, with global pause
mlx4()
{
	card mlx4_core 0x15b3 "$1" 8.0 8
	adapter mlx4_0 "1: CA" Ethernet rq_num_oos sq_num_to
	put "$ADAPTER/hw_counters" rq_num_oos=7 sq_num_to=7
	interface eth0 40000 rx_pause tx_pause rx_pause_prio_3 rx_over_errors rx_crc_errors
	put "$ETH" "pause=rx tx" pfc=0
	gids "${@:2}"
}

# mlx5 DEVICE GT/S MB/S: Ethernet, with global pause
mlx5()
{
	card mlx5_core 0x15b3 "$1" "$2" 16
	adapter mlx5_0 "1: CA" Ethernet packet_seq_err np_cnp_sent rx_write_requests
	interface eth0 "$3" rx_prio3_pause{,_duration} {rx,tx}_{pause_ctrl_phy,global_pause} \
		rx_discards_phy rx_prio3_{discards,buf_discard} rx_crc_errors_phy
	put "$ETH" "pause=rx tx" pfc=0 delay=7 buffer=130944
	gids "IB/RoCE v1" "RoCE v2"
	roce_defaults "RoCE v2" 0
}

cx3() { mlx4 0x1003 "IB/RoCE v1"; }
cx3_pro() { mlx4 0x1007 "IB/RoCE v1" "RoCE v2"; }
cx4() { mlx5 0x1013 8.0 100000; }
cx5() { mlx5 0x1017 8.0 100000; }
cx6() { mlx5 0x101b 16.0 200000; }

# An Intel E810 in its RoCE mode, with global pause
e810()
{
	card ice 0x8086 0x1592 16.0 16
	adapter irdma0 "1: CA" Ethernet tcpRetransSegs ip4InDiscards cnpSent RxECNMrkd
	interface eth0 100000 link_{xon,xoff}_{rx,tx}.nic {rx,tx}_priority_2_{xon,xoff}.nic \
		{rx_dropped,rx_crc_errors,illegal_bytes,mac_local_faults,mac_remote_faults}.nic
	put "$ETH" "pause=rx tx" pfc=0
	gids "RoCE v2"
	roce_defaults "RoCE v2" 0
}

# A Broadcom BCM57508, with global pause
bnxt()
{
	card bnxt_en 0x14e4 0x1750 16.0 16
	adapter bnxt_re0 "1: CA" Ethernet to_retransmits seq_err_naks_rcvd max_retry_exceeded \
		missing_resp dup_req oos_drop_count rx_roce_discards {rx,tx}_cnp_pkts \
		rx_ecn_marked_pkts
	interface eth0 100000 {rx,tx}_{pause_frames,pfc_frames,pfc_ena_frames_pri3} \
		rx_stat_discard rx_discard_{bytes,packets}_cos4 rx_fcs_err_frames \
		rx_pcs_symbol_err link_down_events
	put "$ETH" "pause=rx tx" pfc=0
	gids "IB/RoCE v1" "RoCE v2"
	roce_defaults "RoCE v2" 0
}

# A ConnectX-3 on FDR InfiniBand
infiniband()
{
	card mlx4_core 0x15b3 0x1003 8.0 8
	adapter mlx4_0 "1: CA" InfiniBand rq_num_oos
	interface ib0 56000
	put "$PORT" sm_lid=0x1a "rate=56 Gb/sec (4X FDR)"
	put "$PORT/counters" symbol_error=3 link_downed=1 port_xmit_discards=0 port_xmit_wait=9 \
		local_link_integrity_errors=0 excessive_buffer_overrun_errors=0
}

# Linux calls its link InfiniBand, and leaves its port_xmit_wait at 0.
omni_path()
{
	card hfi1 0x8086 0x24f0 8.0 16
	adapter hfi1_0 "1: CA" InfiniBand RcResend RcTimeOut RcSeqNak RcDupRew TxWait{,VL0}
	put "$ADAPTER/hw_counters" RcvOverflow=0
	interface ib0 100000
	put "$PORT" sm_lid=0x1 "rate=100 Gb/sec (4X EDR)"
	put "$PORT/counters" link_downed=1 port_xmit_discards=0 port_xmit_wait=0
}

# An Intel X722, which is part of the chipset and makes up its PCIe link
x722()
{
	card i40e 0x8086 0x37d0 2.5 1
	adapter irdma0 "4: RNIC" Ethernet tcpRetransSegs ip4InDiscards
	interface eth0 10000 {,port.}rx_crc_errors port.{rx_discards,illegal_bytes,mac_local_faults}
	put "$ETH" pause= pfc=0 mtu=1500
}

# A Chelsio T6, whose RDMA counters are the adapter's and not a port's
cxgb4()
{
	card cxgb4 0x1425 0x6401 8.0 8
	adapter cxgb4_0 "4: RNIC" Ethernet ip{4,6}RetransSegs ip4OutSegs
	mv "$PORT/hw_counters" "$ADAPTER"
	interface eth0 25000 rx_{fcs,symbol}_errors rx_bg0_frames_{dropped,trunc}
	put "$ETH" name_width=23
}

# Soft-RoCE on virtio-net
rxe()
{
	adapter rxe0 "1: CA" Ethernet completer_retry_err
	put "$ADAPTER" parent=eth0
	interface eth0 -1
	gids "RoCE v2"
}

# vlan EGRESS_MAP: moves the address to eth0.5, with the index 3
vlan()
{
	put $NET/eth0.5 index=3 lower=2 mtu=9000 address=1 "vlan=$1"
	put "$ETH" address=0
}

# route TO[@FROM] INDEX [FILE=TEXT...]
route()
{
	[[ $1 == *@* ]] || set -- "$1@" "${@:2}"
	put "canned/routes/$1" "index=$2" "${@:3}"
}

# volume TOS INDEX [FILE=TEXT...]: "data", from 192.0.2.1, over that interface
volume()
{
	put sys/class/rblk/volume0/path0 address=192.0.2.1:7340 source=
	put sys/class/rblk/volume0 name=data "tos=$1"
	route 192.0.2.1 "${@:2}"
}

# attempt FILE=TEXT...: how asking 192.0.2.1 went
attempt()
{
	rm -rf canned/attempt
	put canned/attempt address=192.0.2.1:7340 "$@"
}

# block_device NAME FOLDER MEMBER...
block_device()
{
	local member

	mkdir -p sys/class/block "sys/devices/$2/slaves"
	ln -s "$PWD/sys/devices/$2" "sys/class/block/$1"
	for member in "${@:3}"; do
		put "sys/devices/$2/slaves" "$member="
	done
}

# installed NAME VERMAGIC [signed]: a file that has only a module's description
installed()
{
	local folder=lib/modules/$RELEASE

	rm -rf "sys/module/$1"
	put $folder modules.order= modules.builtin= modules.builtin.modinfo=
	printf '.section .modinfo\n.asciz "vermagic=%s"\n' "$2" | as -o "$folder/$1.ko"
	# A signer, a key and a signature of one byte each, and the trailer that says so
	[[ -z ${3-} ]] ||
		printf 'sks\1\4\1\1\1\0\0\0\0\0\0\1~Module signature appended~\n' >>"$folder/$1.ko"
	PATH=$PATH:/usr/sbin:/sbin depmod -b "$PWD" $RELEASE 2>/dev/null
}
