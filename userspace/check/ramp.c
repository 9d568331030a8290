// SPDX-License-Identifier: GPL-2.0
#include "check/ramp.h"

#define COLLAPSED_BELOW	0.7

/* A disk can slow down under load too, but it loses no packets. */
static bool has_collapsed(const struct step *step, const struct step *best)
{
	return step->rate < COLLAPSED_BELOW * best->rate && step->disk_share < 0.5 &&
	       best->retransmissions >= 0 && step->retransmissions > best->retransmissions;
}

/* Requests pile up in front of the limit, so the deepest step shows it best. */
struct ramp_verdict ramp_judge(const struct step *steps, size_t count)
{
	const struct step *last = &steps[count - 1], *best = steps, *worst = NULL;

	for (const struct step *step = steps; step <= last; step++)
		if (step->rate > best->rate)
			best = step;
	for (const struct step *step = best + 1; step <= last; step++)
		if (has_collapsed(step, best) && (!worst || step->rate < worst->rate))
			worst = step;
	if (worst)
		return (struct ramp_verdict) { LIMIT_COLLAPSE, best, worst };
	if (last->mostly_queued)
		return (struct ramp_verdict) { LIMIT_QUEUE, best, last };
	if (last->disk_share >= 0.5)
		return (struct ramp_verdict) { LIMIT_DISK, best, last };
	return (struct ramp_verdict) { LIMIT_LINK, best, last };
}
