# shellcheck shell=bash disable=SC2154 # volume.sh sets $disk
# SPDX-License-Identifier: GPL-2.0
#
# Leave the node short of memory, with dirty pages that only the volume can clean.

BALLAST=$WORK/ballast
# Clear of the writer's blocks
DIRTY_OFFSET=$((16 * MiB))
DIRTY_SIZE=$((2 * MiB))

# Runs on a host. grow_ballast PREFIX MIB: until only that much is available
grow_ballast()
{
	local name available

	while read -r name available _; do
		[[ $name != MemAvailable: ]] || break
	done </proc/meminfo
	((available > $2 * 1024)) || return 0
	fallocate -l $((available - $2 * 1024))K "$1.$SRANDOM"
}

# For the whole run, since an emulated guest takes seconds to fill.
take_spare_memory()
{
	defer unmount node "$BALLAST"
	on node mount --mkdir -t tmpfs -o size=100% tmpfs "$BALLAST"
	on node grow_ballast "$BALLAST/spare" 128
}

# squeeze_memory MIB
squeeze_memory()
{
	on node grow_ballast "$BALLAST/squeeze" "$1"
}

release_memory()
{
	on_sh node "rm $BALLAST/squeeze.*"
}

# start_dirtying TEXT: write it over and over through the page cache, and sync
start_dirtying()
{
	in_background dirty on_sh node "yes ${1@Q} | dd of=$disk bs=256K seek=$DIRTY_OFFSET \
		count=$DIRTY_SIZE iflag=fullblock,count_bytes oflag=seek_bytes conv=fsync status=none"
}

# expect_written_back TEXT
expect_written_back()
{
	outcome dirty "$HANG_LIMIT"
	cmp -n $DIRTY_SIZE -i $DIRTY_OFFSET:0 "$LAB_DIR/target/disk0.img" <(yes "$1" || true) ||
		fail "the disk does not hold the dirty pages that were synced"
}
