/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_BACKOFF_H
#define RBLK_BACKOFF_H

#include <common/shim.h>

/*
 * When a path is to connect, and for how long it is to try. Its owner serialises the
 * calls, and takes each @now_ms from one clock that never goes back.
 */
struct rblk_backoff {
	u64 changed_ms;			/* when it last came up or went down */
	u64 tried_ms;			/* when the latest attempt began */
	unsigned int attempts;		/* since it went down */
	unsigned int flaps;		/* falls, with no steady life between them */
};

void rblk_backoff_init(struct rblk_backoff *backoff, u64 now_ms);
void rblk_backoff_rise(struct rblk_backoff *backoff, u64 now_ms);
void rblk_backoff_fall(struct rblk_backoff *backoff, u64 now_ms);

/* Counts an attempt, and returns for how many ms it is to wait for a silent target. */
unsigned int rblk_backoff_begin(struct rblk_backoff *backoff, u64 now_ms);

/* Returns the ms until the next attempt. @random is any number, for the jitter. */
unsigned int rblk_backoff_delay(const struct rblk_backoff *backoff, u64 now_ms, u32 random);

/* Returns the ms for which a path that has just fallen should stay out, if another is up. */
unsigned int rblk_backoff_damping(const struct rblk_backoff *backoff);

#endif
