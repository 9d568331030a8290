#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each mistake gets its own message within seconds, and changes nothing.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"

# refused REGEX HOST ARGUMENT...
refused()
{
	expect_refusal 1 "$@"
}

# busy REGEX HOST ARGUMENT...
busy()
{
	expect_refusal 75 "$@"
}

no_rdma_device()
{
	backing=$(null_disk)
	remove_all_adapters target
	refused "this host has no RDMA device" target export data "$backing" --allow any
	refused "this host has no RDMA device" target attach "${ADDR[node]}/data"
}

modules_not_installed()
{
	WRAPPER=(unshare --mount sh -ec 'mount -t tmpfs none /lib/modules; exec "$@"' sh)
	refused "the module rblk is not installed" node attach "${ADDR[target]}/data"
}

refused_by_the_target()
{
	local address=${ADDR[target]}

	export_disk data "$(null_disk)"
	export_disk theirs "$(null_disk)" --allow "$address"
	refused "no rblk target is listening on $address:7341" node attach "$address:7341/data"
	refused "no rblk target is listening on $address:7341" node discover "$address:7341"
	refused "has no export named 'date'" node attach "$address/date"
	refused "does not allow this host \(${ADDR[node]}\)" node attach "$address/theirs"

	attach data
	refused "'data' is already attached.*as=" node attach "$address/data,depth=8"
	busy "export 'data' is attached read-write by .*--takeover" \
		node attach "$address/data,as=again"
}

wrong_or_missing_key()
{
	local address=${ADDR[target]}

	new_key right
	new_key wrong
	export_disk locked "$(null_disk)" --key "$WORK/right.key"
	export_disk open "$(null_disk)" --key none
	refused "needs a key.*--key" node attach "$address/locked" --key none
	refused "does not take this key.*wrong.key holds the key named [0-9a-f]{16};" \
		node attach "$address/locked" --key "$WORK/wrong.key"
	refused "the target offers open without a key" \
		node attach "$address/open" --key "$WORK/right.key"
	refused "no usable logon key rblk:absent" node attach "$address/locked,key=absent"
	refused "cannot open the key file '0123456789abcdef'" \
		target set locked allow=any+key=0123456789abcdef
	wait_until 5 attachments_are 0
}

bad_key_files()
{
	local key file=$WORK/key text regex

	key=$(on node rblk keygen)
	while IFS='|' read -r text regex; do
		on_sh node "printf '$text' >$file"
		refused "$file$regex" node attach "${ADDR[target]}/data" --key "$file"
		[[ $stderr != *${key:8:8}* ]] || fail "the message quotes the key"
	done <<-EOF
		\n|:1: the file is empty
		\n${key:0:62}\n|:2: the key is cut short
		${key:0:63}\n|:1: there is an odd number of digits
		$key$key\n|:1: there are more digits than one key has
		$key\n$key\n$key\n|:3: this is a third key
		\r\n\r\nkey=$key\r\n|:3: a character is not a hexadecimal digit
		$key\0|:1: this is binary or UTF-16
	EOF

	on node truncate -s 1T "$file"
	refused "$file is too large" node discover "${ADDR[target]}" --key "$file"
	backing=$(null_disk)
	refused "/dev/zero is a device" target export a "$backing" --key /dev/zero
	refused "'$WORK': Is a directory" node set a "key=$WORK"
	refused "'$WORK/absent': No such file" \
		target export a "$backing" --allow "any+key=$WORK/absent"
	expect_refusal 2 "give the key's file, not the key" node set a "key=$key"
	[[ $stderr != *${key:8:8}* ]] || fail "the message quotes the key"
}

unreachable_target()
{
	local address=${ADDR[target]} link

	link=$(soft_link node)
	mend_with no_route node "ip route del throw $address"
	on node ip route add throw "$address"
	refused "no route to $address" node attach "$address/data"
	mend no_route

	silence_cable target
	on node ip neighbour flush dev "${link#* }"
	refused "nothing answers at $address" node attach "$address/data"
}

not_root()
{
	local spare

	spare=$(null_disk)
	connect "$(null_disk)"
	as_nobody target
	as_nobody node
	refused "export must be run as root" target export spare "$spare" --allow any
	refused "unexport must be run as root" target unexport data --force
	refused "attach must be run as root" node attach "${ADDR[target]}/data,as=again"
	refused "discover must be run as root" node discover "${ADDR[target]}"
	refused "detach must be run as root" node detach data
	refused "evict must be run as root" target evict data "${ADDR[node]}"
	refused "set must be run as root" node set data no_path=5
}

wrong_export()
{
	local spare id=selftest

	spare=$(null_disk)
	backing=$(null_disk)
	export_disk data "$backing" --allow any --id "$id"
	refused "$WORK/absent does not exist" target export new "$WORK/absent" --allow any
	refused "/dev/null is not a block device" target export new /dev/null --allow any
	refused "cannot listen on ${ADDR[node]}: this host has no such address" \
		target export new "$spare" --allow any --listen "${ADDR[node]}"
	refused "an export named data already exists" target export data "$spare" --allow any
	refused "$backing is exported as data" target export new "$backing" --allow any
	refused "an id of its own with --id" target export new "$spare" --allow any --id "$id"
	refused "no export is named date" target unexport date
	refused "no export is named date" target evict date node
	refused "no host is attached to data" target evict data node
	refused "no volume is named data" target set data lease=5 no_path=5
}

device_in_use()
{
	local partition

	backing=$(loop_disk 16M)
	partition=$(add_partition target "$backing")
	defer on target delpart "$backing" 1
	on target mkfs.ext4 -q "$partition"
	mount_disk target "$partition"
	refused "$partition is mounted on $WORK/mnt" target export new "$partition" --allow any
	refused "$partition is mounted on $WORK/mnt" target export new "$backing" --allow any

	backing=$(null_disk)
	dm_disk holder "0 1024 linear $backing 0"
	refused "$backing is held by /dev/mapper/selftest-holder" \
		target export new "$backing" --allow any

	backing=$(null_disk)
	on target mdadm --build /dev/md74 --quiet --level=1 --raid-devices=2 "$backing" missing
	defer on target mdadm --quiet --stop /dev/md74
	refused "$backing is held by /dev/md74" target export new "$backing" --allow any

	backing=$(null_disk)
	on_sh target "mkswap --quiet $backing && swapon $backing"
	defer on target swapoff "$backing"
	refused "$backing is in use as swap" target export new "$backing" --allow any
}

changes_while_attached()
{
	local host

	host=$(on node uname -n)
	backing=$(null_disk)
	disk=$(connect "$backing")
	busy "attached by $host \(${ADDR[node]}\).*--suspend.*--force" target unexport data
	refused "matches 'stranger'.*attached by $host \(${ADDR[node]}\)" target evict data stranger
	refused "no export is named data" node set data no_path=5 lease=5
	refused "data: .*path" node set data "remove_path=${ADDR[target]}"
	expect_refusal 2 "cache_loss must be" node set data no_path=5 cache_loss=never
	expect_working "$disk" "$backing"
	expect_success target unexport data --force
	expect_eq "the number of exports" "$(count_paths target "$EXPORTS/*/")" 0
}

detach_while_used()
{
	local partition

	disk=$(connect "$(null_disk)")
	partition=$(add_partition node "$disk")
	refused "no volume is named date" node detach date
	refused "$partition is not the whole disk" node detach "$partition"

	on node mkfs.ext4 -q "$partition"
	mount_disk node "$partition"
	busy "$partition is mounted on $WORK/mnt.*--force" node detach data
	unmount node "$WORK/mnt"

	on_sh node "modprobe dm_mod && dmsetup create selftest-holder --table '0 8 linear $disk 0'"
	defer on node dmsetup remove --retry selftest-holder
	busy "$disk is held by /dev/mapper/selftest-holder" node detach "$disk"
}

detach_while_open()
{
	disk=$(connect "$(null_disk)")
	WRAPPER=(sh -c "exec \"\$@\" <$disk" sh)
	busy "$disk is open in process [0-9]+ \(rblk\).*--force" node detach data
	expect_success node detach data --force
	expect_no_volumes
}

# Runs on a host. hold_with FOLDER SCRIPT: leaves a process that has run it; prints its id
hold_with()
{
	local ready

	exec {ready}< <(exec unshare --mount sh -ec "$2; echo \$\$; exec sleep 100 >&-" 2>&-)
	head -n 1 <&"$ready" | tee "$1/pid"
}

# Runs on a host. let_go FOLDER DISK: ends whatever the case has holding it
let_go()
{
	local pid

	if [[ -s $1/pid ]]; then
		pid=$(<"$1/pid")
		rm "$1/pid"
		kill "$pid"
		while [[ -e /proc/$pid/ns/mnt ]]; do
			sleep 0.1
		done
	fi
	losetup --associated "$2" --noheadings --output NAME | xargs -r losetup --detach
	! mountpoint -q "$1/merged" || umount "$1/merged"
}

# held_by REGEX
held_by()
{
	busy "$1.*--force" node detach data
	on node let_go "$WORK" "$disk"
}

detach_names_hidden_holders()
{
	local partition loop pid mnt=$WORK/mnt

	disk=$(connect "$(null_disk)")
	partition=$(add_partition node "$disk")
	on node mkfs.ext4 -q "$partition"
	on node mkdir "$WORK"/{mnt,lower,merged}
	defer on node let_go "$WORK" "$disk"

	loop=$(on_sh node "modprobe loop && losetup --find --show $disk")
	held_by "$disk is held by the loop device $loop"

	pid=$(on node hold_with "$WORK" "mount $partition $mnt")
	held_by "$partition is mounted on $mnt in the mount namespace of process $pid \(sleep\)"

	pid=$(on node hold_with "$WORK" "mount $partition $mnt; cd $mnt; umount --lazy $mnt")
	held_by "$partition has a file system that is still used by process $pid "

	on_sh node "cd $WORK && mount $partition mnt && mkdir mnt/{upper,work} &&
		mount -t overlay -o lowerdir=lower,upperdir=mnt/upper,workdir=mnt/work none merged &&
		umount mnt"
	held_by "$partition has a file system that is kept alive by an overlay"
	expect_success node detach "${disk##*/}"
}

detach_suggests_the_volume()
{
	local typed

	export_disk data "$(null_disk)"
	disk=$(attach data,as=scratch)
	on node mkfs.ext4 -q "$disk"
	mount_disk node "$disk"
	for typed in scrach data "${ADDR[target]}/data" "$WORK/mnt"; do
		refused "did you mean the volume scratch\?" node detach "$typed"
	done
	refused "data is an export of this host.*unexport" target detach data
}

detach_over_a_hole()
{
	export_disk data "$(null_disk cache_size=4)"
	disk=$(attach data)
	start_load "$disk" --rw=randwrite
	await "$disk" unflushed 1
	on target rblk unexport --force data
	expect_load_to_fail 20
	refused "may be lost.*stays attached; 'rblk detach --force data'" node detach data
	run_tool node detach data --force
	expect_eq "the exit status" "$status" 0
	expect_match "the note" "$stderr" "not yet durable; they may be lost"
	expect_no_volumes
}

# As when udev probes it
detach_waits_for_a_brief_open()
{
	disk=$(connect "$(null_disk)")
	WRAPPER=(sh -c "exec 3<$disk; sleep 1.5 & exec \"\$@\" 3<&-" sh)
	expect_success node detach data
	expect_no_volumes
}

run_cases \
	no_rdma_device \
	modules_not_installed \
	refused_by_the_target \
	wrong_or_missing_key \
	bad_key_files \
	unreachable_target \
	not_root \
	wrong_export \
	device_in_use \
	changes_while_attached \
	detach_while_used \
	detach_while_open \
	detach_names_hidden_holders \
	detach_suggests_the_volume \
	detach_over_a_hole \
	detach_waits_for_a_brief_open
