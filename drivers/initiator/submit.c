// SPDX-License-Identifier: GPL-2.0
/*
 * Requests into commands. blk-mq says where each batch ends, so a message
 * never waits on a timer, and a batch stays on one path. Its tags are also the
 * credits: the target has a receive for each.
 */
#include "initiator.h"
#include "trace.h"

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
	if (blk_rq_bytes(rq) > queue->lane->volume->limits.max_inline)
		return RBLK_KEYED;
	return req_op(rq) == REQ_OP_READ ? RBLK_IN_REPLY : RBLK_IN_COMMAND;
}

/* Copied, so that the SEND needs no signal and a resend no request. */
static blk_status_t rblk_add_payload(struct rblk_io_queue *queue,
				     struct rblk_tag *tag, struct request *rq)
{
	struct rblk_span *span = rblk_span_get(&queue->fabric, blk_rq_bytes(rq));
	struct req_iterator iter;
	struct bio_vec vec;
	char *to;

	if (unlikely(!span))
		return BLK_STS_RESOURCE;

	to = span->data;
	rq_for_each_segment(vec, rq, iter) {
		memcpy_from_bvec(to, &vec);
		to += vec.bv_len;
	}
	if (queue->fabric.config.checksum)
		tag->checksum = rblk_checksum(span->data, span->length);
	rblk_send_span(&queue->fabric, span);
	return BLK_STS_OK;
}

static blk_status_t rblk_add_region(struct rblk_io_queue *queue,
				    struct rblk_tag *tag, struct request *rq)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	struct scatterlist *sg = request->sg;
	struct rblk_volume *volume = queue->lane->volume;
	int nents, err;

	if (unlikely(request->damaged && volume->copy)) {
		sg = volume->copy->sg;
		nents = rblk_copy_take(volume->copy, rq);
		if (!nents)
			return BLK_STS_RESOURCE;
		tag->copied = true;
	} else {
		nents = rblk_rq_map_sg(rq, sg);
	}

	if (queue->fabric.config.checksum && req_op(rq) == REQ_OP_WRITE)
		tag->checksum = rblk_checksum_sg(sg, nents);
	err = rblk_region_expose(&queue->fabric, &tag->region, sg, nents, rq_dma_dir(rq));
	if (unlikely(err)) {
		rblk_copy_give_back(volume, tag);
		return err == -ENOMEM ? BLK_STS_RESOURCE : BLK_STS_IOERR;
	}
	queue->stats[RBLK_STAT_REGISTRATIONS]++;
	return BLK_STS_OK;
}

/* A volume that was attached with no cache gets no flush, should one appear. */
static bool rblk_may_cache(const struct rblk_io_queue *queue, const struct request *rq)
{
	const struct rblk_volume *volume = queue->lane->volume;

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
		request->covers = rblk_volume_stat(queue->lane->volume, RBLK_STAT_CACHED_WRITES);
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
	if (tag->route == RBLK_KEYED) {
		command->flags |= RBLK_COMMAND_KEYED;
		if (queue->marks_unstable && op == RBLK_OP_WRITE && !tag->copied)
			command->flags |= RBLK_COMMAND_UNSTABLE;
		command->key = cpu_to_le32(tag->region.wr.key);
		command->address = cpu_to_le64(tag->region.wr.mr->iova);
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
	if (tag->route == RBLK_KEYED)
		return rblk_add_region(queue, tag, rq);
	return BLK_STS_OK;
}

static blk_status_t rblk_send_request(struct rblk_io_queue *queue, enum rblk_op op,
				      struct request *rq)
{
	const struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	struct rblk_tag *tag = &queue->tags[rq->tag];
	const struct rblk_wire_command *command;
	blk_status_t status;

	tag->route = rblk_choose_route(queue, rq);
	tag->checksum = 0;
	status = rblk_add_data(queue, tag, rq);
	if (unlikely(status)) {
		queue->starved = rq->mq_hctx;
		return rblk_overdue(queue->lane->volume, request->since) ? BLK_STS_IOERR : status;
	}
	tag->cached = rblk_may_cache(queue, rq);
	command = rblk_add_command(queue, op, tag, rq);
	trace_rblk_command(queue, command);
	queue->stats[RBLK_STAT_COMMANDS]++;
	queue->nr_sent++;

	tag->key_work = tag->route == RBLK_KEYED ? RBLK_KEY_REGISTERING : RBLK_KEY_IDLE;
	tag->answered = false;
	tag->since = request->since;
	tag->sent_ns = queue->lane->opened_ns;
	blk_mq_start_request(rq);
	/* Pairs with rblk_claim_tag(): a peer can name a tag at any time. */
	smp_store_release(&tag->rq, rq);
	return BLK_STS_OK;
}

/* Adds @rq to the batch, or parks it. After BLK_STS_OK it may end at any moment. */
static blk_status_t rblk_add_request(struct rblk_lane *lane, struct request *rq)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	int op = rblk_wire_op(rq);

	lockdep_assert_held(&lane->lock);

	if (unlikely(op < 0))
		return BLK_STS_NOTSUPP;
	if (!(rq->rq_flags & RQF_DONTPREP)) {
		rq->rq_flags |= RQF_DONTPREP;
		request->since = jiffies;
		request->damaged = 0;
	}

	if (!lane->open || unlikely(rblk_domain_error(lane->open->fabric.domain))) {
		lane->open = rblk_lane_choose(lane);
		lane->opened_ns = ktime_get_ns();
	}
	if (unlikely(!lane->open ||
		     (READ_ONCE(lane->volume->writes_barred) && op_is_write(req_op(rq)))))
		return rblk_park(lane, rq);
	return rblk_send_request(lane->open, op, rq);
}

static void rblk_end_batch(struct rblk_lane *lane)
{
	if (lane->open)
		rblk_send_flush(&lane->open->fabric);
	lane->open = NULL;
}

static blk_status_t rblk_queue_rq(struct blk_mq_hw_ctx *hctx,
				  const struct blk_mq_queue_data *bd)
{
	struct rblk_lane *lane = hctx->driver_data;
	blk_status_t status;

	spin_lock_bh(&lane->lock);
	status = rblk_add_request(lane, bd->rq);
	if (bd->last || status)
		rblk_end_batch(lane);
	spin_unlock_bh(&lane->lock);
	/* Room comes with a completion, and nobody polls for a request that has not started. */
	if (unlikely(status == BLK_STS_RESOURCE) && hctx->type == HCTX_TYPE_POLL)
		rblk_lane_poll(lane);
	return status;
}

static void rblk_commit_rqs(struct blk_mq_hw_ctx *hctx)
{
	struct rblk_lane *lane = hctx->driver_data;

	spin_lock_bh(&lane->lock);
	rblk_end_batch(lane);
	spin_unlock_bh(&lane->lock);
}

/* Sends the leading requests that belong to @hctx. False if one was refused. */
static bool rblk_queue_run(struct blk_mq_hw_ctx *hctx, rblk_rq_list *list)
{
	struct rblk_lane *lane = hctx->driver_data;
	blk_status_t status = BLK_STS_OK;
	struct request *rq;

	spin_lock_bh(&lane->lock);
	while (!status && (rq = rq_list_peek(list)) && rq->mq_hctx == hctx) {
		status = rblk_add_request(lane, rblk_rq_list_pop(list));
		if (unlikely(status))
			rq_list_add_head(list, rq);
	}
	rblk_end_batch(lane);
	spin_unlock_bh(&lane->lock);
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

static int rblk_init_hctx(struct blk_mq_hw_ctx *hctx, void *data,
			  unsigned int index)
{
	struct rblk_volume *volume = data;

	hctx->driver_data = &volume->lanes[index];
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
