#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A volume with one path waits out an outage, for as long as no_path says.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# ride_out FAULT HOST: the connection is lost under load, and comes back
ride_out()
{
	"$1" "$2"
	await "$disk" state reconnecting $((SILENCE + 10))
	mend "$1"
	await "$disk" state live
	expect_progress "$disk"
}

mounted_through_every_outage()
{
	backing=$(scratch_disk)
	export_lasting "$backing"
	disk=$(attach data)
	on node mkfs.ext4 -q -E nodiscard "$disk" 64M
	mount_disk node "$disk"
	on node fallocate -l 16M "$WORK/mnt/file"
	LOAD_FILE=$WORK/mnt/file start_verified_load "$disk" --fsync=32

	ride_out silence_cable node
	ride_out link_down node
	ride_out remove_adapter node
	ride_out remove_adapter target
	suspend_export
	on target rmmod rblk_target rblk_fabric
	export_lasting "$backing"
	expect_load_unharmed "$disk"

	unmount node "$WORK/mnt"
	on node fsck.ext4 -fn "$disk"
	expect_no_io_error
}

# Runs on a host. Prints the milliseconds that a read took to fail.
time_to_fail()
{
	local start=${EPOCHREALTIME/./}

	! dd if="$1" of=/dev/null bs=4k count=1 iflag=direct 2>/dev/null || return
	echo $(((${EPOCHREALTIME/./} - start) / 1000))
}

no_path_is_kept_and_can_change()
{
	backing=$(null_disk)
	disk=$(connect "$backing" no_path=3)
	silence_cable node
	expect_between "the ms until a read failed" "$(on node time_to_fail "$disk")" 1500 5000
	expect_eq "the state" "$(volume_file "$disk" state)" offline
	expect_between "the ms until the next failed" "$(on node time_to_fail "$disk")" 0 1400

	on node rblk set data no_path=wait
	in_background first checksum node "$disk" 0 4096
	await "$disk" waiting_ms '[4-9][0-9]{3}'
	still_running first
	on node rblk set data no_path=1
	expect_failure "Input/output error" outcome first 5

	on node rblk set data no_path=wait
	in_background second expect_working "$disk" "$backing"
	await "$disk" waiting_ms '[1-9][0-9]+'
	mend silence_cable
	outcome second
}

waits_for_its_export()
{
	local uuid

	connect_lasting
	uuid=$(volume_file "$disk" uuid)
	start_verified_load "$disk"
	suspend_export
	await "$disk" path0/error "no rblk target is listening.*"
	export_disk other "$(null_disk)"
	await "$disk" path0/error ".* has no export named 'data'"
	export_lasting "$backing"
	expect_load_unharmed "$disk"
	expect_eq "the uuid" "$(volume_file "$disk" uuid)" "$uuid"
}

forced_detach_in_an_outage()
{
	connect_lasting
	start_load "$disk"
	silence_cable node
	TIMEOUT=10 on node rblk detach --force data
	expect_load_to_fail 5
	expect_no_volumes
	mend silence_cable
	expect_working "$(attach data)" "$backing"
}

forced_detach_of_a_mount()
{
	backing=$(null_disk)
	disk=$(connect "$backing")
	on node mkfs.ext4 -q "$disk"
	mount_disk node "$disk"
	on node fallocate -l 32M "$WORK/mnt/file"
	LOAD_FILE=$WORK/mnt/file start_load "$disk"
	TIMEOUT=10 on node rblk detach --force data
	wait_until 5 load_ended
	wait_until 3 attachments_are 0
	TIMEOUT=10 unmount node "$WORK/mnt"
	expect_working "$(attach data)" "$backing"
}

# Lost ACKs make the node send again after it has had the reply.
lost_packets()
{
	backing=$(null_disk)
	disk=$(connect "$backing" depth=128)
	lose_packets target 1
	verify "$disk" "$backing" --name=small --bssplit=4k/90:36k/10 --iodepth=128 --size=8M
}

node_comes_only_from()
{
	[[ $(on_sh target 'cat /sys/class/rblk_target/attachment*/addresses') == "$1" ]]
}

resolves_afresh()
{
	local link netdev other=${ADDR[node]%.*}.77 address=${ADDR[node]}

	need_roce
	link=$(soft_link node)
	netdev=${link#* }
	backing=$(null_disk)
	disk=$(connect "$backing")
	start_verified_load "$disk"

	drop_roce node
	await "$disk" path0/error ".*connection requests from ${link% *} \(RoCE v2\).*" $((SILENCE + 10))
	# The dead queues' ids would refuse a target that uses their QPs' numbers again.
	expect_between "the node's ids" "$(on node rblk_resources | sed -n 's/^cm_id //p')" 0 1
	mend_with addresses node "ip -4 address flush dev $netdev; ip address add $address/24 dev $netdev"
	on_sh node "ip -batch - <<<'address del $address/24 dev $netdev
		address add $other/24 dev $netdev
		address add $address/24 dev $netdev'"
	mend drop_roce
	expect_load_unharmed "$disk"
	# With only reads in flight no fence is owed, and the old connection has to time out.
	wait_until $((SILENCE + 10)) node_comes_only_from "$other"
}

# The name of a link-local address's scope comes to mean another interface.
scope_is_resolved_afresh()
{
	local link netdev address

	need_roce
	link=$(soft_link target)
	address=$(on target ip -6 -json address show dev "${link#* }" scope link |
		  jq -r 'first(.[].addr_info[].local | values)')
	link=$(soft_link node)
	netdev=${link#* }
	connect_lasting
	on node ip link add selftest type dummy
	on node rblk set data "add_path=[$address%selftest]"
	await "$disk" path1/state down
	on node ip link delete selftest
	on node ip link property add dev "$netdev" altname selftest
	defer on node ip link property del dev "$netdev" altname selftest
	await "$disk" path1/state up
}

# Runs on a host.
log_uevents()
{
	echo $BASHPID >"$1/uevent.pid"
	# shellcheck disable=SC2016 # the inner shell expands them
	exec busybox uevent sh -c '[ -z "$RBLK_STATE" ] ||
		echo "$RBLK_NAME$RBLK_EXPORT $RBLK_STATE $RBLK_PATH_STATE" >>"$0"' "$1/uevents"
}

# listens_to_uevents HOST: they are netlink's protocol 15
listens_to_uevents()
{
	on_sh "$1" "pid=\$(<$WORK/uevent.pid) && grep -E \"^\S+ +15 +\${pid:?} \" /proc/net/netlink"
}

has_uevent()
{
	on "$1" grep -qs "^data $2" "$WORK/uevents"
}

raises_uevents()
{
	local host

	connect_lasting
	for host in target node; do
		on_sh $host 'command -v busybox' || skip "needs busybox"
		in_background $host on_sh $host "$(declare -f log_uevents); (log_uevents $WORK)"
		wait_until 10 listens_to_uevents $host
		defer on_sh $host "kill \$(<$WORK/uevent.pid)"
	done

	suspend_export
	wait_until 10 has_uevent node "reconnecting down"
	wait_until 10 has_uevent node "reconnecting $"
	export_lasting "$backing"
	wait_until 10 has_uevent node "live up"
	wait_until 10 has_uevent target connected
	on target rblk unexport --force data
	wait_until 10 has_uevent node failed
	wait_until 10 has_uevent target leaving
}

run_cases \
	mounted_through_every_outage \
	waits_for_its_export \
	forced_detach_in_an_outage \
	forced_detach_of_a_mount \
	lost_packets \
	raises_uevents \
	--extended \
	no_path_is_kept_and_can_change \
	resolves_afresh \
	scope_is_resolved_afresh
