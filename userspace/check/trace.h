/* SPDX-License-Identifier: GPL-2.0 */
/* When a stream's data arrived. */
#ifndef RBLK_CHECK_TRACE_H
#define RBLK_CHECK_TRACE_H

#include <stddef.h>

#define TICKS_PER_SECOND	100
#define MEGABYTE		1e6

struct trace {
	double *bytes;	/* in each tick, counted once all before them are there too */
	size_t nr_ticks;
};

/* In bytes a second, over @count ticks from @first. */
static inline double trace_rate(const struct trace *trace, size_t first, size_t count)
{
	double sum = 0;

	for (size_t i = first; i < first + count; i++)
		sum += trace->bytes[i];
	return sum * TICKS_PER_SECOND / (double)count;
}

#endif
