/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_WATCH_H
#define RBLK_WATCH_H

#include <linux/workqueue.h>

#include <common/convert.h>

#include "state.h"

struct rblk_volume;

/* Part of a volume. */
struct rblk_watch {
	bool running;			/* under the volume's lock */
	struct delayed_work work;	/* alone changes the rest */
	enum rblk_volume_state announced;
	enum rblk_health health;	/* as announced */
};

static inline bool rblk_watch_running(const struct rblk_watch *watch)
{
	return watch->running;
}

static inline enum rblk_health rblk_watch_health(const struct rblk_watch *watch)
{
	return READ_ONCE(watch->health);
}

void rblk_watch_init(struct rblk_watch *watch);
void rblk_watch_start(struct rblk_volume *volume);
void rblk_watch_kick(struct rblk_volume *volume);
void rblk_watch_stop(struct rblk_volume *volume);

#endif
