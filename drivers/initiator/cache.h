/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_CACHE_H
#define RBLK_CACHE_H

#include <linux/workqueue.h>

#include "state.h"

struct rblk_reason;
struct rblk_volume;
struct shrinker;

/* The flushes that a volume makes of its own accord. */
struct rblk_cache {
	struct workqueue_struct *flush_wq;	/* its own, since a flush can wait out an outage */
	struct work_struct flush_work;
	struct work_struct make_room_work;
	struct work_struct survey_work;
	struct shrinker *shrinker;		/* NULL unless it uses the target's cache */
	bool is_drained;			/* the flush work has ended since a detach began */

	/* For the volume's watch alone. */
	u64 position_seen;
	unsigned long written;		/* when that last rose */
	bool pins_module;
};

int rblk_cache_init(struct rblk_cache *cache);
int rblk_cache_start(struct rblk_volume *volume);
void rblk_cache_stop(struct rblk_cache *cache);
size_t rblk_cache_limit(const struct rblk_volume *volume);
void rblk_cache_flush_soon(struct rblk_volume *volume);
void rblk_cache_make_room(struct rblk_volume *volume);
void rblk_cache_tend(struct rblk_volume *volume);
int rblk_cache_flush_before_detach(struct rblk_volume *volume, struct rblk_reason *why);
void rblk_cache_pin_module(struct rblk_volume *volume, enum rblk_volume_state state);
void rblk_cache_unpin_module(struct rblk_volume *volume);

#endif
