#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# One target under many attachments. With V=1 it shows the figures.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"

# Runs on a host. attach_many ADDRESS FIRST LAST
attach_many()
{
	local n

	for ((n = $2; n <= $3; n++)); do
		echo "$1/data,as=v$n,queues=1" >/sys/class/rblk/attach
	done
}

# Runs on a host. Each volume writes or checks a piece of its own, all at once.
use_all_volumes()
{
	local path number jobs=()

	for path in /sys/class/rblk/volume*; do
		number=${path##*volume}
		jobs+=(--name="v$number" --filename="/dev/rblk$number" --offset="${number}m")
	done
	fio --thread --eta=never --group_reporting --direct=1 --ioengine=libaio --iodepth=2 \
		--size=512k --bssplit=4k/50:64k/50 "$@" "${jobs[@]}"
}

# Runs on a host. await_all STATE
await_all()
{
	while grep -qvx "$1" /sys/class/rblk/volume*/state; do
		sleep 0.1
	done
}

# grow_to COUNT: adds to the arrays kib, attach_ms and return_ms, for that count
grow_to()
{
	local started

	on node remove_volumes
	wait_until 30 attachments_are 0
	kib[$1]=$(on target kernel_memory)
	started=$(now_ms)
	TIMEOUT=600 on node attach_many "${ADDR[target]}" 1 "$1"
	attach_ms[$1]=$(($(now_ms) - started))
	kib[$1]=$(($(on target kernel_memory) - kib[$1]))
	TIMEOUT=600 on node use_all_volumes "${FIO_VERIFY[@]}" --randseed="$1"

	suspend_export
	on target rmmod rblk_target
	on node await_all reconnecting
	on target modprobe rblk_target memory_mib=512
	export_lasting "$backing" --shared --key none
	started=$(now_ms)
	TIMEOUT=600 on node await_all live
	return_ms[$1]=$(($(now_ms) - started))
	attachments_are "$1"
	TIMEOUT=600 on node use_all_volumes "${FIO_VERIFY[@]}" --randseed="$1" --verify_only
	echo "$1 attachments: ${kib[$1]} KiB, made in ${attach_ms[$1]} ms, back in ${return_ms[$1]} ms"
}

# expect_linear ARRAY SLACK: each of 64 costs at most so many percent more than each of 6
expect_linear()
{
	local -n figures=$1

	expect_between "$1 for 64" "${figures[64]}" 0 $((figures[6] * 64 * (100 + $2) / 600))
}

sixty_four_attachments()
{
	local -a kib attach_ms return_ms

	on target modprobe rblk_target memory_mib=512
	on node modprobe rblk
	defer on node remove_volumes
	backing=$(scratch_disk)
	export_lasting "$backing" --shared --key none
	grow_to 6
	grow_to 64
	expect_linear kib 10
	expect_linear attach_ms 50
	expect_linear return_ms 50
}

many_mount_one_volume()
{
	local host n sum copies=()

	need_host node2
	disk=$(connect "$(scratch_disk)")
	on node mkfs.xfs -q "$disk"
	mount_disk node "$disk"
	sum=$(on_sh node "head -c 1M /dev/urandom | tee $WORK/mnt/file | md5sum")
	unmount node "$WORK/mnt"
	on node rblk detach data

	for host in node node2; do
		for n in 1 2 3; do
			copies[n]=$(NODE=$host attach data,ro,as=copy$n)
		done
		for n in 1 2 3; do
			# One host stands for three, and so sees the same file system thrice.
			on $host mount --mkdir -o ro,nouuid "${copies[n]}" "$WORK/copy$n"
			defer unmount $host "$WORK/copy$n"
		done
	done
	for host in node node2; do
		for n in 1 2 3; do
			expect_eq "the file" "$(on_sh $host "md5sum <$WORK/copy$n/file")" "$sum"
		done
	done
	expect_failure "is attached read-only" attach data
}

run_cases \
	sixty_four_attachments \
	many_mount_one_volume
