// SPDX-License-Identifier: GPL-2.0
/*
 * Batches of requests from blk-mq. It says where each batch ends, so a message never
 * waits on a timer, and a batch stays on one path.
 */
#include <linux/blk-mq.h>
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/spinlock.h>
#include <linux/wait_bit.h>

#include <compat/batch.h>
#include <compat/blk-mq.h>
#include <rblk/fabric.h>

#include "fence.h"
#include "hctx.h"
#include "io.h"
#include "park.h"
#include "replay.h"
#include "request.h"
#include "tag.h"
#include "volume.h"

/* The tags that one call from blk-mq has claimed, all of one queue. On its stack. */
struct rblk_batch {
	struct rblk_io_queue *queue;	/* NULL if no path is up */
	struct list_head tags;
	bool has_data;
};

static void rblk_begin_batch(struct rblk_hctx *hctx, struct rblk_batch *batch)
{
	lockdep_assert_held(&hctx->lock);

	if (!hctx->open || unlikely(rblk_qp_group_error(hctx->open->fabric.group))) {
		hctx->open = rblk_hctx_choose(hctx);
		hctx->opened_ns = ktime_get_ns();
	}
	batch->queue = hctx->open;
	batch->has_data = false;
	INIT_LIST_HEAD(&batch->tags);
}

/* Adds @rq to the batch, or parks it. */
static blk_status_t rblk_add_request(struct rblk_hctx *hctx, struct rblk_batch *batch,
				     struct request *rq)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	struct rblk_io_queue *queue = batch->queue;
	int op = rblk_wire_op(rq);
	struct rblk_tag *tag;

	if (unlikely(op < 0))
		return BLK_STS_NOTSUPP;
	if (!(rq->rq_flags & RQF_DONTPREP)) {
		rq->rq_flags |= RQF_DONTPREP;
		request->since = jiffies;
		request->damaged = 0;
		request->failed_flushes = 0;
	}
	if (unlikely(!queue || rblk_replay_owed(&hctx->volume->replay) ||
		     rblk_fences_bar(&hctx->volume->fences, rq)))
		return rblk_park(hctx, rq);

	tag = queue->tags + rq->tag;
	tag->op = op;
	if (unlikely(!rblk_take_room(queue, tag, rq))) {
		queue->starved = rq->mq_hctx;
		return rblk_overdue(hctx->volume, request->since) ? BLK_STS_IOERR :
		       BLK_STS_RESOURCE;
	}
	tag->since = request->since;
	tag->sent_ns = hctx->opened_ns;
	blk_mq_start_request(rq);
	rblk_tag_claim(tag, rq);
	queue->nr_sent++;
	list_add_tail(&tag->entry, &batch->tags);
	batch->has_data |= tag->route == RBLK_IN_COMMAND || tag->route == RBLK_REGISTERED;
	return BLK_STS_OK;
}

static void rblk_withdraw(struct rblk_io_queue *queue, struct rblk_tag *tag,
			  enum rblk_status status)
{
	struct request *rq = tag->rq;

	list_del(&tag->entry);
	rblk_io_lock(&queue->fabric);
	if (tag->route == RBLK_REGISTERED)
		rblk_give_mr_back(queue, tag);
	else
		rblk_send_buf_put(&queue->fabric, tag->send_buf);
	queue->nr_sent--;
	rblk_tag_end(tag);
	rblk_io_send_and_unlock(&queue->fabric);
	rblk_retry_or_fail(queue->hctx->volume, rq, status);
}

/* Drops the lock meanwhile, so that other submitters and completions need not wait. */
static void rblk_fill_batch(struct rblk_hctx *hctx, struct rblk_batch *batch)
	__must_hold(&hctx->lock)
{
	struct rblk_io_queue *queue = batch->queue;
	struct rblk_tag *tag, *next;

	queue->nr_filling++;
	spin_unlock_bh(&hctx->lock);
	list_for_each_entry_safe(tag, next, &batch->tags, entry) {
		enum rblk_status status = rblk_fill(queue, tag);

		if (unlikely(status != RBLK_STATUS_OK))
			rblk_withdraw(queue, tag, status);
	}
	spin_lock_bh(&hctx->lock);
	/* For rblk_hctxs_leave(). */
	if (!--queue->nr_filling && unlikely(rblk_qp_group_error(queue->fabric.group)))
		wake_up_var(&queue->nr_filling);
}

/* After this its requests may end at any moment. */
static void rblk_send_batch(struct rblk_hctx *hctx, struct rblk_batch *batch)
	__must_hold(&hctx->lock)
{
	struct rblk_io_queue *queue = batch->queue;

	if (!queue)
		return;
	if (batch->has_data)
		rblk_fill_batch(hctx, batch);
	list_splice_tail(&batch->tags, &queue->ready);
	rblk_send_ready(queue);
	/* Another submitter has ended the batch meanwhile. */
	if (unlikely(hctx->open != queue))
		rblk_send_flush(&queue->fabric);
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
	struct rblk_batch batch;
	blk_status_t status;

	spin_lock_bh(&hctx->lock);
	rblk_begin_batch(hctx, &batch);
	status = rblk_add_request(hctx, &batch, bd->rq);
	rblk_send_batch(hctx, &batch);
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
	struct rblk_batch batch;
	struct request *rq;

	spin_lock_bh(&hctx->lock);
	rblk_begin_batch(hctx, &batch);
	while (!status && (rq = rq_list_peek(list)) && rq->mq_hctx == mq_hctx) {
		status = rblk_add_request(hctx, &batch, rblk_rq_list_pop(list));
		if (unlikely(status))
			rq_list_add_head(list, rq);
	}
	rblk_send_batch(hctx, &batch);
	rblk_end_batch(hctx);
	spin_unlock_bh(&hctx->lock);
	return !status;
}

/* What stays on @list comes back through rblk_queue_rq(). */
static void __maybe_unused rblk_queue_rqs(rblk_rq_list *list)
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

/* On the submitter's CPU, for a request that has succeeded. */
static void rblk_complete(struct request *rq)
{
	blk_mq_end_request(rq, BLK_STS_OK);
}

RBLK_DEFINE_POLL_OP(rblk_poll)
RBLK_DEFINE_MAP_QUEUES_OP(rblk_map_queues)

/* No timeout(): heartbeats find a dead path, and the watch enforces no_path. */
const struct blk_mq_ops rblk_mq_ops = {
	.queue_rq	= rblk_queue_rq,
	.commit_rqs	= rblk_commit_rqs,
	.complete	= rblk_complete,
	.poll		= rblk_poll_op,
	.map_queues	= rblk_map_queues_op,
	.init_hctx	= rblk_init_hctx,
	RBLK_QUEUE_RQS_OP(rblk_queue_rqs)
};
