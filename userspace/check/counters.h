/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's counts for a volume, and for the adapters that it uses. */
#ifndef RBLK_CHECK_COUNTERS_H
#define RBLK_CHECK_COUNTERS_H

#include "check/ramp.h"
#include "kernel/stats.h"

struct counters {
	struct volume_stats stats;
	long long retransmissions;	/* negative if no adapter counts them */
};

struct counters counters_read(const char *volume_name);

/* Fills in what they say of the time between them. */
void counters_compare(const struct counters *before, const struct counters *after,
		      struct step *step);

#endif
