/* SPDX-License-Identifier: GPL-2.0 */
/* Making a gendisk, and ending it. */
#ifndef RBLK_COMPAT_GENDISK_LIFE_H
#define RBLK_COMPAT_GENDISK_LIFE_H

#include <linux/blk-mq.h>
#include <linux/device.h>

#include <compat/limits.h>
#include <compat/probes.h>

#ifdef RBLK_HAVE_HD_STRUCT
#define BLK_MQ_F_NO_SCHED_BY_DEFAULT 0

static inline struct gendisk *blk_mq_alloc_disk(struct blk_mq_tag_set *set, void *data)
{
	struct gendisk *disk = alloc_disk_node(0, set->numa_node);
	struct request_queue *q;

	if (!disk)
		return ERR_PTR(-ENOMEM);
	q = blk_mq_init_queue(set);
	if (IS_ERR(q)) {
		put_disk(disk);
		return ERR_CAST(q);
	}
	q->queuedata = data;
	disk->queue = q;
	return disk;
}

/* A queue gets its default scheduler here, unless it can have none at all. */
static inline int rblk_device_add_disk(struct device *parent, struct gendisk *disk)
{
	struct blk_mq_tag_set *set = disk->queue->tag_set;

	disk->flags |= GENHD_FL_EXT_DEVT;
	set->flags |= BLK_MQ_F_NO_SCHED;
	device_add_disk(parent, disk, NULL);
	set->flags &= ~BLK_MQ_F_NO_SCHED;
	if (disk_devt(disk))
		return 0;
	disk->flags &= ~GENHD_FL_UP;
	return -ENOMEM;
}
#else
#define rblk_device_add_disk(parent, disk) device_add_disk(parent, disk, NULL)
#endif

static inline struct gendisk *rblk_alloc_disk(struct blk_mq_tag_set *set,
					      struct queue_limits *limits,
					      rblk_features features)
{
	struct gendisk *disk;

#ifdef RBLK_HAVE_QUEUE_FEATURES
	limits->features = features;
#endif
#ifdef RBLK_HAVE_DISK_LIMITS
	disk = blk_mq_alloc_disk(set, limits, NULL);
#else
	disk = blk_mq_alloc_disk(set, NULL);
	if (!IS_ERR(disk))
		rblk_set_limits(disk->queue, limits);
#endif
#ifndef RBLK_HAVE_QUEUE_FEATURES
	if (!IS_ERR(disk))
		rblk_set_features(disk->queue, features);
#endif
	return disk;
}

/* Either way, @free_disk is called when a disk that was added loses its last reference. */
#ifdef RBLK_HAVE_FREE_DISK
#define RBLK_FREE_DISK_OP(function) .free_disk = (function),

static inline int rblk_add_disk(struct device *parent, struct gendisk *disk,
				void (*free_disk)(struct gendisk *disk))
{
	return rblk_device_add_disk(parent, disk);
}
#else
#define RBLK_FREE_DISK_OP(...)

struct rblk_disk_end {
	void (*free_disk)(struct gendisk *disk);
};

static inline void rblk_disk_released(struct device *dev, void *resource)
{
	struct rblk_disk_end *end = resource;

	end->free_disk(dev_to_disk(dev));
}

/* A device with no driver keeps its managed resources until its release. */
static inline int rblk_add_disk(struct device *parent, struct gendisk *disk,
				void (*free_disk)(struct gendisk *disk))
{
	struct rblk_disk_end *end = devres_alloc(rblk_disk_released, sizeof(*end), GFP_KERNEL);
	int err = end ? rblk_device_add_disk(parent, disk) : -ENOMEM;

	if (err) {
		devres_free(end);
		return err;
	}
	end->free_disk = free_disk;
	devres_add(disk_to_dev(disk), end);
	return 0;
}
#endif

/* Instead of del_gendisk(). After it, the tag set can be freed. */
static inline void rblk_del_disk(struct gendisk *disk)
{
	del_gendisk(disk);
#ifdef RBLK_HAVE_CLEANUP_QUEUE
	blk_cleanup_queue(disk->queue);
#endif
}

/* Instead of put_disk(), for one that was never added. */
static inline void rblk_abandon_disk(struct gendisk *disk)
{
#ifdef RBLK_HAVE_CLEANUP_QUEUE
	blk_cleanup_queue(disk->queue);
#endif
#ifdef RBLK_HAVE_HD_STRUCT
	/* Only adding it would have taken the reference that its release drops. */
	disk->queue = NULL;
#endif
	put_disk(disk);
}

#endif
