// SPDX-License-Identifier: GPL-2.0
/*
 * Lanes. Each hardware context has one for the life of the volume, and epochs'
 * queues come and go in it, so blk-mq never has to be stopped for a path.
 */
#include "initiator.h"

#define RBLK_DEFAULT_MAX_QUEUES	8U

/* As many as the volume will ask for. It uses those that are granted. */
int rblk_lanes_create(struct rblk_volume *volume)
{
	unsigned int i, count = min(num_online_cpus(), RBLK_DEFAULT_MAX_QUEUES);

	/* blk-mq has no use for more queues than there can be CPUs. */
	if (volume->spec.queues)
		count = min(volume->spec.queues, num_possible_cpus());
	volume->nr_polled_lanes = min(volume->spec.poll_queues, num_possible_cpus());
	count += volume->nr_polled_lanes;
	volume->lanes = kcalloc(count, sizeof(*volume->lanes), GFP_KERNEL);
	if (!volume->lanes)
		return -ENOMEM;

	volume->nr_lanes = count;
	for (i = 0; i < count; i++) {
		spin_lock_init(&volume->lanes[i].lock);
		spin_lock_init(&volume->lanes[i].poll_lock);
		volume->lanes[i].volume = volume;
	}
	return 0;
}

void rblk_lanes_join(struct rblk_epoch *epoch)
{
	unsigned int i;

	for (i = 0; i < epoch->nr_queues; i++) {
		struct rblk_lane *lane = epoch->queues[i]->lane;

		spin_lock(&lane->poll_lock);
		spin_lock_bh(&lane->lock);
		lane->queues[lane->nr_queues++] = epoch->queues[i];
		spin_unlock_bh(&lane->lock);
		spin_unlock(&lane->poll_lock);
	}
}

static void rblk_lane_leave(struct rblk_io_queue *queue)
{
	struct rblk_lane *lane = queue->lane;
	unsigned int i;

	spin_lock(&lane->poll_lock);
	spin_lock_bh(&lane->lock);
	for (i = 0; i < lane->nr_queues; i++)
		if (lane->queues[i] == queue)
			lane->queues[i] = lane->queues[--lane->nr_queues];
	if (lane->open == queue)
		lane->open = NULL;
	spin_unlock_bh(&lane->lock);
	spin_unlock(&lane->poll_lock);
}

/* After this no submitter or poller is in the epoch's queues, whether or not they joined. */
void rblk_lanes_leave(struct rblk_epoch *epoch)
{
	unsigned int i;

	for (i = 0; i < epoch->nr_queues; i++)
		rblk_lane_leave(epoch->queues[i]);
}

/*
 * Returns the queue for a new batch, or NULL. It is the one with least
 * outstanding, so a slow or silent path gets little. Equals take turns.
 */
struct rblk_io_queue *rblk_lane_choose(struct rblk_lane *lane)
{
	struct rblk_io_queue *best = NULL;
	unsigned int i, least = UINT_MAX;

	lockdep_assert_held(&lane->lock);

	for (i = 0; i < lane->nr_queues; i++) {
		struct rblk_io_queue *queue = lane->queues[(lane->turn + i) % lane->nr_queues];
		unsigned int load = queue->nr_sent - READ_ONCE(queue->nr_ended);

		if (load < least && !rblk_domain_error(queue->fabric.domain)) {
			least = load;
			best = queue;
		}
	}
	lane->turn++;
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
unsigned long rblk_lanes_oldest(struct rblk_volume *volume)
{
	unsigned long oldest = jiffies;
	struct rblk_lane *lane;
	unsigned int i;

	for (lane = volume->lanes; lane < volume->lanes + volume->nr_lanes; lane++) {
		spin_lock_bh(&lane->lock);
		for (i = 0; i < lane->nr_queues; i++)
			oldest = rblk_queue_oldest(lane->queues[i], oldest);
		spin_unlock_bh(&lane->lock);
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
 * For each beat. Returns the longest that a queue of @epoch has waited, with no
 * answer, for requests that the target's disk does not have.
 */
unsigned int rblk_lanes_count_stuck(struct rblk_epoch *epoch, unsigned int beat_ms)
{
	u64 idle = READ_ONCE(epoch->idle_queues);
	struct rblk_volume *volume = epoch->volume;
	unsigned int i, ms, longest = 0;
	struct rblk_lane *lane;

	for (lane = volume->lanes; lane < volume->lanes + volume->nr_lanes; lane++, idle >>= 1) {
		spin_lock_bh(&lane->lock);
		for (i = 0; i < lane->nr_queues; i++) {
			if (lane->queues[i]->fabric.domain != &epoch->domain)
				continue;
			ms = rblk_count_stuck(lane->queues[i], idle & 1, beat_ms);
			longest = max(longest, ms);
		}
		spin_unlock_bh(&lane->lock);
	}
	return longest;
}

/* A request can be failed only by ending its epoch, which has its pages. */
void rblk_lanes_enforce_no_path(struct rblk_volume *volume)
{
	struct rblk_lane *lane;
	unsigned int i;

	if (READ_ONCE(volume->spec.policy.no_path) == RBLK_NO_PATH_WAIT)
		return;
	for (lane = volume->lanes; lane < volume->lanes + volume->nr_lanes; lane++) {
		spin_lock_bh(&lane->lock);
		for (i = 0; i < lane->nr_queues; i++)
			if (rblk_overdue(volume, rblk_queue_oldest(lane->queues[i], jiffies)))
				rblk_domain_fail(lane->queues[i]->fabric.domain, -ETIMEDOUT,
						 "a request had no answer within no_path");
		spin_unlock_bh(&lane->lock);
	}
}

u64 rblk_path_stat(const struct rblk_volume *volume, unsigned int slot,
		   enum rblk_stat stat)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < volume->nr_lanes; i++)
		sum += READ_ONCE(volume->lanes[i].stats[slot][stat]);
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
