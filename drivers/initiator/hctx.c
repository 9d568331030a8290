// SPDX-License-Identifier: GPL-2.0
/*
 * Hctxs. Each hardware context has one for the life of the volume, and connections'
 * queues come and go in it, so blk-mq never has to be stopped for a path.
 */
#include "initiator.h"

#define RBLK_DEFAULT_MAX_QUEUES	8U

/* As many as the volume will ask for. It uses those that are granted. */
int rblk_hctxs_create(struct rblk_volume *volume)
{
	unsigned int i, count = min(num_online_cpus(), RBLK_DEFAULT_MAX_QUEUES);

	/* blk-mq has no use for more queues than there can be CPUs. */
	if (volume->spec.queues)
		count = min(volume->spec.queues, num_possible_cpus());
	volume->nr_polled_hctxs = min(volume->spec.poll_queues, num_possible_cpus());
	count += volume->nr_polled_hctxs;
	volume->hctxs = kcalloc(count, sizeof(*volume->hctxs), GFP_KERNEL);
	if (!volume->hctxs)
		return -ENOMEM;

	volume->nr_hctxs = count;
	for (i = 0; i < count; i++) {
		spin_lock_init(&volume->hctxs[i].lock);
		spin_lock_init(&volume->hctxs[i].poll_lock);
		volume->hctxs[i].volume = volume;
	}
	return 0;
}

void rblk_hctxs_join(struct rblk_conn *conn)
{
	unsigned int i;

	for (i = 0; i < conn->nr_queues; i++) {
		struct rblk_hctx *hctx = conn->queues[i]->hctx;

		spin_lock(&hctx->poll_lock);
		spin_lock_bh(&hctx->lock);
		hctx->queues[hctx->nr_queues++] = conn->queues[i];
		spin_unlock_bh(&hctx->lock);
		spin_unlock(&hctx->poll_lock);
	}
}

static void rblk_hctx_leave(struct rblk_io_queue *queue)
{
	struct rblk_hctx *hctx = queue->hctx;
	unsigned int i;

	spin_lock(&hctx->poll_lock);
	spin_lock_bh(&hctx->lock);
	for (i = 0; i < hctx->nr_queues; i++)
		if (hctx->queues[i] == queue)
			hctx->queues[i] = hctx->queues[--hctx->nr_queues];
	if (hctx->open == queue)
		hctx->open = NULL;
	spin_unlock_bh(&hctx->lock);
	spin_unlock(&hctx->poll_lock);
}

/* After this no submitter or poller is in the connection's queues, whether or not they joined. */
void rblk_hctxs_leave(struct rblk_conn *conn)
{
	unsigned int i;

	for (i = 0; i < conn->nr_queues; i++)
		rblk_hctx_leave(conn->queues[i]);
}

/*
 * Returns the queue for a new batch, or NULL. It is the one with least
 * outstanding, so a slow or silent path gets little. Equals take turns.
 */
struct rblk_io_queue *rblk_hctx_choose(struct rblk_hctx *hctx)
{
	struct rblk_io_queue *best = NULL;
	unsigned int i, least = UINT_MAX;

	lockdep_assert_held(&hctx->lock);

	for (i = 0; i < hctx->nr_queues; i++) {
		struct rblk_io_queue *queue = hctx->queues[(hctx->turn + i) % hctx->nr_queues];
		unsigned int load = queue->nr_sent - READ_ONCE(queue->nr_ended);

		if (load < least && !rblk_qp_group_error(queue->fabric.group)) {
			least = load;
			best = queue;
		}
	}
	hctx->turn++;
	return best;
}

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
unsigned long rblk_hctxs_oldest(struct rblk_volume *volume)
{
	unsigned long oldest = jiffies;
	struct rblk_hctx *hctx;
	unsigned int i;

	for (hctx = volume->hctxs; hctx < volume->hctxs + volume->nr_hctxs; hctx++) {
		spin_lock_bh(&hctx->lock);
		for (i = 0; i < hctx->nr_queues; i++)
			oldest = rblk_queue_oldest(hctx->queues[i], oldest);
		spin_unlock_bh(&hctx->lock);
	}
	return oldest;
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

	for (hctx = volume->hctxs; hctx < volume->hctxs + volume->nr_hctxs; hctx++, idle >>= 1) {
		spin_lock_bh(&hctx->lock);
		for (i = 0; i < hctx->nr_queues; i++) {
			if (hctx->queues[i]->fabric.group != &conn->group)
				continue;
			ms = rblk_count_stuck(hctx->queues[i], idle & 1, beat_ms);
			longest = max(longest, ms);
		}
		spin_unlock_bh(&hctx->lock);
	}
	return longest;
}

/* A request can be failed only by ending its connection, which has its pages. */
void rblk_hctxs_enforce_no_path(struct rblk_volume *volume)
{
	struct rblk_hctx *hctx;
	unsigned int i;

	if (READ_ONCE(volume->spec.policy.no_path) == RBLK_NO_PATH_WAIT)
		return;
	for (hctx = volume->hctxs; hctx < volume->hctxs + volume->nr_hctxs; hctx++) {
		spin_lock_bh(&hctx->lock);
		for (i = 0; i < hctx->nr_queues; i++)
			if (rblk_overdue(volume, rblk_queue_oldest(hctx->queues[i], jiffies)))
				rblk_qp_group_fail(hctx->queues[i]->fabric.group, -ETIMEDOUT,
						   "a request had no answer within no_path");
		spin_unlock_bh(&hctx->lock);
	}
}

u64 rblk_path_stat(const struct rblk_volume *volume, unsigned int slot,
		   enum rblk_stat stat)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < volume->nr_hctxs; i++)
		sum += READ_ONCE(volume->hctxs[i].stats[slot][stat]);
	return sum;
}

u64 rblk_volume_stat(const struct rblk_volume *volume, enum rblk_stat stat)
{
	unsigned int slot;
	u64 sum = 0;

	for (slot = 0; slot < RBLK_MAX_PATHS; slot++)
		sum += rblk_path_stat(volume, slot, stat);
	return sum;
}
