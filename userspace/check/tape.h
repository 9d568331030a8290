/* SPDX-License-Identifier: GPL-2.0 */
/* What a tape drive would make of a stream. Pure. */
#ifndef RBLK_CHECK_TAPE_H
#define RBLK_CHECK_TAPE_H

#include <stdbool.h>

#include "check/trace.h"

/* In bytes and bytes a second, after the drive's compression. */
struct drive {
	const char *name;
	double full_rate;
	double slowest_rate;
	double buffer;
};

/* In the host's bytes. */
struct tape_verdict {
	double full_rate;
	double needed_rate;
	double mean_rate;
	double slowest_second;
	double longest_stall;	/* seconds */
	bool stops;
	bool too_slow;		/* on average, so that no buffer would help for long */
	double missing_buffer;	/* if it stops, and is not too slow */
};

/* Returns NULL for an unknown name. */
const struct drive *tape_find_drive(const char *name);

/* @trace must last a second or more. */
struct tape_verdict tape_play(const struct trace *trace, const struct drive *drive,
			      double compression);

#endif
