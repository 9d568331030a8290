// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/uneven stores nothing, and ends each request from an interrupt of its own,
 * after a time like an SSD's. The times are the same at every load of the module.
 */
#include <linux/blk-mq.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/sizes.h>

#include <compat/batch.h>
#include <compat/blk-mq.h>
#include <compat/gendisk-life.h>

#include "clock.h"
#include "disk.h"
#include "meter.h"

#define DISK_LEAST_NS	20000
#define DISK_MOST_NS	150000
#define DISK_DEPTH	1023
#define DISK_SECTORS	(256ULL * SZ_1G >> SECTOR_SHIFT)

static struct gendisk *disk;
static struct rnd_state disk_random;	/* guarded by hw_enter() */

static void disk_complete(struct request *request)
{
	meter_count_bytes(blk_rq_bytes(request));
	blk_mq_end_request(request, BLK_STS_OK);
}

static void disk_interrupt(struct hw_interrupt *interrupt)
{
	blk_mq_complete_request(blk_mq_rq_from_pdu(interrupt));
}

static blk_status_t disk_queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *data)
{
	struct hw_interrupt *interrupt = blk_mq_rq_to_pdu(data->rq);
	u64 due;

	blk_mq_start_request(data->rq);
	due = hw_enter() + DISK_LEAST_NS;
	due += prandom_u32_state(&disk_random) % (DISK_MOST_NS - DISK_LEAST_NS);
	hw_interrupt_init(interrupt, disk_interrupt);
	hw_interrupt_at(interrupt, due);
	hw_leave();
	return BLK_STS_OK;
}

static bool write_cache;
module_param(write_cache, bool, 0444);

static const struct blk_mq_ops disk_mq_ops = {
	.queue_rq	= disk_queue_rq,
	.complete	= disk_complete,
};

static struct blk_mq_tag_set disk_tags = {
	.ops		= &disk_mq_ops,
	.nr_hw_queues	= 1,
	.queue_depth	= DISK_DEPTH,
	.numa_node	= NUMA_NO_NODE,
	.cmd_size	= sizeof(struct hw_interrupt),
	.flags		= BLK_MQ_F_SHOULD_MERGE | BLK_MQ_F_NO_SCHED_BY_DEFAULT,
};

static const struct block_device_operations disk_fops = {
	.owner		= THIS_MODULE,
};

int disk_add(void)
{
	struct queue_limits limits = {
		.logical_block_size	= SECTOR_SIZE,
		.physical_block_size	= SECTOR_SIZE,
		.max_hw_sectors		= SZ_2M >> SECTOR_SHIFT,
		.max_segments		= SZ_2M / PAGE_SIZE,
		.dma_alignment		= 3,
	};
	int err;

	prandom_seed_state(&disk_random, 1);
	err = blk_mq_alloc_tag_set(&disk_tags);
	if (err)
		return err;

	disk = rblk_alloc_disk(&disk_tags, &limits,
			       write_cache ? BLK_FEAT_WRITE_CACHE | BLK_FEAT_FUA : 0);
	if (IS_ERR(disk)) {
		err = PTR_ERR(disk);
		goto free_tags;
	}
	disk->fops = &disk_fops;
	strscpy(disk->disk_name, "uneven", sizeof(disk->disk_name));
	set_capacity(disk, DISK_SECTORS);
	err = add_disk(disk);
	if (err)
		goto put;
	return 0;

put:
	put_disk(disk);
free_tags:
	blk_mq_free_tag_set(&disk_tags);
	return err;
}

void disk_remove(void)
{
	del_gendisk(disk);
	put_disk(disk);
	blk_mq_free_tag_set(&disk_tags);
}
