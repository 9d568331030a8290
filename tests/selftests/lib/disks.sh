# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Disks on the target. Each helper prints the new device's path, and has it
# removed when the case ends.

KiB=1024
MiB=$((1024 * KiB))
GiB=$((1024 * MiB))
# shellcheck disable=SC2034 # for the tests
TiB=$((1024 * GiB))

# disk_size HOST DEVICE: in bytes
disk_size()
{
	on "$1" blockdev --getsize64 "$2"
}

# scratch_disk [N]: a real disk, zeroed where tests write, so that an earlier
# case's data cannot stand in for a lost write
scratch_disk()
{
	local device=${SCRATCH_DISKS[${1:-0}]-}

	[[ $device ]] || skip "needs $((${1:-0} + 1)) scratch disks"
	on target fallocate --zero-range --length $((400 * MiB)) "$device"
	echo "$device"
}

# A 3+1 array in chunks of 64 KiB. mkfs.xfs ignores the stripe below 1 GiB.
raid5_disk()
{
	local members=() n

	for n in 0 1 2 3; do
		members+=("$(scratch_disk $n)")
	done
	# Zeroes are their own parity.
	on target mdadm --create /dev/md73 --quiet --run --level=5 --raid-devices=4 \
		--chunk=64K --size=384M --assume-clean "${members[@]}" >&2
	defer on target mdadm --quiet --stop /dev/md73
	echo /dev/md73
}

# Runs on a host.
make_null_disk()
{
	local folder=/sys/kernel/config/nullb/$1 setting

	[[ -d ${folder%/*} ]] || modprobe null_blk nr_devices=0
	mkdir "$folder"
	for setting in "${@:2}" power=1; do
		echo "${setting#*=}" >"$folder/${setting%%=*}"
	done
	# Older kernels go by the index.
	[[ -b /dev/$1 ]] && echo "/dev/$1" || echo "/dev/nullb$(<"$folder/index")"
}

# null_disk [SETTING=VALUE...]: 64 MiB of memory, with no write cache, discard
# or write-zeroes, unless null_blk's settings say otherwise
# shellcheck disable=SC2120 # optional
null_disk()
{
	local name=selftest$RANDOM$RANDOM

	on target make_null_disk $name size=64 memory_backed=1 irqmode=0 "$@"
	defer on target rmdir /sys/kernel/config/nullb/$name
}

# Runs on a host.
make_scsi_disk()
{
	local path

	modprobe -a sd_mod
	modprobe scsi_debug dev_size_mb=16 delay=0 "$@"
	for _ in {1..100}; do
		for path in /sys/bus/pseudo/drivers/scsi_debug/adapter0/host*/target*/*/block/*; do
			[[ -b /dev/${path##*/} ]] && echo "/dev/${path##*/}" && return
		done
		sleep 0.1
	done
	return 1
}

# scsi_disk [PARAMETER=VALUE...]: 16 MiB of scsi_debug, one at a time
# shellcheck disable=SC2120 # optional
scsi_disk()
{
	on target make_scsi_disk "$@"
	defer on target rmmod scsi_debug
}

# loop_disk SIZE: over the sparse file $WORK/loop
loop_disk()
{
	local device

	device=$(on_sh target "modprobe loop && truncate -s $1 $WORK/loop &&
			       losetup --find --show $WORK/loop")
	defer on target losetup --detach "$device"
	echo "$device"
}

# dm_disk NAME TABLE: dmsetup knows it as selftest-NAME
dm_disk()
{
	on_sh target "modprobe dm_mod && dmsetup create selftest-$1 --table ${2@Q}" >&2
	defer on target dmsetup remove --retry "selftest-$1"
	on target dmsetup info --columns --noheadings -o blkdevname "selftest-$1" | sed 's|^|/dev/|'
}

# fresh_view DEVICE: its data through a new device, which counts no writes, as after a boot
fresh_view()
{
	local size

	size=$(disk_size target "$1")
	dm_disk "view$RANDOM$RANDOM" "0 $((size / 512)) linear $1 0"
}

# volatile_disk [N [keep]]: scratch disk N behind a write cache, which kill_host
# loses. "keep" brings it back afterwards, as it was left.
volatile_disk()
{
	local lower=${SCRATCH_DISKS[${1:-0}]-}

	need_power_switch
	[[ ${2-} == keep ]] || lower=$(scratch_disk "${1:-0}")
	cache_disk "$lower"
}

# cache_disk LOWER: that device, behind such a cache
cache_disk()
{
	local device

	# The cache is the page cache, which must not write back in its own time.
	# An interval of 0 would wake the flusher at the first write.
	device=$(on_sh target "echo 360000 >/proc/sys/vm/dirty_writeback_centisecs &&
			       modprobe loop && losetup --find --show $1")
	defer on_sh target "echo 500 >/proc/sys/vm/dirty_writeback_centisecs &&
			    losetup --detach $device"
	echo "$device"
}

STALL=/sys/module/dm_stall/parameters

# stall_disk [LOWER [cache]]: passes bios to that device, or to a null_disk, except those
# that stall_next parks. With "cache" it claims a write cache and FUA.
# shellcheck disable=SC2120 # optional
stall_disk()
{
	local lower=${1-} size

	on target modprobe dm-stall || skip "needs the module in tests/modules"
	[[ $lower ]] || lower=$(null_disk)
	size=$(disk_size target "$lower")
	dm_disk "stall$SRANDOM" "0 $((size / 512)) stall $lower ${2-}"
}

# stall_next read|write|flush [COUNT]: park the next such bios; later ones overtake them
stall_next()
{
	defer on_sh target "echo 1 >$STALL/release"
	write_file target "$STALL/$1" "${2:-1}"
}

stalled_count()
{
	read_file target "$STALL/parked"
}

# Let the parked bios go on, and park no more.
release_stalled()
{
	write_file target "$STALL/release" 1
}

# stack_fickle_disk [keep]: a disk that can stall, fail to flush, and lose its cache. From the
# top: $backing, a stall_disk; the cache; a linear map, to cut that off; and $platter, which
# has what a power cut would leave. "keep" is as for volatile_disk. If $HAS_FUA is set,
# it takes FUA writes, though each of them then flushes the cache.
# shellcheck disable=SC2120 # most give no argument
stack_fickle_disk()
{
	need_power_switch
	platter=${SCRATCH_DISKS[0]}
	[[ ${1-} == keep ]] || platter=$(scratch_disk)
	medium_table="0 $(($(disk_size target "$platter") / 512)) linear $platter 0"
	medium=$(dm_disk medium "$medium_table")
	cache=$(cache_disk "$medium")
	# shellcheck disable=SC2034 # for the caller
	backing=$(stall_disk "$cache" "${HAS_FUA:+cache}")
}

# Runs on a host. drop_cache CACHE MEDIUM TABLE: have it written back into the void
drop_cache()
{
	dmsetup wipe_table --force --noflush --nolockfs selftest-medium
	# This takes the error, which the next flush would get otherwise.
	sync "$1" 2>/dev/null || true
	blockdev --flushbufs "$2"
	dmsetup load selftest-medium --table "$3"
	dmsetup resume --nolockfs selftest-medium
}

drop_fickle_cache()
{
	on target drop_cache "$cache" "$medium" "$medium_table"
}

# fail_flushes COUNT: the next ones of a stall_disk, be they parked or yet to come
fail_flushes()
{
	defer write_file target "$STALL/fail_flush" 0
	write_file target "$STALL/fail_flush" "$1"
}

# unmount HOST FOLDER: if it is mounted
unmount()
{
	# Not mountpoint(1), whose stat() fails on a file system that has shut down.
	on_sh "$1" "! grep -qF ' $2 ' /proc/self/mounts || umount $2"
}

# mount_disk HOST DEVICE [OPTION...]: on $WORK/mnt
mount_disk()
{
	defer unmount "$1" "$WORK/mnt"
	on "$1" mount -o X-mount.mkdir "${@:2}" "$WORK/mnt"
}

# In bytes a second
# shellcheck disable=SC2034 # for the tests
PACED_RATE=$((4 * MiB))

# 1 GiB that serve one request at a time, in order, at that rate and with seeks of 4 ms
paced_disk()
{
	local lower

	on target modprobe dm-paced || skip "needs the module in tests/modules"
	lower=$(null_disk size=1024)
	dm_disk paced "0 $((GiB / 512)) paced $lower $PACED_RATE 4000"
}

# slice_of DEVICE N: its Nth third of 1 GiB, as a logical volume would be
slice_of()
{
	local sectors=$((320 * MiB / 512))

	dm_disk "slice$2" "0 $sectors linear $1 $(($2 * sectors))"
}
