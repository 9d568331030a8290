// SPDX-License-Identifier: GPL-2.0
/* A volume's gendisk, shaped like the disk on the target. */
#include <linux/backing-dev.h>
#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/device.h>
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <common/convert.h>
#include <common/spec.h>
#include <compat/bio.h>
#include <compat/blk-mq.h>
#include <compat/gendisk.h>
#include <compat/gendisk-life.h>
#include <compat/limits.h>
#include <rblk/fabric.h>

#include "cache.h"
#include "conn.h"
#include "disk.h"
#include "hctx.h"
#include "io.h"
#include "landmarks.h"
#include "log.h"
#include "path.h"
#include "path-table.h"
#include "pr.h"
#include "request.h"
#include "state.h"
#include "volume.h"

/* As for NVMe. Neither a copy nor a memory region asks for more. */
#define RBLK_DMA_ALIGNMENT	3
/* With one near 4 GiB, the block layer drops a discard or splits it for ever. */
#define RBLK_MAX_DISCARD_GRANULARITY	SZ_1G

/* No more, since a reader gets none of a window until all of it has come. */
#define RBLK_MIN_READ_AHEAD	SZ_1M
#define RBLK_MAX_READ_AHEAD	SZ_64M

static int rblk_open(struct rblk_open_subject *subject, rblk_open_mode mode)
{
	struct rblk_volume *volume = rblk_opened_disk(subject)->private_data;

	return READ_ONCE(volume->disk.closed) ? -ENXIO : 0;
}

static void rblk_free_disk(struct gendisk *disk)
{
	struct rblk_volume *volume = disk->private_data;

	put_device(&volume->dev);
}

static const struct block_device_operations rblk_fops = {
	.owner		= THIS_MODULE,
	.open		= rblk_open,
	.pr_ops		= &rblk_pr_ops,
	RBLK_FREE_DISK_OP(rblk_free_disk)
};

static void rblk_fill_limits(struct queue_limits *limits,
			     const struct rblk_volume *volume)
{
	const struct rblk_wire_disk *geometry = &volume->geometry;
	u32 logical = le32_to_cpu(geometry->logical_block_size);
	u32 granularity = max(le32_to_cpu(geometry->discard_granularity), logical);
	/* Some kernels let a longer one overflow a bio's size. */
	u32 zeroes = min(le32_to_cpu(geometry->max_write_zeroes_sectors),
			 UINT_MAX >> SECTOR_SHIFT);

	*limits = (struct queue_limits) {
		.logical_block_size	= logical,
		.physical_block_size	= le32_to_cpu(geometry->physical_block_size),
		.alignment_offset	= le32_to_cpu(geometry->alignment_offset),
		.io_min			= le32_to_cpu(geometry->io_min),
		.io_opt			= le32_to_cpu(geometry->io_opt),
		.max_write_zeroes_sectors = round_down(zeroes, logical >> SECTOR_SHIFT),
		.max_hw_sectors		= volume->limits.max_io >> SECTOR_SHIFT,
		.max_segments		= rblk_mr_pages(volume->limits.max_io),
		.virt_boundary_mask	= RBLK_MR_PAGE - 1,
	};
	rblk_set_dma_alignment(limits, RBLK_DMA_ALIGNMENT);
	if (geometry->max_discard_sectors && IS_ALIGNED(granularity, logical) &&
	    granularity <= RBLK_MAX_DISCARD_GRANULARITY) {
		limits->max_hw_discard_sectors = le32_to_cpu(geometry->max_discard_sectors);
		limits->discard_granularity = granularity;
		limits->discard_alignment = le32_to_cpu(geometry->discard_alignment);
	}
}

static rblk_features rblk_disk_features(const struct rblk_volume *volume)
{
	rblk_features features = rblk_volume_checksums(volume) ? BLK_FEAT_STABLE_WRITES : 0;
	u32 flags = le32_to_cpu(volume->geometry.flags);

	if (flags & RBLK_DISK_WRITE_CACHE)
		features |= BLK_FEAT_WRITE_CACHE;
	if ((flags & RBLK_DISK_WRITE_CACHE) && (flags & RBLK_DISK_FUA))
		features |= BLK_FEAT_FUA;
	if (flags & RBLK_DISK_ROTATIONAL)
		features |= BLK_FEAT_ROTATIONAL;
	return features;
}

static int rblk_alloc_tag_set(struct rblk_volume *volume)
{
	struct blk_mq_tag_set *set = &volume->disk.tag_set;

	set->ops = &rblk_mq_ops;
	set->driver_data = volume;
	set->nr_hw_queues = volume->limits.queues;
	set->nr_maps = 1;
	if (rblk_interrupt_queues(volume, set->nr_hw_queues) < set->nr_hw_queues)
		set->nr_maps = HCTX_MAX_TYPES;
	set->queue_depth = volume->limits.depth;
	set->numa_node = volume->node;
	set->cmd_size = sizeof(struct rblk_request);
	/* A scheduler would bypass queue_rqs(). */
	set->flags = BLK_MQ_F_SHOULD_MERGE | BLK_MQ_F_NO_SCHED_BY_DEFAULT;
	/* Any CPU can complete a request, so none need wait out an outage to go offline. */
	set->flags |= BLK_MQ_F_STACKING;
	if (volume->encrypts)
		set->flags |= BLK_MQ_F_BLOCKING;
	return blk_mq_alloc_tag_set(set);
}

/* Whole stripes, and at least two, so that one sequential reader keeps every member busy. */
static unsigned long rblk_read_ahead_pages(const struct rblk_volume *volume)
{
	u32 stripe = clamp_t(u32, le32_to_cpu(volume->geometry.io_opt), PAGE_SIZE,
			     RBLK_MAX_READ_AHEAD / 2);

	return max_t(u32, roundup(RBLK_MIN_READ_AHEAD, stripe), 2 * stripe) >> PAGE_SHIFT;
}

static int rblk_register_disk(struct rblk_volume *volume)
{
	struct queue_limits limits;
	struct gendisk *disk;
	int err;

	spin_lock_bh(&volume->lock);
	rblk_fill_limits(&limits, volume);
	spin_unlock_bh(&volume->lock);
	disk = rblk_alloc_disk(&volume->disk.tag_set, &limits, rblk_disk_features(volume));
	if (IS_ERR(disk))
		return PTR_ERR(disk);

	disk->fops = &rblk_fops;
	disk->private_data = volume;
	snprintf(disk->disk_name, sizeof(disk->disk_name), "rblk%d",
		 volume->index);
	set_capacity(disk, le64_to_cpu(volume->geometry.sectors));
	set_disk_ro(disk, rblk_volume_read_only(volume));

	/* Once it is added it can be written, and the volume may then flush it. */
	volume->disk.gendisk = disk;
	err = rblk_add_disk(&volume->dev, disk, rblk_free_disk);
	if (err) {
		volume->disk.gendisk = NULL;
		rblk_abandon_disk(disk);
		return err;
	}
	/* Adding the disk has set the default. */
	rblk_disk_bdi(disk)->ra_pages = rblk_read_ahead_pages(volume);
	/* For rblk_free_disk(), which only a disk that was added gets. */
	get_device(&volume->dev);
	return 0;
}

/* On the stack of rblk_disk_add(). */
struct rblk_disk_work {
	struct work_struct work;
	struct rblk_volume *volume;
	bool done;
	int err;
};

static void rblk_disk_add_work(struct work_struct *work)
{
	struct rblk_disk_work *add = container_of(work, struct rblk_disk_work, work);
	struct rblk_volume *volume = add->volume;

	add->err = rblk_cache_start(volume) ?: rblk_alloc_tag_set(volume);
	if (!add->err) {
		add->err = rblk_register_disk(volume);
		if (add->err)
			blk_mq_free_tag_set(&volume->disk.tag_set);
		else
			rblk_landmarks_survey(volume);
	}
	WRITE_ONCE(add->done, true);
	wake_up_all(&volume->wait);
}

/*
 * Adding a disk reads its partition table, in a wait that no signal ends. So a
 * worker does it, and failing the volume cuts it short. The volume may be left
 * with a disk even after an error.
 */
int rblk_disk_add(struct rblk_volume *volume, struct rblk_reason *why)
{
	struct rblk_disk_work add = { .volume = volume };
	long left;

	INIT_WORK_ONSTACK(&add.work, rblk_disk_add_work);
	queue_work(system_long_wq, &add.work);
	left = wait_event_killable_timeout(volume->wait, READ_ONCE(add.done),
					   (long)volume->spec.connect_timeout * HZ);
	if (left < 0)
		rblk_volume_fail(volume, -EINTR, "interrupted");
	else if (!left)
		rblk_volume_fail(volume, -ETIMEDOUT, "%s has not read the partition table in %u s",
				 READ_ONCE(volume->nr_up) ? "the target answers, but its disk" :
				 "the target was lost, and", volume->spec.connect_timeout);
	flush_work(&add.work);
	destroy_work_on_stack(&add.work);

	if (add.err)
		rblk_volume_fail(volume, add.err, "cannot make the disk: %pe", ERR_PTR(add.err));
	return rblk_volume_error(volume, why);
}

static int rblk_submit_and_wait(struct bio *bio)
{
	int err = submit_bio_wait(bio);

	bio_uninit(bio);
	return err;
}

/* This and the next go through blk-mq, like any user's request. */
int rblk_disk_flush(struct rblk_disk *disk)
{
	struct bio bio;

	rblk_disk_bio_init(&bio, disk->gendisk, NULL, 0, REQ_OP_WRITE | REQ_PREFLUSH);
	return rblk_submit_and_wait(&bio);
}

int rblk_disk_read(struct rblk_disk *disk, sector_t sector, struct page *page, u32 length)
{
	struct bio_vec vec;
	struct bio bio;

	rblk_disk_bio_init(&bio, disk->gendisk, &vec, 1, REQ_OP_READ);
	bio.bi_iter.bi_sector = sector;
	__bio_add_page(&bio, page, length, 0);
	return rblk_submit_and_wait(&bio);
}

/* If nobody has the disk or a partition open, sees to it that nobody will. */
bool rblk_disk_bar_opens(struct rblk_disk *disk)
{
	struct block_device *whole = rblk_trylock_opens(disk->gendisk);

	/* An open or a close can keep that lock across I/O, which is use too. */
	if (!whole)
		return false;
	WRITE_ONCE(disk->closed, !rblk_bdev_openers(whole));
	rblk_unlock_opens(whole);
	return disk->closed;
}

void rblk_disk_allow_opens(struct rblk_disk *disk)
{
	WRITE_ONCE(disk->closed, false);
}

void rblk_disk_follow_size(struct rblk_volume *volume)
{
	struct rblk_path *path;
	u64 sectors;

	spin_lock_bh(&volume->lock);
	sectors = volume->disk.sectors;
	rblk_for_each_path(path, volume)
		if (path->state == RBLK_PATH_UP)
			sectors = max(sectors, READ_ONCE(path->conn->sectors));
	WRITE_ONCE(volume->disk.sectors, sectors);
	spin_unlock_bh(&volume->lock);

	if (sectors != get_capacity(volume->disk.gendisk))
		set_capacity_and_notify(volume->disk.gendisk, sectors);
}

/*
 * A disk can gain discard and write-zeroes, as an LV does when its snapshot goes. We
 * never withdraw either: that needs a freeze, and the target refuses them meanwhile.
 */
void rblk_disk_learn(struct rblk_volume *volume, const struct rblk_wire_disk *now)
{
	struct rblk_wire_disk *geometry = &volume->geometry;

	lockdep_assert_held(&volume->lock);

	if (!volume->admitted)
		return;
	if (now->max_discard_sectors && !geometry->max_discard_sectors) {
		geometry->max_discard_sectors = now->max_discard_sectors;
		geometry->discard_granularity = now->discard_granularity;
		geometry->discard_alignment = now->discard_alignment;
		volume->disk.learned = true;
	}
	if (now->max_write_zeroes_sectors && !geometry->max_write_zeroes_sectors) {
		geometry->max_write_zeroes_sectors = now->max_write_zeroes_sectors;
		volume->disk.learned = true;
	}
}

/* Not for the watch, since a write to the queue's sysfs files locks its limits across I/O. */
static void rblk_disk_limits_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, disk.limits_work);
	unsigned long read_ahead = rblk_disk_bdi(volume->disk.gendisk)->ra_pages;
	struct queue_limits limits;

	spin_lock_bh(&volume->lock);
	rblk_fill_limits(&limits, volume);
	spin_unlock_bh(&volume->lock);

	if (rblk_set_erase_limits(volume->disk.gendisk->queue, &limits))
		pr_warn("%s: cannot offer the discard that its disk now has\n", volume->spec.name);
	/* That has set the default again. */
	rblk_disk_bdi(volume->disk.gendisk)->ra_pages = read_ahead;
}

void rblk_disk_offer_learned(struct rblk_volume *volume)
{
	lockdep_assert_held(&volume->lock);

	if (volume->disk.learned)
		queue_work(system_long_wq, &volume->disk.limits_work);
	volume->disk.learned = false;
}

void rblk_disk_init(struct rblk_disk *disk)
{
	INIT_WORK(&disk->limits_work, rblk_disk_limits_work);
}

/* Whether or not it was added. The paths must have gone, so that nothing waits on the target. */
void rblk_disk_remove(struct rblk_disk *disk)
{
	cancel_work_sync(&disk->limits_work);
	if (!disk->gendisk)
		return;
	rblk_del_disk(disk->gendisk);
	blk_mq_free_tag_set(&disk->tag_set);
	put_disk(disk->gendisk);
}
