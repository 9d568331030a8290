#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What is stacked on a volume comes down at shutdown, and writers get their time.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"

# Runs on a host. Takes down whatever a case has left there.
clear_stacks()
{
	local path

	set +e
	[[ ! -e $1/pid ]] || kill "$(<"$1/pid")"
	for _ in 1 2 3; do
		awk -v work="$1" 'index($1, work) == 1 || /^\/dev\/rblk/ { print $1 }' /proc/swaps |
			xargs -r swapoff
		findmnt -rno TARGET | grep "^$1/" | tac | xargs -r umount
		losetup -nO NAME,BACK-FILE | awk "/rblk/ { print \$1 }" | xargs -r losetup --detach
		for path in /dev/mapper/selftest-*; do
			[[ ! -e $path ]] || dmsetup remove "$path" || rm "$path"
		done
		[[ ! -d /sys/block/md73 ]] || mdadm --quiet --stop /dev/md73
		for path in /sys/block/rblk*/rblk*/bcache/{set/,}stop; do
			[[ ! -e $path ]] || echo 1 >"$path"
		done
		grep -q "$1" /proc/mounts || compgen -G '/sys/block/rblk*/holders/*' || break
	done 2>/dev/null
	true
}

# volume NAME DEVICE: exports and attaches it, and prints the volume's disk
volume()
{
	export_disk "$1" "$2"
	attach "$1"
	defer on node clear_stacks "$WORK"
}

# in_work SCRIPT: on the node
in_work()
{
	on_sh node "set -e; cd $WORK; $1"
}

# hold SETUP [LATER [WRAPPER]]: a process on the node runs one script, and the other at `let_go`
hold()
{
	local script="set -e; cd $WORK; $1; echo \$\$ >$WORK/pid; read -r <$WORK/fifo; set +e; ${2-}"

	on node mkfifo "$WORK/fifo"
	in_background holder on_sh node "exec ${3-} bash -c ${script@Q}"
	(wait_until 30 on node test -s "$WORK/pid") || fail "no holder: $(outcome holder)"
}

# Prints what the holder does.
let_go()
{
	in_work "rm pid; echo >fifo"
	outcome holder
}

# expect_stored DEVICE FILE TEXT: the target's disk has it, in an ext4 that needs no recovery
expect_stored()
{
	expect_eq "$2" "$(on target debugfs -R "cat $2" "$1")" "$3"
	[[ $(on target dumpe2fs -h "$1") != *needs_recovery* ]] || fail "$1 needs recovery"
}

expect_clean_shutdown()
{
	expect_success node shutdown volumes
	expect_no_volumes
	wait_until 5 attachments_are 0
}

MAPPINGS="dmsetup create selftest-lv --table '0 98304 linear /dev/md73 0'
	dmsetup create selftest-crypt --table \
		'0 98304 crypt cipher_null-ecb - 0 /dev/mapper/selftest-lv 0'
	mount --mkdir /dev/mapper/selftest-crypt mnt"

tall_stack_comes_down()
{
	local left right

	left=$(volume left "$(null_disk)")
	right=$(volume right "$(null_disk)")
	in_work "modprobe -a raid1 dm_crypt loop ext4 overlay
		addpart $left 1 2048 120000
		mdadm --create /dev/md73 --quiet --run --level=1 --raid-devices=2 --assume-clean \
			--bitmap=internal ${left}p1 $right 2>&1
		${MAPPINGS/mount/mkfs.ext4 -q /dev/mapper/selftest-crypt; mount}
		mkdir mnt/{upper,work,inner} lower overlay bound
		mount -t overlay -o lowerdir=$WORK/lower,upperdir=$WORK/mnt/upper,workdir=$WORK/mnt/work \
			overlay overlay
		mount --bind mnt/upper bound
		mount -t tmpfs inner mnt/inner
		fallocate -l 2M mnt/swap && chmod 600 mnt/swap && mkswap -q mnt/swap && swapon mnt/swap
		mkfs.ext4 -q overlay/image 4M
		mount --mkdir -o loop overlay/image image"
	hold "echo one >overlay/file; echo two >image/file" "" "unshare --mount"
	expect_clean_shutdown
	let_go
	expect_failure "^$" on node grep -e "$WORK" -e md73 /proc/{mounts,swaps,mdstat}

	left=$(attach left)
	right=$(attach right)
	defer on node clear_stacks "$WORK"
	in_work "addpart $left 1 2048 120000
		mdadm --assemble --quiet /dev/md73 ${left}p1 $right
		grep -F '[UU]' /proc/mdstat
		rm -f /dev/mapper/selftest-*
		$MAPPINGS
		mount -o loop mnt/upper/image image"
	expect_eq "the files" "$(in_work 'cat mnt/upper/file image/file | xargs')" "one two"
	! on node dmesg | grep 'EXT4.*recovery' || fail "a file system was not unmounted"
}

# As after systemd has unmounted a line of fstab
overlays_outlive_their_layers()
{
	local upper pair

	upper=$(null_disk)
	pair=("$(volume upper "$upper")" "$(volume lower "$(null_disk)")")
	in_work "modprobe -a ext4 overlay
		mkfs.ext4 -q ${pair[0]} && mount --mkdir ${pair[0]} mnt
		mkfs.ext4 -q ${pair[1]} && mount --mkdir ${pair[1]} lower
		mkdir mnt/{upper,work} one two other && mkdir -p local/{a,b}/folder
		mount -t overlay -o lowerdir=local/a,upperdir=mnt/upper,workdir=mnt/work overlay one
		mount -t overlay -o lowerdir=$WORK/lower:$WORK/local/a overlay two
		mount -t overlay -o lowerdir=$WORK/local/a:$WORK/local/b overlay other
		umount mnt lower
		echo whole >one/file"
	expect_clean_shutdown
	expect_stored "$upper" upper/file whole
	on node mountpoint "$WORK/other"
}

mounts_that_hide_or_are_shared()
{
	backing=$(null_disk)
	disk=$(volume data "$backing")
	in_work "modprobe -a ext4 loop
		mount --mkdir --make-shared -t tmpfs host host && mount --mkdir -t tmpfs own host/own
		mount --mkdir --make-private -t tmpfs files files && touch files/namespace
		mkfs.ext4 -q $disk && mount --mkdir $disk folder/mnt
		mount --mkdir --rbind host folder/mnt/chroot
		mount --mkdir --bind /usr/share folder/mnt/share
		taskset 1 unshare --mount=files/namespace true
		truncate -s 1M folder/mnt/gone && losetup --find folder/mnt/gone && rm folder/mnt/gone
		echo whole >folder/mnt/file
		mount -t tmpfs cover folder"
	expect_clean_shutdown
	expect_stored "$backing" file whole
	on node mountpoint "$WORK/host/own"
}

# Each of these has a partition, which its own mount does not name.
members_and_journals()
{
	disk=$(volume data "$(null_disk size=400)")
	in_work "modprobe -a ext4 loop btrfs bcache
		for n in 1 2 3 4 5 6; do addpart $disk \$n \$((n * 102400)) 102400; done
		truncate -s 50M own1 own2
		own=(\$(losetup --find --show own1) \$(losetup --find --show own2))
		mkfs.btrfs -q --mixed \${own[0]} ${disk}p1 && mount --mkdir \${own[0]} btrfs
		mkfs.ext4 -q -b 4096 -O journal_dev ${disk}p2
		mkfs.ext4 -q -b 4096 -J device=${disk}p2 \${own[1]} && mount --mkdir \${own[1]} ext4
		make-bcache --bucket 32k -C ${disk}p3 -B ${disk}p4
		echo ${disk}p3 >/sys/fs/bcache/register && echo ${disk}p4 >/sys/fs/bcache/register
		cached=/dev/\$(ls /sys/class/block/${disk##*/}p4/holders)
		mkfs.ext4 -q \$cached && mount --mkdir \$cached bcache
		mkswap -q ${disk}p5 && swapon ${disk}p5
		mkfs.ext4 -q ${disk}p6 && mount --mkdir -o loop ${disk}p6 looped"
	expect_clean_shutdown
	expect_eq "the node's own loop devices" "$(in_work "losetup | grep -c $WORK/own")" 2
}

what_stays_is_sealed()
{
	local name said
	local -A backings disks

	for name in read written lazy raw; do
		backings[$name]=$(null_disk)
		disks[$name]=$(volume $name "${backings[$name]}")
	done
	hold "for name in read:${disks[read]} written:${disks[written]} lazy:${disks[lazy]}; do
			mkfs.ext4 -q \${name#*:} && mount --mkdir \${name#*:} \${name%:*}
			echo whole >\${name%:*}/file
		done
		exec 3<read/file 4>>written/file 5>>lazy/file 6>${disks[raw]}
		echo whole >&6
		umount --lazy lazy" \
	     "echo late >>read/file; for fd in 4 5 6; do echo late >&\$fd; done; true"
	run_tool node shutdown volumes --grace 1
	expect_eq "the exit status" "$status" 1
	for said in "/read is still in use; it is now read-only" \
		    "/written is still in use; it is now shut down" \
		    "${disks[lazy]} is still in use; it is now shut down" \
		    "${disks[raw]} is still open; it is now read-only" "raw stays attached"; do
		expect_match "standard error" "$stderr" "$said"
	done
	for name in read written lazy; do
		expect_stored "${backings[$name]}" file whole
	done
	expect_eq "the raw data" "$(on target head -n 1 "${backings[raw]}")" whole
	expect_eq "the late writes that failed" \
		"$(let_go | grep -cE 'Read-only file system|Input/output error|not permitted')" 4
}

# Its origin would change under a snapshot that went first.
snapshot_outlasts_its_origin()
{
	disk=$(volume data "$(null_disk)")
	hold "modprobe -a dm_snapshot
		dmsetup create selftest-real --table '0 8192 linear $disk 0'
		dmsetup create selftest-cow --table '0 8192 linear $disk 8192'
		cd /dev/mapper
		dmsetup create selftest-copy --table \"0 8192 snapshot \$PWD/selftest-real \$PWD/selftest-cow P 8\"
		dmsetup create selftest-origin --table \"0 8192 snapshot-origin \$PWD/selftest-real\"
		exec 3<selftest-origin"
	in_background shutdown on node rblk shutdown volumes
	sleep 3
	still_running shutdown
	on node dmsetup status selftest-copy
	let_go
	outcome shutdown
	expect_no_volumes
}

the_system_stays_usable()
{
	local started=$SECONDS output

	disk=$(volume data "$(null_disk)")
	on node mkfs.ext4 -q "$disk"
	output=$(on node unshare --mount bash -c "mount $disk /var && exec 3>/var/log &&
		! rblk shutdown volumes 2>&1 && echo late >&3 && findmnt -no OPTIONS /var")
	expect_match "the output" "$output" "/var carries the system; it is now synchronous.*rw,.*sync"
	expect_between "the number of seconds" $((SECONDS - started)) 0 $((20 * SLOWNESS))
}

unflushed_writes_are_named()
{
	disk=$(volume data "$(null_disk cache_size=4)")
	start_load "$disk" --rw=randwrite
	await "$disk" unflushed 1
	silence_cable target
	on node rblk shutdown begin --no-path 1
	wait_until 20 load_ended
	expect_eq "unflushed" "$(volume_file "$disk" unflushed)" 1
	run_tool node shutdown volumes --no-path 1
	expect_match "the result" "$status $stderr" "^1 .*data is detached by force: .* LOST"
	expect_between "the number of seconds" "$seconds" 0 $((30 * SLOWNESS))
	expect_no_volumes
}

failing_and_hung_disks_are_named()
{
	local name

	for name in failing hung; do
		backing=$(dm_disk $name "0 131072 linear $(null_disk) 0")
		disk=$(volume $name "$backing")
		in_work "mkfs.ext4 -q $disk && mount --mkdir $disk $name && echo lost >$name/file"
	done
	on target dmsetup wipe_table selftest-failing
	suspend_disk hung
	TIMEOUT=60 run_tool node shutdown volumes --no-path 3
	expect_match "the result" "$status $stderr" "^1 .*cannot write out $WORK/failing: .* LOST"
	expect_match "standard error" "$stderr" "the disk of hung has not answered .* LOST"
	expect_no_volumes
}

writers_get_time_to_finish()
{
	backing=$(null_disk)
	disk=$(volume data "$backing")
	export_disk other "$(null_disk)" --id selftest-other
	attach other,ro
	in_work "mkfs.ext4 -q $disk && mount --mkdir $disk mnt"
	in_background target on target rblk shutdown exports
	sleep 2
	still_running target
	in_work "echo whole >mnt/file && umount mnt && rblk detach data"
	outcome target 5
	expect_eq "the number of exports" "$(count_paths target "$EXPORTS/*/")" 0
	expect_stored "$backing" file whole
}

the_grace_is_bounded()
{
	connect_lasting
	export_disk nameless "$(null_disk)"
	attach nameless
	expect_refusal 2 "--grace must be from 0" target shutdown exports --grace soon
	run_tool target shutdown exports --grace 2
	expect_match "the result" "$status $stderr" "^1 .*HOSTS OF nameless .* LOST"
	expect_between "the number of seconds" "$seconds" 2 $((10 * SLOWNESS))
	expect_eq "the number of exports" "$(count_paths target "$EXPORTS/*/")" 0

	export_lasting "$backing"
	await "$disk" state live
	on target timeout --preserve-status $((2 * SLOWNESS)) rblk shutdown exports
	await "$disk" state reconnecting
}

export_of_a_volume_stops_first()
{
	local again

	backing=$(null_disk)
	disk=$(volume data "$backing")
	defer on node remove_exports
	on node rblk export again "$disk" --allow any --id selftest-again
	again=$(on node rblk attach "${ADDR[node]}/again")
	in_work "mkfs.ext4 -q $again && mount --mkdir $again mnt && echo whole >mnt/file"
	expect_clean_shutdown
	expect_between "the number of seconds" "$seconds" 0 $((20 * SLOWNESS))
	expect_stored "$backing" file whole
}

run_cases \
	tall_stack_comes_down \
	mounts_that_hide_or_are_shared \
	the_system_stays_usable \
	writers_get_time_to_finish \
	export_of_a_volume_stops_first \
	--extended \
	overlays_outlive_their_layers \
	members_and_journals \
	what_stays_is_sealed \
	snapshot_outlasts_its_origin \
	the_grace_is_bounded \
	unflushed_writes_are_named \
	failing_and_hung_disks_are_named
