/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a queue its limits and its features. */
#ifndef RBLK_COMPAT_LIMITS_H
#define RBLK_COMPAT_LIMITS_H

#include <linux/blkdev.h>

#include <compat/probes.h>

#ifndef RBLK_HAVE_VALIDATE_BLOCK_SIZE
static inline int blk_validate_block_size(unsigned long size)
{
	return is_power_of_2(size) && size >= SECTOR_SIZE && size <= PAGE_SIZE ? 0 : -EINVAL;
}
#endif

/* Where it is not among the limits, direct I/O is aligned to a whole block regardless. */
static inline void rblk_set_dma_alignment(struct queue_limits *limits, unsigned int mask)
{
#ifdef RBLK_HAVE_LIMITS_DMA_ALIGNMENT
	limits->dma_alignment = mask;
#endif
}

/* Takes only those of discard and write-zeroes from @limits. */
static inline int rblk_set_erase_limits(struct request_queue *q, const struct queue_limits *limits)
{
#ifdef RBLK_HAVE_DISK_LIMITS
	struct queue_limits all = queue_limits_start_update(q);

	all.discard_granularity = limits->discard_granularity;
	all.discard_alignment = limits->discard_alignment;
	all.max_hw_discard_sectors = limits->max_hw_discard_sectors;
	all.max_write_zeroes_sectors = limits->max_write_zeroes_sectors;
	return queue_limits_commit_update(q, &all);
#else
	q->limits.discard_granularity = limits->discard_granularity;
	q->limits.discard_alignment = limits->discard_alignment;
	blk_queue_max_discard_sectors(q, limits->max_hw_discard_sectors);
	blk_queue_max_write_zeroes_sectors(q, limits->max_write_zeroes_sectors);
#ifdef QUEUE_FLAG_DISCARD
	if (limits->max_hw_discard_sectors)
		blk_queue_flag_set(QUEUE_FLAG_DISCARD, q);
#endif
	return 0;
#endif
}

#ifndef RBLK_HAVE_DISK_LIMITS
static inline void rblk_set_limits(struct request_queue *q, const struct queue_limits *limits)
{
	blk_queue_logical_block_size(q, limits->logical_block_size);
	blk_queue_physical_block_size(q, limits->physical_block_size);
	blk_queue_alignment_offset(q, limits->alignment_offset);
	blk_queue_io_min(q, limits->io_min);
	blk_queue_io_opt(q, limits->io_opt);
	blk_queue_max_hw_sectors(q, limits->max_hw_sectors);
	blk_queue_max_segments(q, limits->max_segments);
	/* Or RHEL 8 could end a segment in the middle of a page, despite the boundary. */
	blk_queue_max_segment_size(q, UINT_MAX);
	blk_queue_virt_boundary(q, limits->virt_boundary_mask);
#ifdef RBLK_HAVE_LIMITS_DMA_ALIGNMENT
	blk_queue_dma_alignment(q, (int)limits->dma_alignment);
#endif
	rblk_set_erase_limits(q, limits);
}
#endif

#ifdef RBLK_HAVE_QUEUE_FEATURES
#define rblk_features blk_features_t
#else
#define rblk_features		unsigned int
#define BLK_FEAT_WRITE_CACHE	BIT(0)
#define BLK_FEAT_FUA		BIT(1)
#define BLK_FEAT_ROTATIONAL	BIT(2)
#define BLK_FEAT_STABLE_WRITES	BIT(3)

static inline void rblk_set_features(struct request_queue *q, rblk_features features)
{
	blk_queue_write_cache(q, features & BLK_FEAT_WRITE_CACHE, features & BLK_FEAT_FUA);
	if (!(features & BLK_FEAT_ROTATIONAL))
		blk_queue_flag_set(QUEUE_FLAG_NONROT, q);
	if (features & BLK_FEAT_STABLE_WRITES)
		blk_queue_flag_set(QUEUE_FLAG_STABLE_WRITES, q);
}
#endif

#endif
