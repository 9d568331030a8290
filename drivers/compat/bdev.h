/* SPDX-License-Identifier: GPL-2.0 */
/* Asking an open block device about itself. */
#ifndef RBLK_COMPAT_BDEV_H
#define RBLK_COMPAT_BDEV_H

#include <linux/blkdev.h>

#include <compat/probes.h>

#ifdef RBLK_HAVE_PART_STAT_HEADER
#include <linux/part_stat.h>
#endif

#ifdef RBLK_HAVE_HD_STRUCT
/* Not the inode's size, which lags behind until a driver brings it up to date. */
#define bdev_nr_sectors(bdev)		READ_ONCE((bdev)->bd_part->nr_sects)
#define rblk_bdev_stat(bdev, field)	part_stat_read((bdev)->bd_part, field)

static inline bool rblk_bdev_dead(struct block_device *bdev)
{
	return !(READ_ONCE(bdev->bd_disk->flags) & GENHD_FL_UP) ||
	       blk_queue_dying(bdev_get_queue(bdev));
}

/* These kernels do not number their media, and have no such file in sysfs. */
static inline u64 rblk_bdev_diskseq(struct block_device *bdev)
{
	return 0;
}
#else
#define rblk_bdev_stat part_stat_read

static inline bool rblk_bdev_dead(struct block_device *bdev)
{
	return test_bit(GD_DEAD, &bdev->bd_disk->state);
}

static inline u64 rblk_bdev_diskseq(struct block_device *bdev)
{
	return READ_ONCE(bdev->bd_disk->diskseq);
}
#endif

#ifndef RBLK_HAVE_BDEV_ABILITIES
#define bdev_nonrot(bdev)	blk_queue_nonrot(bdev_get_queue(bdev))
#define bdev_write_cache(bdev)	test_bit(QUEUE_FLAG_WC, &bdev_get_queue(bdev)->queue_flags)
#define bdev_fua(bdev)		test_bit(QUEUE_FLAG_FUA, &bdev_get_queue(bdev)->queue_flags)
#define bdev_discard_granularity(bdev) (bdev_get_queue(bdev)->limits.discard_granularity)

/* A stacked device can have a limit, and yet no discard. */
static inline unsigned int bdev_max_discard_sectors(struct block_device *bdev)
{
	struct request_queue *q = bdev_get_queue(bdev);

	return blk_queue_discard(q) ? q->limits.max_discard_sectors : 0;
}
#endif

#ifndef RBLK_HAVE_BDEV_ROT
#define bdev_rot(bdev) (!bdev_nonrot(bdev))
#endif

#ifdef RBLK_HAVE_FLUSH_GFP
#define blkdev_issue_flush(bdev) blkdev_issue_flush(bdev, GFP_KERNEL)
#endif

static inline struct address_space *rblk_bdev_mapping(struct block_device *bdev)
{
#ifdef RBLK_HAVE_BDEV_MAPPING
	return bdev->bd_mapping;
#else
	return bdev->bd_inode->i_mapping;
#endif
}

#endif
