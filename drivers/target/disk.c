// SPDX-License-Identifier: GPL-2.0
/*
 * Describing the backing device. Its size, its abilities and its very presence
 * can change, so each is read when it is asked for.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/blkdev.h>

#include <common/convert.h>
#include <common/validate.h>
#include <compat/bdev.h>

#include "disk.h"
#include "export.h"

/* Any context. What comes back in its place may be another disk, and has lost its cache. */
bool rblkt_disk_gone(struct rblkt_export *export)
{
	struct block_device *bdev = export->disk.bdev;

	if (likely(bdev_nr_sectors(bdev) && !rblk_bdev_dead(bdev) &&
		   rblk_bdev_diskseq(bdev) == export->diskseq))
		return atomic_read(&export->disk_gone);

	if (!atomic_xchg(&export->disk_gone, true)) {
		atomic64_inc(&export->incarnation);
		pr_err("%s: its disk, %pg, is gone; all I/O fails\n", rblkt_export_name(export),
		       bdev);
	}
	return true;
}

/* A disk that is gone keeps its size, so that no host takes it for shrunk, and waits. */
u64 rblkt_disk_sectors(struct rblkt_export *export)
{
	u64 sectors = bdev_nr_sectors(export->disk.bdev);

	if (sectors && !rblkt_disk_gone(export))
		WRITE_ONCE(export->sectors, sectors);
	return READ_ONCE(export->sectors);
}

/* With a connection of the export's, or under rblkt_lock, either of which keeps the disk open. */
enum rblk_health rblkt_disk_health(struct rblkt_export *export)
{
	if (READ_ONCE(export->state) == RBLKT_RUNNING && rblkt_disk_gone(export))
		return RBLK_HEALTH_GONE;
	/* It lapses, so that an array that nobody watches is not taken for clean. */
	if (ktime_get_seconds() >= READ_ONCE(export->health_lapses))
		return RBLK_HEALTH_UNKNOWN;
	return READ_ONCE(export->health);
}

static u32 rblkt_disk_flags(struct rblkt_export *export, bool read_only)
{
	struct block_device *bdev = export->disk.bdev;
	u32 flags = (read_only ? RBLK_DISK_READ_ONLY : 0) |
		    (bdev_rot(bdev) ? RBLK_DISK_ROTATIONAL : 0) |
		    (rblkt_disk_gone(export) ? RBLK_DISK_GONE : 0) |
		    (export->settings.shared ? 0 : RBLK_DISK_EXCLUSIVE);

	if (export->settings.shared || export->settings.power_safe)
		return flags;
	return flags | (bdev_write_cache(bdev) ? RBLK_DISK_WRITE_CACHE : 0) |
	       (bdev_fua(bdev) ? RBLK_DISK_FUA : 0);
}

struct rblk_wire_disk rblkt_disk_describe(struct rblkt_export *export, bool read_only)
{
	struct block_device *bdev = export->disk.bdev;

	return (struct rblk_wire_disk) {
		.sectors		= cpu_to_le64(rblkt_disk_sectors(export)),
		.flags			= cpu_to_le32(rblkt_disk_flags(export, read_only)),
		.logical_block_size	= cpu_to_le32(bdev_logical_block_size(bdev)),
		.physical_block_size	= cpu_to_le32(bdev_physical_block_size(bdev)),
		/* -1 says that no offset would align it. */
		.alignment_offset	= cpu_to_le32(max(bdev_alignment_offset(bdev), 0)),
		.io_min			= cpu_to_le32(bdev_io_min(bdev)),
		.io_opt			= cpu_to_le32(bdev_io_opt(bdev)),
		.max_discard_sectors	= cpu_to_le32(bdev_max_discard_sectors(bdev)),
		.discard_granularity	= cpu_to_le32(bdev_discard_granularity(bdev)),
		.discard_alignment	= cpu_to_le32(bdev_discard_alignment(bdev)),
		.max_write_zeroes_sectors = cpu_to_le32(bdev_write_zeroes_sectors(bdev)),
	};
}

/* Fills in the parameters that depend on the disk. */
void rblkt_disk_params(struct rblkt_export *export, struct rblkt_params *params)
{
	params->export = export;
	params->geometry = rblkt_disk_describe(export, params->read_only);
	params->incarnation = atomic64_read(&export->incarnation);
	/*
	 * A host that is told of no cache need not flush, and the disk may turn
	 * one on; while it has none, FUA costs nothing.
	 */
	params->write_through = !(le32_to_cpu(params->geometry.flags) & RBLK_DISK_WRITE_CACHE) &&
				!export->settings.power_safe;
}
