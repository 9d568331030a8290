// SPDX-License-Identifier: GPL-2.0
/*
 * When a path tries to connect. Both the pause between attempts and the length
 * of each grow with the outage, so the wait after a repair is a small part of
 * it. Attempts are short because rdma_cm repeats a lost request only after 4 s.
 */
#include <common/backoff.h>

#define RBLK_OUTAGE_FRACTION	10
#define RBLK_FIRST_DELAY_MS	20U
#define RBLK_SHORT_DELAY_MS	200U
#define RBLK_LONGEST_DELAY_MS	2000U
#define RBLK_SHORTEST_TRY_MS	500U
#define RBLK_LONGEST_TRY_MS	5000U

/* A connection that lasts this long clears the count of flaps. */
#define RBLK_STEADY_MS		30000
#define RBLK_FLAPS_FORGIVEN	2
#define RBLK_DAMPING_UNIT_MS	1000U
#define RBLK_MAX_DOUBLINGS	5U

static unsigned int rblk_elapsed_ms(u64 then_ms, u64 now_ms)
{
	return min_t(u64, now_ms - then_ms, UINT_MAX);
}

static unsigned int rblk_outage_share(const struct rblk_backoff *backoff, u64 now_ms)
{
	return rblk_elapsed_ms(backoff->changed_ms, now_ms) / RBLK_OUTAGE_FRACTION;
}

void rblk_backoff_init(struct rblk_backoff *backoff, u64 now_ms)
{
	*backoff = (struct rblk_backoff) { .changed_ms = now_ms };
}

void rblk_backoff_rise(struct rblk_backoff *backoff, u64 now_ms)
{
	backoff->changed_ms = now_ms;
}

void rblk_backoff_fall(struct rblk_backoff *backoff, u64 now_ms)
{
	if (rblk_elapsed_ms(backoff->changed_ms, now_ms) >= RBLK_STEADY_MS)
		backoff->flaps = 0;
	backoff->flaps++;
	backoff->changed_ms = now_ms;
	backoff->attempts = 0;
}

unsigned int rblk_backoff_begin(struct rblk_backoff *backoff, u64 now_ms)
{
	backoff->attempts++;
	backoff->tried_ms = now_ms;
	return clamp(rblk_outage_share(backoff, now_ms), RBLK_SHORTEST_TRY_MS, RBLK_LONGEST_TRY_MS);
}

unsigned int rblk_backoff_delay(const struct rblk_backoff *backoff, u64 now_ms, u32 random)
{
	unsigned int failures = backoff->attempts + max(backoff->flaps, 1U) - 1;
	unsigned int spent = rblk_elapsed_ms(backoff->tried_ms, now_ms);
	unsigned int ms;

	if (!failures)
		return 0;
	ms = min(RBLK_FIRST_DELAY_MS << min(failures - 1, RBLK_MAX_DOUBLINGS),
		 RBLK_SHORT_DELAY_MS);
	ms = clamp(rblk_outage_share(backoff, now_ms), ms, RBLK_LONGEST_DELAY_MS);
	ms -= min(ms, spent);
	/* So that the nodes of a target that has restarted do not all come at once. */
	return ms - random % (ms / 2 + 1);
}

unsigned int rblk_backoff_damping(const struct rblk_backoff *backoff)
{
	if (backoff->attempts || backoff->flaps <= RBLK_FLAPS_FORGIVEN)
		return 0;
	return RBLK_DAMPING_UNIT_MS << min(backoff->flaps - RBLK_FLAPS_FORGIVEN,
					   RBLK_MAX_DOUBLINGS);
}
