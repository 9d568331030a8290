/* SPDX-License-Identifier: GPL-2.0 */
/* With claim.h and workqueue.h, all that differs between the kernels that rblk builds on. */
#ifndef RBLK_COMPAT_H
#define RBLK_COMPAT_H

#include <linux/blk-mq.h>

#include <compat/claim.h>
#include <compat/probes.h>
#include <compat/workqueue.h>

#ifndef RBLK_HAVE_SHOULD_MERGE
#define BLK_MQ_F_SHOULD_MERGE 0
#endif

#ifndef RBLK_HAVE_BDEV_ROT
#define bdev_rot(bdev) (!bdev_nonrot(bdev))
#endif

static inline struct address_space *rblk_bdev_mapping(struct block_device *bdev)
{
#ifdef RBLK_HAVE_BDEV_MAPPING
	return bdev->bd_mapping;
#else
	return bdev->bd_inode->i_mapping;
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
	return 0;
#endif
}

static inline int rblk_rq_map_sg(struct request *rq, struct scatterlist *sg)
{
#ifdef RBLK_HAVE_MAP_SG_ALONE
	return blk_rq_map_sg(rq, sg);
#else
	return blk_rq_map_sg(rq->q, rq, sg);
#endif
}

#ifdef RBLK_HAVE_CLASS_ATTR_CONST
#define rblk_class_const const
#else
#define rblk_class_const
#endif

#ifdef RBLK_HAVE_OPEN_GENDISK
#define rblk_open_subject	gendisk
#define rblk_open_mode		blk_mode_t

static inline struct gendisk *rblk_opened_disk(struct gendisk *disk)
{
	return disk;
}
#else
#define rblk_open_subject	block_device
#define rblk_open_mode		fmode_t

static inline struct gendisk *rblk_opened_disk(struct block_device *bdev)
{
	return bdev->bd_disk;
}
#endif

#ifdef RBLK_HAVE_RQ_LIST
#define rblk_rq_list struct rq_list

static inline struct request *rblk_rq_list_pop(struct rq_list *list)
{
	return rq_list_pop(list);
}
#else
#define rblk_rq_list		typeof(struct request *)
#define rq_list_add_head	rq_list_add

/* Timeouts and accounting find a request by its tag only if we enter it. */
static inline struct request *rblk_rq_list_pop(struct request **list)
{
	struct request *rq = rq_list_pop(list);

	if (rq)
		rq->mq_hctx->tags->rqs[rq->tag] = rq;
	return rq;
}
#endif

#ifdef RBLK_HAVE_QUEUE_FEATURES
#define rblk_features blk_features_t

static inline struct gendisk *rblk_alloc_disk(struct blk_mq_tag_set *set,
					      struct queue_limits *limits,
					      rblk_features features)
{
	limits->features = features;
	return blk_mq_alloc_disk(set, limits, NULL);
}
#else
#define rblk_features		unsigned int
#define BLK_FEAT_WRITE_CACHE	BIT(0)
#define BLK_FEAT_FUA		BIT(1)
#define BLK_FEAT_ROTATIONAL	BIT(2)
#define BLK_FEAT_STABLE_WRITES	BIT(3)

#ifdef RBLK_HAVE_DISK_LIMITS
static inline struct gendisk *rblk_alloc_limited(struct blk_mq_tag_set *set,
						 struct queue_limits *limits)
{
	return blk_mq_alloc_disk(set, limits, NULL);
}
#else
static inline struct gendisk *rblk_alloc_limited(struct blk_mq_tag_set *set,
						 struct queue_limits *limits)
{
	struct gendisk *disk = blk_mq_alloc_disk(set, NULL);
	struct request_queue *q;

	if (IS_ERR(disk))
		return disk;

	q = disk->queue;
	blk_queue_logical_block_size(q, limits->logical_block_size);
	blk_queue_physical_block_size(q, limits->physical_block_size);
	blk_queue_alignment_offset(q, limits->alignment_offset);
	blk_queue_io_min(q, limits->io_min);
	blk_queue_io_opt(q, limits->io_opt);
	blk_queue_max_hw_sectors(q, limits->max_hw_sectors);
	blk_queue_max_segments(q, limits->max_segments);
	blk_queue_virt_boundary(q, limits->virt_boundary_mask);
	blk_queue_dma_alignment(q, (int)limits->dma_alignment);
	rblk_set_erase_limits(q, limits);
	return disk;
}
#endif

static inline struct gendisk *rblk_alloc_disk(struct blk_mq_tag_set *set,
					      struct queue_limits *limits,
					      rblk_features features)
{
	struct gendisk *disk = rblk_alloc_limited(set, limits);

	if (IS_ERR(disk))
		return disk;

	blk_queue_write_cache(disk->queue, features & BLK_FEAT_WRITE_CACHE,
			      features & BLK_FEAT_FUA);
	if (!(features & BLK_FEAT_ROTATIONAL))
		blk_queue_flag_set(QUEUE_FLAG_NONROT, disk->queue);
	if (features & BLK_FEAT_STABLE_WRITES)
		blk_queue_flag_set(QUEUE_FLAG_STABLE_WRITES, disk->queue);
	return disk;
}
#endif

#endif
