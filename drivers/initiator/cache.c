// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a crash of the target could lose a write that has completed. Each
 * queue counts its cached writes before it ends them. A flush notes the sum as
 * it is sent, and covers that many if it succeeds.
 */
#include <linux/blkdev.h>
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <common/reason.h>
#include <common/spec.h>
#include <compat/gendisk.h>
#include <rblk/fabric.h>

#include "cache.h"
#include "hctx.h"
#include "state.h"
#include "volume.h"

#define RBLK_IDLE_FLUSH_MS	400
#define RBLK_LATE_FLUSH_MS	900
#define RBLK_LAST_FLUSH_SECONDS	10

/* How many cached writes have ever completed, and so what a flush sent now would cover. */
u64 rblk_cache_writes(const struct rblk_volume *volume)
{
	struct rblk_hctx *hctx;
	unsigned int slot;
	u64 sum = 0;

	rblk_for_each_hctx(hctx, volume)
		for (slot = 0; slot < RBLK_MAX_PATHS; slot++)
			sum += READ_ONCE(hctx->tallies[slot].cached.value);
	return sum;
}

bool rblk_cache_unflushed(const struct rblk_volume *volume)
{
	return rblk_cache_writes(volume) > READ_ONCE(volume->cache.covered);
}

void rblk_cache_flushed(struct rblk_volume *volume, u64 covers)
{
	spin_lock_bh(&volume->lock);
	WRITE_ONCE(volume->cache.covered, max(volume->cache.covered, covers));
	spin_unlock_bh(&volume->lock);
}

static void rblk_cache_flush_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, cache.flush_work);

	if (rblk_cache_unflushed(volume))
		rblk_flush_disk(volume->disk.gendisk);
	wake_up_all(&volume->wait);
}

static void rblk_cache_flush_soon(struct rblk_volume *volume)
{
	queue_work(volume->cache.flush_wq, &volume->cache.flush_work);
}

/* Nobody will be left to learn of a crash, so leave nothing for one to lose. */
int rblk_cache_flush_before_detach(struct rblk_volume *volume, struct rblk_reason *why)
{
	long left;

	rblk_cache_flush_soon(volume);
	left = wait_event_killable_timeout(volume->wait,
					   !rblk_cache_unflushed(volume) || READ_ONCE(volume->err),
					   RBLK_LAST_FLUSH_SECONDS * HZ);
	if (!rblk_cache_unflushed(volume))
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
	if (!rblk_cache_unflushed(volume) ||
	    (state == RBLK_LIVE && rblk_ms_since(volume->cache.written) < RBLK_LATE_FLUSH_MS))
		rblk_cache_unpin_module(volume);
	else if (!volume->cache.pins_module)
		volume->cache.pins_module = try_module_get(THIS_MODULE);
}

/* For the volume's watch. */
void rblk_cache_flush_if_idle(struct rblk_volume *volume)
{
	u64 count = rblk_cache_writes(volume);

	if (count != volume->cache.writes_seen) {
		volume->cache.writes_seen = count;
		volume->cache.written = jiffies;
	} else if (rblk_ms_since(volume->cache.written) >= RBLK_IDLE_FLUSH_MS &&
		   rblk_cache_unflushed(volume)) {
		rblk_cache_flush_soon(volume);
	}
}

int rblk_cache_init(struct rblk_cache *cache)
{
	INIT_WORK(&cache->flush_work, rblk_cache_flush_work);
	cache->flush_wq = alloc_ordered_workqueue("rblk_flush", 0);
	return cache->flush_wq ? 0 : -ENOMEM;
}

/* The volume must have failed, so that no flush waits on the target. */
void rblk_cache_stop(struct rblk_cache *cache)
{
	cancel_work_sync(&cache->flush_work);
	destroy_workqueue(cache->flush_wq);
}
