/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_CACHE_H
#define RBLK_CACHE_H

#include <linux/workqueue.h>

#include "state.h"

struct rblk_reason;
struct rblk_volume;

/* Completed writes that needed a flush. It must never go back, or a loss could go unseen. */
struct rblk_write_count {
	u64 value;
};

/* What a volume knows of its target's write cache. */
struct rblk_cache {
	u64 covered;			/* cached writes now flushed; under the volume's lock */
	struct workqueue_struct *flush_wq;	/* its own, since a flush can wait out an outage */
	struct work_struct flush_work;

	/* For the volume's watch alone. */
	u64 writes_seen;
	unsigned long written;		/* when that last rose */
	bool pins_module;
};

/* For the one completion handler that has @count, before it ends the write. */
static inline void rblk_cache_count_write(struct rblk_write_count *count)
{
	WRITE_ONCE(count->value, count->value + 1);
}

int rblk_cache_init(struct rblk_cache *cache);
void rblk_cache_stop(struct rblk_cache *cache);
u64 rblk_cache_writes(const struct rblk_volume *volume);
bool rblk_cache_unflushed(const struct rblk_volume *volume);
void rblk_cache_flushed(struct rblk_volume *volume, u64 covers);
void rblk_cache_flush_if_idle(struct rblk_volume *volume);
int rblk_cache_flush_before_detach(struct rblk_volume *volume, struct rblk_reason *why);
void rblk_cache_pin_module(struct rblk_volume *volume, enum rblk_volume_state state);
void rblk_cache_unpin_module(struct rblk_volume *volume);

#endif
