#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Everything can be done without the tool: by configfs, sysfs and insmod.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# bare_export NAME DEVICE
bare_export()
{
	defer on target remove_exports
	on_sh target "modprobe rblk_target && mkdir $EXPORTS/$1 && cd $EXPORTS/$1 &&
		      echo $2 >device && echo any >allow && echo 1 >enable"
}

# load_and_attach SPECS [PARAMETER]
load_and_attach()
{
	defer on node remove_volumes
	on_sh node "modprobe rdma_cm && insmod \$(modinfo -n rblk_fabric) &&
		    insmod \$(modinfo -n rblk) attach=${1@Q} ${2-}"
}

insmod_then_mount()
{
	backing=$(null_disk)
	on_sh target "mkdir $WORK/files && echo hello >$WORK/files/greeting &&
		      mkfs.ext4 -q -d $WORK/files $backing"
	bare_export data "$backing"

	load_and_attach "${ADDR[target]}/data"
	mount_disk node /dev/rblk0
	expect_eq "the file" "$(read_file node "$WORK/mnt/greeting")" hello
}

insmod_with_a_key()
{
	local key

	backing=$(null_disk)
	key=$(on target rblk keygen)
	on_sh target "umask 077; echo $key >$WORK/key"
	export_disk data "$backing" --key "$WORK/key"
	write_file node "$WORK/key" "${key:2}"
	expect_failure "could not insert" load_and_attach "${ADDR[target]}/data" "key_file=$WORK/key"
	expect_match "the node's log" "$(on node dmesg)" "does not hold 64 hexadecimal digits"
	on node rmmod rblk_fabric

	write_file node "$WORK/key" $'\xef\xbb\xbf'" ${key^^}"$'\r'
	load_and_attach "${ADDR[target]}/data" "key_file=$WORK/key"
	expect_working /dev/rblk0 "$backing"
	expect_eq "the times that sysfs and the log show the key" \
		"$(on_sh node "{ cat /sys/module/rblk/parameters/* /sys/class/rblk/volume0/key; dmesg; } |
			       grep -ci $key; true")" 0

	write_file node /sys/class/rblk/detach data
	write_file node /sys/class/rblk/attach "${ADDR[target]}/data,key=key_file,no-path=5"
	expect_eq "no_path" "$(volume_file /dev/rblk0 no_path)" 5
}

# Whoever knows a uuid could join the writer of an export that has no key.
uuids_are_for_root()
{
	local uuid

	bare_export data "$(null_disk)"
	load_and_attach "${ADDR[target]}/data"
	expect_eq "the modes on the node" \
		"$(on_sh node 'stat -c %a /sys/class/rblk/volume0/{uuid,host_id}' | xargs)" "400 400"
	expect_eq "the modes on the target" \
		"$(on_sh target 'stat -c %a /sys/class/rblk_target/attachment*/{uuid,host_id}' | xargs)" \
		"400 400"
	uuid=$(volume_file /dev/rblk0 uuid)
	write_file target "$EXPORTS/data/evict" "$uuid"
	expect_eq "the times that the log has it" "$(on_sh target "dmesg | grep -c $uuid; true")" 0
}

insmod_several()
{
	bare_export first "$(null_disk size=16)"
	bare_export second "$(null_disk size=32)"
	load_and_attach "${ADDR[target]}/first;${ADDR[target]}/second,ro,as=other"
	expect_eq "the volumes" \
		"$(on_sh node 'cat /sys/class/rblk/volume[01]/{name,size,read_only}' | xargs)" \
		"first other $((16 * MiB)) $((32 * MiB)) 0 1"
}

insmod_fails_whole()
{
	bare_export data "$(null_disk)"
	expect_failure "could not insert" \
		load_and_attach "${ADDR[target]}/data;${ADDR[target]}/absent,connect_timeout=1"
	expect_match "the node's log" "$(on node dmesg)" "rblk[^"$'\n'"]*absent"
	expect_eq "what is left" "$(count_paths node '/sys/module/rbl[k] /sys/block/rblk*')" 0
	wait_until 5 attachments_are 0
}

insmod_gives_up_on_time()
{
	local start

	start=$(now_ms)
	expect_failure "could not insert" load_and_attach "${ADDR[target]}/data,connect_timeout=4"
	# No attempt begins in the last 700 ms.
	expect_between "the milliseconds that it tried" $(($(now_ms) - start)) 3300 12000
}

insmod_waits_for_the_target()
{
	local loading

	backing=$(null_disk)
	load_and_attach "${ADDR[target]}/data,connect_timeout=60" &
	loading=$!
	wait_until 20 file_is node /sys/module/rblk/initstate coming
	bare_export data "$backing"
	wait $loading
	expect_working /dev/rblk0 "$backing"
}

# expect_refusal FILE TEXT ERROR: the export "data" refuses it, and says why
expect_refusal()
{
	expect_failure "$3" write_file target "$EXPORTS/data/$1" "$2"
	expect_match "the reason" "$(read_file target "$EXPORTS/data/error")" '[a-z]+ [a-z]+'
}

configfs_and_sysfs()
{
	local folder=$EXPORTS/data

	backing=$(null_disk)
	on target modprobe rblk_target
	expect_failure "Invalid argument" on target mkdir "$EXPORTS/.hidden"
	defer on target remove_exports
	on target mkdir "$folder"
	write_file target "$folder/device" "$backing"
	expect_refusal enable 1 "Invalid argument"
	expect_refusal allow "${ADDR[node]}/33" "Invalid argument"
	write_file target "$folder/allow" "${ADDR[node]}"
	write_file target "$folder/enable" 1
	expect_eq "the export" "$(on target cat "$folder"/{state,size,allow,error} | xargs)" \
		"running $((64 * MiB)) ${ADDR[node]}/32"
	expect_refusal read_only 1 "Device or resource busy"

	expect_attach_error "${ADDR[target]}/data,depth=0" "Invalid argument"
	write_file node /sys/class/rblk/attach "${ADDR[target]}/data"
	expect_refusal enable 0 "Device or resource busy"
	expect_working /dev/rblk0 "$backing"
	write_file node /sys/class/rblk/detach data
	write_file target "$folder/enable" 0
	expect_eq "the export's state" "$(read_file target "$folder/state")" stopped
}

# RHEL 8's configfs passes on a write to a file whose directory has gone.
no_start_after_rmdir()
{
	bare_export data "$(null_disk)"
	write_file target "$EXPORTS/data/enable" 0
	expect_failure "No such file" on_sh target \
		"exec 3>$EXPORTS/data/enable && rmdir $EXPORTS/data && echo 1 >&3"
}

# Or its hosts could go on writing, to the next medium.
removable_medium_needs_a_number()
{
	backing=$(scsi_disk removable=1)
	if on target test -e "/sys/block/${backing##*/}/diskseq"; then
		bare_export data "$backing"
	else
		expect_failure "not supported" bare_export data "$backing"
		expect_match "the reason" "$(read_file target "$EXPORTS/data/error")" "removable medium"
	fi
}

run_cases \
	insmod_then_mount \
	insmod_with_a_key \
	uuids_are_for_root \
	insmod_several \
	insmod_fails_whole \
	insmod_gives_up_on_time \
	insmod_waits_for_the_target \
	configfs_and_sysfs \
	--extended \
	no_start_after_rmdir \
	removable_medium_needs_a_number
