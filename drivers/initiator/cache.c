// SPDX-License-Identifier: GPL-2.0
/*
 * When a volume flushes the target's cache unasked: once it is idle, before its journal
 * is full, when memory is short, and before it goes. No writer waits for any of these.
 */
#include <linux/blkdev.h>
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <common/reason.h>
#include <common/spec.h>
#include <compat/shrinker.h>
#include <rblk/fabric.h>

#include "cache.h"
#include "disk.h"
#include "journal.h"
#include "landmarks.h"
#include "state.h"
#include "volume.h"

#define RBLK_IDLE_FLUSH_MS	400
#define RBLK_LATE_FLUSH_MS	900
#define RBLK_LAST_FLUSH_SECONDS	10
/* Reclaim asks for a little all the time, on a host whose memory is merely in use. */
#define RBLK_SHRINK_BATCH	(SZ_4M >> PAGE_SHIFT)

static void rblk_cache_flush_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, cache.flush_work);

	if (rblk_journal_unflushed(&volume->journal))
		rblk_disk_flush(&volume->disk);
	WRITE_ONCE(volume->cache.is_drained, true);
	wake_up_all(&volume->wait);
}

void rblk_cache_flush_soon(struct rblk_volume *volume)
{
	queue_work(volume->cache.flush_wq, &volume->cache.flush_work);
}

/* Of the journal's memory, in bytes. */
size_t rblk_cache_limit(const struct rblk_volume *volume)
{
	return (size_t)READ_ONCE(volume->spec.policy.replay_mib) * SZ_1M;
}

/* The other half is for what completes during the flush. */
static bool rblk_cache_crowded(const struct rblk_volume *volume)
{
	return rblk_journal_memory(&volume->journal) >= rblk_cache_limit(volume) / 2;
}

static void rblk_cache_make_room_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, cache.make_room_work);

	/* It is queued again all through its own flush. */
	rblk_journal_reap(&volume->journal);
	if (rblk_cache_crowded(volume))
		rblk_disk_flush(&volume->disk);
}

/* For whoever has added to the journal. */
void rblk_cache_make_room(struct rblk_volume *volume)
{
	if (unlikely(rblk_cache_crowded(volume)) && !work_pending(&volume->cache.make_room_work))
		queue_work(volume->cache.flush_wq, &volume->cache.make_room_work);
}

static unsigned long rblk_cache_count(struct shrinker *shrinker, struct shrink_control *control)
{
	const struct rblk_volume *volume = rblk_shrinker_data(shrinker);
	size_t flushable = READ_ONCE(volume->nr_up) ? rblk_journal_memory(&volume->journal) : 0;

	return (rblk_spares_memory(&volume->journal.spares) + flushable) >> PAGE_SHIFT;
}

/* What is in the journal comes free later, since reclaim must never wait for the target. */
static unsigned long rblk_cache_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	struct rblk_volume *volume = rblk_shrinker_data(shrinker);
	size_t freed = rblk_spares_free(&volume->journal.spares, control->nr_to_scan << PAGE_SHIFT);

	if (freed)
		return freed >> PAGE_SHIFT;
	rblk_cache_flush_soon(volume);
	return SHRINK_STOP;
}

/* A detach would fail a survey's I/O, and the block layer would log that as an error. */
static bool rblk_cache_is_at_rest(struct rblk_volume *volume)
{
	return !rblk_journal_unflushed(&volume->journal) &&
	       (READ_ONCE(volume->cache.is_drained) || !READ_ONCE(volume->nr_up));
}

/*
 * For a volume that is RBLK_VOLUME_DETACHING. Nobody will be left to learn of a crash, so leave
 * nothing for one to lose.
 */
int rblk_cache_flush_before_detach(struct rblk_volume *volume, struct rblk_reason *why)
{
	long left;

	WRITE_ONCE(volume->cache.is_drained, false);
	/* The queue is ordered, so this follows a survey that has begun. */
	rblk_cache_flush_soon(volume);
	left = wait_event_killable_timeout(volume->wait,
					   rblk_cache_is_at_rest(volume) || READ_ONCE(volume->err),
					   RBLK_LAST_FLUSH_SECONDS * HZ);
	if (!rblk_journal_unflushed(&volume->journal))
		return 0;
	if (left < 0)
		return rblk_explain(why, -EINTR, "interrupted");
	if (READ_ONCE(volume->err))
		return rblk_explain(why, -EIO,
				    "it failed before its last writes were flushed, so they may be lost");
	return rblk_explain(why, -EIO,
			    "its last writes could not be flushed in %d s, and may be lost if it is detached now",
			    RBLK_LAST_FLUSH_SECONDS);
}

void rblk_cache_unpin_module(struct rblk_volume *volume)
{
	if (volume->cache.pins_module)
		module_put(THIS_MODULE);
	volume->cache.pins_module = false;
}

/* For the volume's watch. Unloading detaches, and can be refused only beforehand. */
void rblk_cache_pin_module(struct rblk_volume *volume, enum rblk_volume_state state)
{
	if (!rblk_journal_unflushed(&volume->journal) ||
	    (state == RBLK_LIVE && rblk_ms_since(volume->cache.written) < RBLK_LATE_FLUSH_MS))
		rblk_cache_unpin_module(volume);
	else if (!volume->cache.pins_module)
		volume->cache.pins_module = try_module_get(THIS_MODULE);
}

static void rblk_cache_survey_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, cache.survey_work);

	if (READ_ONCE(volume->stage) != RBLK_VOLUME_DETACHING)
		rblk_landmarks_survey(volume);
}

/* For the watch of a live volume. */
void rblk_cache_tend(struct rblk_volume *volume)
{
	u64 position = rblk_journal_position(&volume->journal);

	if (rblk_landmarks_want_survey(volume))
		queue_work(volume->cache.flush_wq, &volume->cache.survey_work);
	if (position != volume->cache.position_seen) {
		volume->cache.position_seen = position;
		volume->cache.written = jiffies;
	} else if (rblk_ms_since(volume->cache.written) >= RBLK_IDLE_FLUSH_MS &&
		   rblk_journal_unflushed(&volume->journal)) {
		rblk_cache_flush_soon(volume);
	}
}

int rblk_cache_init(struct rblk_cache *cache)
{
	INIT_WORK(&cache->flush_work, rblk_cache_flush_work);
	INIT_WORK(&cache->make_room_work, rblk_cache_make_room_work);
	INIT_WORK(&cache->survey_work, rblk_cache_survey_work);
	cache->flush_wq = alloc_ordered_workqueue("rblk_flush", 0);
	return cache->flush_wq ? 0 : -ENOMEM;
}

/* For an admitted volume that has no disk yet. */
int rblk_cache_start(struct rblk_volume *volume)
{
	struct shrinker *shrinker;
	int err;

	if (!rblk_volume_caches(volume))
		return 0;
	shrinker = shrinker_alloc(0, "rblk-journal:%s", volume->spec.name);
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = rblk_cache_count;
	shrinker->scan_objects = rblk_cache_scan;
	shrinker->batch = RBLK_SHRINK_BATCH;
	rblk_shrinker_data(shrinker) = volume;
	err = rblk_shrinker_register(shrinker);
	if (err)
		return err;
	volume->cache.shrinker = shrinker;
	return rblk_volume_read_only(volume) ? 0 : rblk_landmarks_create(volume);
}

/* The volume's paths must have gone, so that no flush waits on the target. */
void rblk_cache_stop(struct rblk_cache *cache)
{
	shrinker_free(cache->shrinker);
	cancel_work_sync(&cache->flush_work);
	cancel_work_sync(&cache->make_room_work);
	cancel_work_sync(&cache->survey_work);
	destroy_workqueue(cache->flush_wq);
}
