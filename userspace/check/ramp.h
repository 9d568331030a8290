/* SPDX-License-Identifier: GPL-2.0 */
/* What limits a volume, judged from how it takes a rising load. Pure. */
#ifndef RBLK_CHECK_RAMP_H
#define RBLK_CHECK_RAMP_H

#include <stdbool.h>
#include <stddef.h>

struct step {
	unsigned int depth;
	double rate;			/* bytes a second */
	double disk_share;		/* of the time on the disk and the fabric */
	bool mostly_queued;		/* for longer than on both of those */
	long long retransmissions;	/* negative if unknown */
};

enum limit {
	LIMIT_DISK,
	LIMIT_LINK,
	LIMIT_QUEUE,
	LIMIT_COLLAPSE,
};

struct ramp_verdict {
	enum limit limit;
	const struct step *best;
	const struct step *telling;	/* the step that shows the limit */
};

/* @steps are in order of depth, and there is one at least. */
struct ramp_verdict ramp_judge(const struct step *steps, size_t count);

#endif
