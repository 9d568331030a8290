// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that have waited too long. blk-mq's timeouts are of no use here, since a
 * wait for a slow disk or for a path is no fault unless no_path says so.
 */
#include <linux/jiffies.h>
#include <linux/spinlock.h>

#include <common/spec.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "hctx.h"
#include "io.h"
#include "park.h"
#include "timeout.h"
#include "volume.h"

static unsigned long rblk_queue_oldest(const struct rblk_io_queue *queue,
				       unsigned long oldest)
{
	unsigned int i;

	for (i = 0; i < queue->fabric.config.depth; i++)
		if (READ_ONCE(queue->tags[i].rq) && time_before(queue->tags[i].since, oldest))
			oldest = queue->tags[i].since;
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

static unsigned int rblk_count_stuck(struct rblk_io_queue *queue, bool disk_idle,
				     unsigned int beat_ms)
{
	unsigned int ended = READ_ONCE(queue->nr_ended);

	if (disk_idle && queue->nr_sent != ended && ended == queue->nr_ended_at_beat)
		queue->stuck_ms += beat_ms;
	else
		queue->stuck_ms = 0;
	queue->nr_ended_at_beat = ended;
	return queue->stuck_ms;
}

/*
 * For each beat. Returns the longest that a queue of @conn has waited, with no
 * answer, for requests that the target's disk does not have.
 */
unsigned int rblk_hctxs_count_stuck(struct rblk_conn *conn, unsigned int beat_ms)
{
	u64 idle = READ_ONCE(conn->idle_queues);
	struct rblk_volume *volume = conn->volume;
	unsigned int i, ms, longest = 0;
	struct rblk_hctx *hctx;

	rblk_for_each_hctx(hctx, volume) {
		spin_lock_bh(&hctx->lock);
		for (i = 0; i < hctx->nr_queues; i++) {
			if (hctx->queues[i]->fabric.group != &conn->group)
				continue;
			ms = rblk_count_stuck(hctx->queues[i], idle & 1, beat_ms);
			longest = max(longest, ms);
		}
		spin_unlock_bh(&hctx->lock);
		idle >>= 1;
	}
	return longest;
}
