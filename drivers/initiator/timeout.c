// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that have waited too long. blk-mq's timeouts are of no use here, since a
 * wait for a slow disk or for a path is no fault unless no_path says so.
 */
#include <linux/jiffies.h>
#include <linux/spinlock.h>

#include <common/silence.h>
#include <common/spec.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "hctx.h"
#include "io.h"
#include "park.h"
#include "tag.h"
#include "timeout.h"
#include "volume.h"

static unsigned long rblk_queue_oldest(const struct rblk_io_queue *queue,
				       unsigned long oldest)
{
	unsigned int i;

	for (i = 0; i < queue->fabric.config.depth; i++) {
		const struct rblk_tag *tag = &queue->tags[i];

		/* To cut a replay short would free no request, and it would only start again. */
		if (rblk_tag_busy(tag) && tag->rq && time_before(tag->since, oldest))
			oldest = tag->since;
	}
	return oldest;
}

/* Returns when the oldest outstanding request was first dispatched, or now. */
static unsigned long rblk_hctxs_oldest(struct rblk_volume *volume)
{
	unsigned long oldest = jiffies;
	struct rblk_hctx *hctx;
	unsigned int i;

	rblk_for_each_hctx(hctx, volume) {
		spin_lock_bh(&hctx->lock);
		for (i = 0; i < hctx->nr_queues; i++)
			oldest = rblk_queue_oldest(hctx->queues[i], oldest);
		spin_unlock_bh(&hctx->lock);
	}
	return oldest;
}

/* The age of the oldest request, whether it is outstanding or parked. */
unsigned int rblk_waiting_ms(struct rblk_volume *volume)
{
	unsigned int outstanding_ms = rblk_ms_since(rblk_hctxs_oldest(volume));

	return max(outstanding_ms, rblk_parked_ms(volume));
}

/* A request can be failed only by ending its connection, which has its pages. */
void rblk_enforce_no_path(struct rblk_volume *volume)
{
	struct rblk_hctx *hctx;
	unsigned int i;

	if (READ_ONCE(volume->spec.policy.no_path) == RBLK_NO_PATH_WAIT)
		return;
	rblk_for_each_hctx(hctx, volume) {
		spin_lock_bh(&hctx->lock);
		for (i = 0; i < hctx->nr_queues; i++)
			if (rblk_overdue(volume, rblk_queue_oldest(hctx->queues[i], jiffies)))
				rblk_qp_group_fail(hctx->queues[i]->fabric.group, -ETIMEDOUT,
						   "a request had no answer within no_path");
		spin_unlock_bh(&hctx->lock);
	}
}

/*
 * For each beat. Fails @conn if one of its queues has long waited for requests that the
 * target's disk does not have.
 */
void rblk_check_stalls(struct rblk_conn *conn, unsigned int beat_ms)
{
	u64 idle = READ_ONCE(conn->idle_queues);
	struct rblk_hctx *hctx;
	bool stalled = false;
	unsigned int i;

	rblk_for_each_hctx(hctx, conn->volume) {
		spin_lock_bh(&hctx->lock);
		for (i = 0; i < hctx->nr_queues; i++) {
			struct rblk_io_queue *queue = hctx->queues[i];

			if (queue->fabric.group != &conn->group)
				continue;
			stalled |= rblk_stall_end_beat(&queue->stall, beat_ms, queue->nr_sent,
						       READ_ONCE(queue->nr_ended), idle & 1);
		}
		spin_unlock_bh(&hctx->lock);
		idle >>= 1;
	}
	if (stalled)
		rblk_qp_group_fail(&conn->group, -ETIMEDOUT,
				   "an I/O queue has carried nothing for %d s, though heartbeats pass",
				   RBLK_STALL_SECONDS);
}
