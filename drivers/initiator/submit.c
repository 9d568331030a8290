// SPDX-License-Identifier: GPL-2.0
/*
 * Requests into commands. blk-mq says where each batch ends, so a message
 * never waits on a timer, and a batch stays on one path. Its tags are also the
 * credits: the target has a receive for each.
 */
#include <linux/blk-mq.h>
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/scatterlist.h>
#include <linux/spinlock.h>

#include <common/attached.h>
#include <common/convert.h>
#include <common/spec.h>
#include <compat/compat.h>
#include <rblk/fabric.h>

#include "cache.h"
#include "copy.h"
#include "fence.h"
#include "hctx.h"
#include "io.h"
#include "park.h"
#include "request.h"
#include "stats.h"
#include "tag.h"
#include "trace.h"
#include "volume.h"

static int rblk_wire_op(const struct request *rq)
{
	switch (req_op(rq)) {
	case REQ_OP_READ:
		return RBLK_OP_READ;
	case REQ_OP_WRITE:
		return RBLK_OP_WRITE;
	case REQ_OP_FLUSH:
		return RBLK_OP_FLUSH;
	case REQ_OP_DISCARD:
		return RBLK_OP_DISCARD;
	case REQ_OP_WRITE_ZEROES:
		return RBLK_OP_WRITE_ZEROES;
	default:
		return -EOPNOTSUPP;
	}
}

static enum rblk_route rblk_choose_route(const struct rblk_io_queue *queue,
					 const struct request *rq)
{
	if ((req_op(rq) != REQ_OP_READ && req_op(rq) != REQ_OP_WRITE) ||
	    !blk_rq_bytes(rq))
		return RBLK_NO_DATA;
	if (blk_rq_bytes(rq) > queue->hctx->volume->limits.max_inline)
		return RBLK_REGISTERED;
	return req_op(rq) == REQ_OP_READ ? RBLK_IN_REPLY : RBLK_IN_COMMAND;
}

/* Copied, so that the SEND needs no signal and a resend no request. */
static blk_status_t rblk_add_payload(struct rblk_io_queue *queue,
				     struct rblk_tag *tag, struct request *rq)
{
	struct rblk_send_buf *send_buf = rblk_send_buf_get(&queue->fabric, blk_rq_bytes(rq));
	struct req_iterator iter;
	struct bio_vec vec;
	char *to;

	if (unlikely(!send_buf))
		return BLK_STS_RESOURCE;

	to = send_buf->data;
	rq_for_each_segment(vec, rq, iter) {
		memcpy_from_bvec(to, &vec);
		to += vec.bv_len;
	}
	if (queue->fabric.config.checksum)
		tag->checksum = rblk_checksum(send_buf->data, send_buf->length);
	rblk_send_add_buf(&queue->fabric, send_buf);
	return BLK_STS_OK;
}

static blk_status_t rblk_add_mr(struct rblk_io_queue *queue,
				struct rblk_tag *tag, struct request *rq)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	struct scatterlist *sg = request->sg;
	struct rblk_volume *volume = queue->hctx->volume;
	int nents, err;

	if (unlikely(request->damaged && volume->copy)) {
		sg = rblk_copy_sg(volume->copy);
		nents = rblk_copy_take(volume->copy, rq);
		if (!nents)
			return BLK_STS_RESOURCE;
		tag->copied = true;
	} else {
		nents = rblk_rq_map_sg(rq, sg);
	}

	if (queue->fabric.config.checksum && req_op(rq) == REQ_OP_WRITE)
		tag->checksum = rblk_checksum_sg(sg, nents);
	err = rblk_mr_expose(&queue->fabric, &tag->mr, sg, nents, rq_dma_dir(rq));
	if (unlikely(err)) {
		rblk_tag_drop_copy(tag, volume->copy);
		return err == -ENOMEM ? BLK_STS_RESOURCE : BLK_STS_IOERR;
	}
	queue->tally->stats[RBLK_STAT_REGISTRATIONS]++;
	return BLK_STS_OK;
}

/* A volume that was attached with no cache gets no flush, should one appear. */
static bool rblk_may_cache(const struct rblk_io_queue *queue, const struct request *rq)
{
	const struct rblk_volume *volume = queue->hctx->volume;

	return queue->has_cache && op_is_write(req_op(rq)) && !(rq->cmd_flags & REQ_FUA) &&
	       rblk_disk_flag(&volume->geometry, RBLK_DISK_WRITE_CACHE) &&
	       READ_ONCE(volume->spec.policy.cache_loss) == RBLK_CACHE_LOSS_FAIL;
}

static const struct rblk_wire_command *
rblk_add_command(struct rblk_io_queue *queue, enum rblk_op op, const struct rblk_tag *tag,
		 struct request *rq)
{
	struct rblk_wire_command *command = rblk_send_entry(&queue->fabric);
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);

	*command = (struct rblk_wire_command) {
		.op		= op,
		.tag		= cpu_to_le16(rq->tag),
		.priority	= cpu_to_le16(req_get_ioprio(rq)),
	};
	if (op == RBLK_OP_FLUSH) {
		request->covers = rblk_cache_writes(queue->hctx->volume);
		return command;
	}

	command->sector = cpu_to_le64(blk_rq_pos(rq));
	command->length = cpu_to_le32(blk_rq_bytes(rq));
	command->checksum = tag->checksum;
	if ((op == RBLK_OP_WRITE && (rq->cmd_flags & REQ_FUA)) ||
	    (op != RBLK_OP_READ && queue->has_cache && !tag->cached))
		command->flags |= RBLK_COMMAND_FUA;
	if (op == RBLK_OP_WRITE_ZEROES && (rq->cmd_flags & REQ_NOUNMAP))
		command->flags |= RBLK_COMMAND_NO_UNMAP;
	if (tag->route == RBLK_REGISTERED) {
		command->flags |= RBLK_COMMAND_REGISTERED;
		if (queue->marks_unstable && op == RBLK_OP_WRITE && !tag->copied)
			command->flags |= RBLK_COMMAND_UNSTABLE;
		command->rkey = cpu_to_le32(tag->mr.wr.key);
		command->address = cpu_to_le64(tag->mr.wr.mr->iova);
	}
	return command;
}

static blk_status_t rblk_add_data(struct rblk_io_queue *queue,
				  struct rblk_tag *tag, struct request *rq)
{
	u32 payload = tag->route == RBLK_IN_COMMAND ? blk_rq_bytes(rq) : 0;

	if (unlikely(!rblk_send_prepare(&queue->fabric, payload)))
		return BLK_STS_RESOURCE;
	if (tag->route == RBLK_IN_COMMAND)
		return rblk_add_payload(queue, tag, rq);
	if (tag->route == RBLK_REGISTERED)
		return rblk_add_mr(queue, tag, rq);
	return BLK_STS_OK;
}

static blk_status_t rblk_send_request(struct rblk_io_queue *queue, enum rblk_op op,
				      struct request *rq)
{
	const struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	struct rblk_tag *tag = queue->tags + rq->tag;
	const struct rblk_wire_command *command;
	blk_status_t status;

	tag->route = rblk_choose_route(queue, rq);
	tag->checksum = 0;
	status = rblk_add_data(queue, tag, rq);
	if (unlikely(status)) {
		queue->starved = rq->mq_hctx;
		return rblk_overdue(queue->hctx->volume, request->since) ? BLK_STS_IOERR : status;
	}
	tag->cached = rblk_may_cache(queue, rq);
	command = rblk_add_command(queue, op, tag, rq);
	trace_rblk_command(queue, command);
	queue->tally->stats[RBLK_STAT_COMMANDS]++;
	queue->nr_sent++;

	tag->since = request->since;
	tag->sent_ns = queue->hctx->opened_ns;
	blk_mq_start_request(rq);
	rblk_tag_start(tag, rq);
	return BLK_STS_OK;
}

/* Adds @rq to the batch, or parks it. After BLK_STS_OK it may end at any moment. */
static blk_status_t rblk_add_request(struct rblk_hctx *hctx, struct request *rq)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	int op = rblk_wire_op(rq);

	lockdep_assert_held(&hctx->lock);

	if (unlikely(op < 0))
		return BLK_STS_NOTSUPP;
	if (!(rq->rq_flags & RQF_DONTPREP)) {
		rq->rq_flags |= RQF_DONTPREP;
		request->since = jiffies;
		request->damaged = 0;
	}

	if (!hctx->open || unlikely(rblk_qp_group_error(hctx->open->fabric.group))) {
		hctx->open = rblk_hctx_choose(hctx);
		hctx->opened_ns = ktime_get_ns();
	}
	if (unlikely(!hctx->open || rblk_fences_bar(&hctx->volume->fences, rq)))
		return rblk_park(hctx, rq);
	return rblk_send_request(hctx->open, op, rq);
}

static void rblk_end_batch(struct rblk_hctx *hctx)
{
	if (hctx->open)
		rblk_send_flush(&hctx->open->fabric);
	hctx->open = NULL;
}

static blk_status_t rblk_queue_rq(struct blk_mq_hw_ctx *mq_hctx,
				  const struct blk_mq_queue_data *bd)
{
	struct rblk_hctx *hctx = mq_hctx->driver_data;
	blk_status_t status;

	spin_lock_bh(&hctx->lock);
	status = rblk_add_request(hctx, bd->rq);
	if (bd->last || status)
		rblk_end_batch(hctx);
	spin_unlock_bh(&hctx->lock);
	/* Room comes with a completion, and nobody polls for a request that has not started. */
	if (unlikely(status == BLK_STS_RESOURCE) && mq_hctx->type == HCTX_TYPE_POLL)
		rblk_hctx_poll(hctx);
	return status;
}

static void rblk_commit_rqs(struct blk_mq_hw_ctx *mq_hctx)
{
	struct rblk_hctx *hctx = mq_hctx->driver_data;

	spin_lock_bh(&hctx->lock);
	rblk_end_batch(hctx);
	spin_unlock_bh(&hctx->lock);
}

/* Sends the leading requests that belong to @mq_hctx. False if one was refused. */
static bool rblk_queue_run(struct blk_mq_hw_ctx *mq_hctx, rblk_rq_list *list)
{
	struct rblk_hctx *hctx = mq_hctx->driver_data;
	blk_status_t status = BLK_STS_OK;
	struct request *rq;

	spin_lock_bh(&hctx->lock);
	while (!status && (rq = rq_list_peek(list)) && rq->mq_hctx == mq_hctx) {
		status = rblk_add_request(hctx, rblk_rq_list_pop(list));
		if (unlikely(status))
			rq_list_add_head(list, rq);
	}
	rblk_end_batch(hctx);
	spin_unlock_bh(&hctx->lock);
	return !status;
}

/* What stays on @list comes back through rblk_queue_rq(). */
static void rblk_queue_rqs(rblk_rq_list *list)
{
	struct request *rq;

	while ((rq = rq_list_peek(list)))
		if (!rblk_queue_run(rq->mq_hctx, list))
			break;
}

static int rblk_init_hctx(struct blk_mq_hw_ctx *mq_hctx, void *data,
			  unsigned int index)
{
	struct rblk_volume *volume = data;

	mq_hctx->driver_data = &volume->hctxs.all[index];
	return 0;
}

static int rblk_init_request(struct blk_mq_tag_set *set, struct request *rq,
			     unsigned int hctx_index, rblk_node_id node)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);

	sg_init_table(request->sg, (set->cmd_size - sizeof(*request)) / sizeof(*request->sg));
	return 0;
}

/* No timeout(): heartbeats find a dead path, and the watch enforces no_path. */
const struct blk_mq_ops rblk_mq_ops = {
	.queue_rq	= rblk_queue_rq,
	.queue_rqs	= rblk_queue_rqs,
	.commit_rqs	= rblk_commit_rqs,
	.poll		= rblk_poll,
	.map_queues	= rblk_map_queues,
	.init_hctx	= rblk_init_hctx,
	.init_request	= rblk_init_request,
};
