#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Data arrives intact, whatever the shape of the request and the path it takes.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Each job has a region of its own, and they run one after another.

# Both sides of the in-message threshold, and of the largest request
SIZES=(
	--name=512 --bs=512 --size=64k --iodepth=32
	--name=small --stonewall --offset=1M --bsrange=512-32k --size=1M --iodepth=32
		--iodepth_batch_submit=8
	--name=threshold --stonewall --offset=4M --bssplit=32256:32768:33280
		--rw=write --size=512k --iodepth=16
	--name=medium --stonewall --offset=8M --bsrange=512-256k --size=2M --iodepth=16
	--name=1m --stonewall --offset=16M --bs=1M --size=3M --iodepth=3
	--name=4m --stonewall --offset=24M --bs=4M --size=4M
)

# vsync joins neighbouring blocks into one call, with gaps between the buffers.
BUFFERS=(
	--name=unaligned-small --offset=0 --iomem_align=4 --bsrange=512-32k --size=512k
		--iodepth=16
	--name=unaligned-large --stonewall --offset=4M --iomem_align=2044 --bssplit=36k:128k:1M
		--rw=write --size=3M --iodepth=4
	--name=vectored-small --stonewall --offset=8M --ioengine=vsync --rw=write
		--bsrange=512-2k --size=128k --iodepth=6 --iodepth_batch_submit=6
	--name=vectored-large --stonewall --offset=12M --ioengine=vsync --rw=write
		--bsrange=512-24k --size=1M --iodepth=32 --iodepth_batch_submit=32
	--name=vectored-unaligned --stonewall --offset=16M --ioengine=vsync --rw=write
		--iomem_align=12 --bsrange=512-8k --size=512k --iodepth=16
		--iodepth_batch_submit=16
)


# every_size [OPTIONS]
every_size()
{
	backing=$(scratch_disk)
	disk=$(connect "$backing" "${1-}")
	verify "$disk" "$backing" "${SIZES[@]}"
}

# odd_buffers [OPTIONS]
odd_buffers()
{
	local -a jobs=("${BUFFERS[@]}")

	backing=$(scratch_disk)
	disk=$(connect "$backing" "${1-}")
	if takes_odd_buffers "$disk"; then
		expect_eq "the alignment mask" "$(queue_file node "$disk" dma_alignment)" 3
	else
		jobs=("${jobs[@]/--iomem_align=*/--iomem_align=1536}")
	fi
	verify "$disk" "$backing" "${jobs[@]}"
}

# That disk warns of a bvec that is longer than the kernel allows.
bvecs_are_legal()
{
	backing=$(stall_disk)
	disk=$(connect "$backing")
	verify "$disk" "$backing" "${FIO_MIXED[@]}"
}

# from_every_cpu [OPTIONS]
from_every_cpu()
{
	local cpus

	cpus=$(on node nproc)
	((cpus > 1)) || skip "the node has one CPU"
	((cpus <= 8)) || cpus=8
	backing=$(scratch_disk)
	disk=$(connect "$backing" "${1-}")
	if [[ ${1-} == queues=1 ]]; then
		expect_eq "queues" "$(volume_file "$disk" queues)" 1
	else
		expect_between "queues" "$(volume_file "$disk" queues)" 2 64
	fi
	verify "$disk" "$backing" --name=cpus --numjobs=$((2 * cpus)) --offset_increment=2M \
		--cpus_allowed=0-$((cpus - 1)) --cpus_allowed_policy=split \
		--bsrange=4k-64k --size=2M --iodepth=32
}

one_request_at_a_time()
{
	backing=$(scratch_disk)
	disk=$(connect "$backing" depth=1)
	expect_eq "depth" "$(volume_file "$disk" depth)" 1
	verify "$disk" "$backing" "${FIO_MIXED[@]}"
}

# At depth 2 the target takes its queue back from the bio that it was lent to.
answered_from_an_interrupt()
{
	local sizes=--bssplit=512/20:4k/40:16k/20:36k/20

	backing=$(null_disk irqmode=2 completion_nsec=200000)
	disk=$(connect "$backing" queues=1)
	verify "$disk" "$backing" --name=alone $sizes --rw=write --size=1M \
		--name=two --stonewall --offset=4M $sizes --rw=write --size=1M --iodepth=2
}

without_a_buffer_pool()
{
	backing=$(scratch_disk)
	on target modprobe rblk_target pool_mib=0
	expect_eq "pool_mib" "$(read_file target /sys/module/rblk_target/parameters/pool_mib)" 0
	disk=$(connect "$backing")
	verify "$disk" "$backing" "${FIO_MIXED[@]}" --numjobs=2 --offset_increment=4M
}

# Nothing lands anywhere but where it was sent.
whole_disk_matches()
{
	local extent offset length sum image=$WORK/image size=$((16 * MiB))

	backing=$(null_disk size=16)
	disk=$(connect "$backing")
	on node truncate -s $size "$image"
	for extent in 0+512 1536+32768 65024+33280 1049088+2097664 $((size - 4096))+4096; do
		offset=${extent%+*} length=${extent#*+}
		write_random node "$disk" "$offset" "$length"
		on node dd if="$WORK/random" of="$image" bs=4M seek="$offset" oflag=seek_bytes \
			conv=notrunc status=none
	done
	sum=$(on node md5sum "$image")
	expect_data target "$backing" 0 $size "${sum%% *}"
}

# ib_core does not show whether it took force_mr.
the_target_registers_too()
{
	connect "$(null_disk)"
	expect_match "its resources" "$(on target rdma resource show)" " mr [1-9]"
}

extra=()
[[ ${VARIANT-} != force_mr ]] || extra=(the_target_registers_too)

# Runs on a host. unstable_buffers DISK: a read that names one buffer twice, and
# then writes from a buffer that another process keeps changing
unstable_buffers()
{
	perl -MFcntl=O_RDWR,O_DIRECT -we '
		my ($size, $mmap, $read, $pwrite, $readv) = (131072, 9, 0, 18, 19);
		sysopen(my $disk, $ARGV[0], O_RDWR | O_DIRECT) or die $!;
		my $buffer = syscall($mmap, 0, $size, 3, 0x21, -1, 0);
		my $vectors = pack("Q4", ($buffer, $size) x 2);
		syscall($readv, fileno($disk), $vectors, 2) == 2 * $size or die "read: $!";

		open(my $random, "<", "/dev/urandom") or die $!;
		my $child = fork // die $!;
		syscall($read, fileno($random), $buffer, 64) until $child;
		my $failed = grep { syscall($pwrite, fileno($disk), $buffer, $size, 0) != $size } 1 .. 5;
		kill "KILL", $child;
		wait;
		die "$failed writes failed" if $failed' "$1"
}

checksums_of_buffers_that_change()
{
	[[ $(on node uname -m) == x86_64 ]] || skip "knows only the system calls of x86-64"
	backing=$(null_disk)
	write_random target "$backing" 0 $((256 * KiB))
	disk=$(connect "$backing" checksum)
	on node unstable_buffers "$disk"
	if [[ ${VARIANT-} == encrypt ]]; then
		# The cipher takes the checksum's place, and always sends a copy.
		expect_one_connection "$disk"
	else
		expect_between "the retries from a copy" "$(volume_file "$disk" stats/copy_retries)" 2 6
	fi
	expect_eq "the checksum errors" "$(volume_file "$disk" stats/checksum_errors)" 0
	expect_eq "those of the target" \
		"$(on_sh target 'cat /sys/class/rblk_target/attachment*/checksum_errors')" 0
}

run_cases \
	checksums_of_buffers_that_change \
	"${extra[@]}" \
	every_size \
	"every_size inline=0" \
	odd_buffers \
	"odd_buffers inline=0" \
	from_every_cpu \
	"from_every_cpu queues=1" \
	one_request_at_a_time \
	answered_from_an_interrupt \
	without_a_buffer_pool \
	whole_disk_matches \
	--extended \
	bvecs_are_legal
