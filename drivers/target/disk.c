// SPDX-License-Identifier: GPL-2.0
/* The backing device: claiming it, describing it, and sending it bios. */
#include <linux/sched/mm.h>

#include "target.h"

/* The bits of a priority that hold its level; newer kernels add hints above. */
#define RBLKT_LEVEL_MASK	(IOPRIO_NR_LEVELS - 1)

static int rblkt_open_failed(const char *path, int err, struct rblk_reason *why)
{
	switch (err) {
	case -EBUSY:
		return rblk_explain(why, err,
				    "%s is in use: it is mounted, exported, or part of another device",
				    path);
	case -ENOENT:
		return rblk_explain(why, err, "%s does not exist", path);
	case -ENOTBLK:
		return rblk_explain(why, err, "%s is not a block device", path);
	case -EACCES:
	case -EROFS:
		return rblk_explain(why, err,
				    "%s cannot be written; export it read-only",
				    path);
	default:
		return rblk_explain(why, err, "cannot open %s: %pe", path,
				    ERR_PTR(err));
	}
}

int rblkt_disk_open(struct rblkt_export *export, struct rblk_reason *why)
{
	const char *path = export->settings.path;
	struct block_device *bdev;
	int err;

	err = rblk_claim_open(&export->disk, path, export->settings.read_only);
	if (err)
		return rblkt_open_failed(path, err, why);

	bdev = export->disk.bdev;
	if (bdev_is_zoned(bdev))
		err = rblk_explain(why, -EOPNOTSUPP,
				   "%s is zoned, which rblk does not support", path);
	else if (!bdev_nr_sectors(bdev))
		err = rblk_explain(why, -ENOMEDIUM, "%s has a size of zero", path);
	/* Our bios pass the page cache by; what it holds must not land later. */
	else if (sync_blockdev(bdev))
		err = rblk_explain(why, -EIO,
				   "cannot write what this host has cached for %s",
				   path);
	if (err)
		rblk_claim_close(&export->disk);
	return err;
}

/* Returns how the flush went. */
int rblkt_disk_close(struct rblkt_export *export)
{
	int err = 0;

	if (!export->settings.read_only)
		err = blkdev_issue_flush(export->disk.bdev);
	invalidate_bdev(export->disk.bdev);
	rblk_claim_close(&export->disk);
	return err;
}

static struct rblk_wire_disk rblkt_disk_describe(struct block_device *bdev)
{
	u32 flags = (bdev_write_cache(bdev) ? RBLK_DISK_WRITE_CACHE : 0) |
		    (bdev_fua(bdev) ? RBLK_DISK_FUA : 0) |
		    (bdev_rot(bdev) ? RBLK_DISK_ROTATIONAL : 0);

	return (struct rblk_wire_disk) {
		.sectors		= cpu_to_le64(bdev_nr_sectors(bdev)),
		.flags			= cpu_to_le32(flags),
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

/* Fills in the terms that depend on the disk. */
void rblkt_disk_terms(struct rblkt_export *export, struct rblkt_terms *terms)
{
	const struct rblkt_settings *settings = &export->settings;
	u32 flags;

	terms->export = export;
	terms->incarnation = atomic64_read(&export->incarnation);
	terms->geometry = rblkt_disk_describe(export->disk.bdev);

	flags = le32_to_cpu(terms->geometry.flags);
	if (terms->read_only)
		flags |= RBLK_DISK_READ_ONLY;
	if (settings->shared || settings->power_safe)
		flags &= ~(RBLK_DISK_WRITE_CACHE | RBLK_DISK_FUA);
	terms->geometry.flags = cpu_to_le32(flags);

	/*
	 * A host that is told of no cache need not flush, and the disk may turn
	 * one on; while it has none, FUA costs nothing.
	 */
	terms->write_through = !(flags & RBLK_DISK_WRITE_CACHE) && !settings->power_safe;
}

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

/* The real-time class could starve this host's own I/O, so the export must grant it. */
static unsigned short rblkt_bio_priority(const struct rblkt_command *command)
{
	u16 wanted = le16_to_cpu(command->wire.priority);

	if (rblkt_urgent(command))
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_RT, wanted & RBLKT_LEVEL_MASK);
	switch (IOPRIO_PRIO_CLASS(wanted)) {
	case IOPRIO_CLASS_RT:
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 0);
	case IOPRIO_CLASS_BE:
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, wanted & RBLKT_LEVEL_MASK);
	case IOPRIO_CLASS_IDLE:
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_IDLE, 0);
	default:
		return IOPRIO_PRIO_VALUE(IOPRIO_CLASS_NONE, 0);
	}
}

static void rblkt_end_io(struct bio *bio)
{
	struct rblkt_command *command = container_of(bio, struct rblkt_command, bio);

	if (unlikely(bio->bi_status))
		command->status = rblk_status_from_errno(blk_status_to_errno(bio->bi_status));
	command->disk_time_ns += ktime_get_ns() - command->since_ns;
	bio_uninit(bio);
	if (command->wire.op == RBLK_OP_FLUSH)
		rblkt_flush_end(command);
	else
		rblkt_queue_bio_ended(command);
}

static void rblkt_submit(struct rblkt_command *command, struct block_device *bdev)
{
	struct bio *bio = &command->bio;
	struct bio_vec *vecs = NULL;
	unsigned short nr_vecs = 0;

	if (command->buffer) {
		vecs = command->buffer->vecs;
		nr_vecs = command->buffer->transfer.nents;
	} else if (command->recv || command->span) {
		vecs = &command->vec;
		nr_vecs = 1;
	} else if (command->wire.op == RBLK_OP_FLUSH) {
		rblkt_flush_begin(command);
	}

	bio_init(bio, bdev, vecs, nr_vecs, rblkt_bio_opf(command));
	bio->bi_vcnt = nr_vecs;
	bio->bi_iter.bi_sector = le64_to_cpu(command->wire.sector);
	bio->bi_iter.bi_size = le32_to_cpu(command->wire.length);
	bio->bi_ioprio = rblkt_bio_priority(command);
	bio->bi_end_io = rblkt_end_io;
	submit_bio(bio);
}

/* One plug for all that has arrived, so that the disk sees batches too. */
void rblkt_submit_work(struct work_struct *work)
{
	struct rblkt_queue *queue = container_of(work, struct rblkt_queue, submit_work);
	struct llist_node *batch = llist_reverse_order(llist_del_all(&queue->to_submit));
	struct block_device *bdev = queue->terms->export->disk.bdev;
	unsigned int noio = memalloc_noio_save();
	struct rblkt_command *command, *next;
	struct blk_plug plug;

	blk_start_plug(&plug);
	llist_for_each_entry_safe(command, next, batch, submission) {
		if (unlikely(rblk_domain_error(queue->fabric.domain)))
			break;
		WRITE_ONCE(queue->nr_submitted, queue->nr_submitted + 1);
		rblkt_submit(command, bdev);
	}
	blk_finish_plug(&plug);
	memalloc_noio_restore(noio);
}
