// SPDX-License-Identifier: GPL-2.0
/* Commands into bios. */
#include <linux/blkdev.h>
#include <linux/ioprio.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>

#include <common/convert.h>
#include <compat/bdev.h>
#include <compat/bio.h>

#include "export.h"
#include "flush.h"
#include "io.h"

/* The bits of a priority that give its level; newer kernels add hints above. */
#define RBLKT_LEVEL_MASK	(IOPRIO_NR_LEVELS - 1)

static blk_opf_t rblkt_bio_opf(const struct rblkt_command *command)
{
	u8 flags = command->wire.flags;

	switch (command->wire.op) {
	case RBLK_OP_READ:
		return REQ_OP_READ;
	case RBLK_OP_WRITE:
		/* SYNC and IDLE keep off a throttle that the host has applied. */
		if (rblkt_durable(command))
			return REQ_OP_WRITE | REQ_SYNC | REQ_IDLE | REQ_FUA;
		return REQ_OP_WRITE | REQ_SYNC | REQ_IDLE;
	case RBLK_OP_DISCARD:
		return REQ_OP_DISCARD;
	case RBLK_OP_WRITE_ZEROES:
		if (flags & RBLK_COMMAND_NO_UNMAP)
			return REQ_OP_WRITE_ZEROES | REQ_NOUNMAP;
		return REQ_OP_WRITE_ZEROES;
	default:
		return REQ_OP_WRITE | REQ_PREFLUSH;
	}
}

/* The real-time class could starve this host's own I/O, so the export must allow it. */
static unsigned short rblkt_bio_priority(const struct rblkt_command *command)
{
	u16 wanted = le16_to_cpu(command->wire.priority);
	u16 level = wanted & RBLKT_LEVEL_MASK;

	if (rblkt_urgent(command))
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_RT, level);
	switch (IOPRIO_PRIO_CLASS(wanted)) {
	case IOPRIO_CLASS_RT:
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 0);
	case IOPRIO_CLASS_BE:
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, level);
	case IOPRIO_CLASS_IDLE:
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_IDLE, 0);
	default:
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_NONE, 0);
	}
}

/* It may have missed a write that the cache has lost, and that its host is yet to replay. */
static bool rblkt_read_is_outdated(const struct rblkt_command *command)
{
	const struct rblkt_params *params = command->queue->params;

	return command->wire.op == RBLK_OP_READ &&
	       params->incarnation != atomic64_read(&params->export->incarnation);
}

static void rblkt_end_io(struct bio *bio)
{
	struct rblkt_command *command = container_of(bio, struct rblkt_command, bio);

	if (unlikely(bio->bi_status))
		command->status = rblk_status_from_errno(blk_status_to_errno(bio->bi_status));
	else if (unlikely(rblkt_read_is_outdated(command)))
		command->status = RBLK_STATUS_AGAIN;
	command->disk_time_ns += ktime_get_ns() - command->since_ns;
	bio_uninit(bio);
	if (command->wire.op == RBLK_OP_FLUSH)
		rblkt_flush_end(command);
	else
		rblkt_queue_bio_ended(command);
}

/* As for any direct write, or whoever reads the disk on this host would get old data. */
static void rblkt_drop_cached(struct block_device *bdev, const struct bio *bio)
{
	struct address_space *mapping = rblk_bdev_mapping(bdev);
	loff_t start = (loff_t)bio->bi_iter.bi_sector << SECTOR_SHIFT;

	if (unlikely(READ_ONCE(mapping->nrpages)) && op_is_write(bio_op(bio)) && bio_sectors(bio))
		invalidate_inode_pages2_range(mapping, start >> PAGE_SHIFT,
					      (start + bio->bi_iter.bi_size - 1) >> PAGE_SHIFT);
}

static bool rblkt_may_write(struct rblkt_command *command)
{
	const struct rblkt_params *params = command->queue->params;

	if (params->encrypts)
		return rblkt_decrypt_write(command);
	return !params->checksum || rblkt_verify_write(command);
}

static void rblkt_submit(struct rblkt_command *command, struct block_device *bdev)
{
	u32 length = le32_to_cpu(command->wire.length);
	struct bio *bio = &command->bio;
	struct bio_vec *vecs = NULL;
	unsigned short nr_vecs = 0;

	rblkt_change_state(command, RBLKT_AT_DISK);
	if (command->wire.op == RBLK_OP_WRITE && !rblkt_may_write(command)) {
		rblkt_queue_bio_ended(command);
		return;
	}
	if (command->rw) {
		vecs = command->rw->vecs;
		nr_vecs = command->rw->nr_vecs;
		length = command->rw->length;
	} else if (command->recv || command->send_buf) {
		vecs = command->vecs;
		nr_vecs = command->nr_vecs;
	} else if (command->wire.op == RBLK_OP_FLUSH) {
		rblkt_flush_begin(command);
	}

	bio_init(bio, bdev, vecs, nr_vecs, rblkt_bio_opf(command));
	bio->bi_vcnt = nr_vecs;
	bio->bi_iter.bi_sector = le64_to_cpu(command->wire.sector) +
				 (command->offset >> SECTOR_SHIFT);
	bio->bi_iter.bi_size = length;
	bio->bi_ioprio = rblkt_bio_priority(command);
	bio->bi_end_io = rblkt_end_io;
	rblkt_drop_cached(bdev, bio);
	submit_bio(bio);
}

/* One plug for all that has arrived, so that the disk sees batches too. */
void rblkt_submit_work(struct work_struct *work)
{
	struct rblkt_queue *queue = container_of(work, struct rblkt_queue, submit_work);
	struct llist_node *batch = llist_reverse_order(llist_del_all(&queue->to_submit));
	struct block_device *bdev = queue->params->export->disk.bdev;
	unsigned int noio = memalloc_noio_save();
	struct rblkt_command *command, *next;
	struct blk_plug plug;

	blk_start_plug(&plug);
	llist_for_each_entry_safe(command, next, batch, submission) {
		if (unlikely(rblk_qp_group_error(queue->fabric.group)))
			break;
		WRITE_ONCE(queue->nr_submitted, queue->nr_submitted + 1);
		rblkt_submit(command, bdev);
	}
	blk_finish_plug(&plug);
	memalloc_noio_restore(noio);
}
