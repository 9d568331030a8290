// SPDX-License-Identifier: GPL-2.0
/*
 * When a path tries to connect. Both the pause between attempts and the length
 * of each grow with the outage, so the wait after a repair is a small part of
 * it. Attempts are short because rdma_cm repeats a lost request only after 4 s.
 */
#include <linux/jiffies.h>
#include <linux/random.h>

#include <rblk/fabric.h>

#include "backoff.h"

#define RBLK_OUTAGE_FRACTION	10
#define RBLK_FIRST_DELAY_MS	20U
#define RBLK_SHORT_DELAY_MS	200U
#define RBLK_LONGEST_DELAY_MS	2000U
#define RBLK_SHORTEST_TRY_MS	500U
#define RBLK_LONGEST_TRY_MS	5000U

/* A connection that ends sooner is a flap. */
#define RBLK_STEADY_MS		30000
#define RBLK_FLAPS_FORGIVEN	2
#define RBLK_MAX_DOUBLINGS	5U

void rblk_backoff_rise(struct rblk_backoff *backoff)
{
	backoff->changed = jiffies;
}

void rblk_backoff_fall(struct rblk_backoff *backoff)
{
	if (rblk_ms_since(backoff->changed) >= RBLK_STEADY_MS)
		backoff->flaps = 0;
	backoff->flaps++;
	backoff->changed = jiffies;
	backoff->attempts = 0;
}

static unsigned int rblk_outage_share(const struct rblk_backoff *backoff)
{
	return rblk_ms_since(backoff->changed) / RBLK_OUTAGE_FRACTION;
}

/* Counts an attempt, and returns when it is to give up on a silent target. */
unsigned long rblk_backoff_begin(struct rblk_backoff *backoff)
{
	backoff->attempts++;
	backoff->tried = jiffies;
	return jiffies + msecs_to_jiffies(clamp(rblk_outage_share(backoff),
						RBLK_SHORTEST_TRY_MS,
						RBLK_LONGEST_TRY_MS));
}

/* So that the nodes of a target that has restarted do not all come at once. */
static unsigned long rblk_jitter(unsigned int ms)
{
	return msecs_to_jiffies(ms - get_random_u32_below(ms / 2 + 1));
}

/* Returns the jiffies until the next attempt. */
unsigned long rblk_backoff_delay(const struct rblk_backoff *backoff)
{
	unsigned int failures = backoff->attempts + max(backoff->flaps, 1U) - 1;
	unsigned int spent = rblk_ms_since(backoff->tried);
	unsigned int ms;

	if (!failures)
		return 0;
	ms = min(RBLK_FIRST_DELAY_MS << min(failures - 1, RBLK_MAX_DOUBLINGS),
		 RBLK_SHORT_DELAY_MS);
	ms = clamp(rblk_outage_share(backoff), ms, RBLK_LONGEST_DELAY_MS);
	return rblk_jitter(ms - min(ms, spent));
}

/* Returns the jiffies for which a path that has just fallen should stay out. */
unsigned long rblk_backoff_damping(const struct rblk_backoff *backoff)
{
	if (backoff->attempts || backoff->flaps <= RBLK_FLAPS_FORGIVEN)
		return 0;
	return (unsigned long)HZ << min(backoff->flaps - RBLK_FLAPS_FORGIVEN,
					RBLK_MAX_DOUBLINGS);
}
