// SPDX-License-Identifier: GPL-2.0
/*
 * The drive starts with a full buffer, and drops to its slowest speed as soon as
 * that is less than full. It stops if the buffer runs out even so.
 */
#include <math.h>
#include <strings.h>

#include <common/shim.h>

#include "check/tape.h"

/* Where models differ, the most demanding. The buffers are estimates. */
static const struct drive drives[] = {
	{ "lto5",	140 * MEGABYTE,	40 * MEGABYTE,	256 * MEGABYTE },
	{ "lto6",	160 * MEGABYTE,	53 * MEGABYTE,	512 * MEGABYTE },
	{ "lto7",	300 * MEGABYTE,	101 * MEGABYTE,	512 * MEGABYTE },
	{ "lto8",	360 * MEGABYTE,	112 * MEGABYTE,	512 * MEGABYTE },
	{ "lto9",	400 * MEGABYTE,	177 * MEGABYTE,	1000 * MEGABYTE },
	{ "lto10",	400 * MEGABYTE,	162 * MEGABYTE,	1000 * MEGABYTE },
};

const struct drive *tape_find_drive(const char *name)
{
	size_t length = strlen("lto");
	const char *generation;

	if (strncasecmp(name, "lto", length))
		return NULL;
	/* The drives themselves are labelled "LTO-8" or "LTO 8". */
	generation = name + length + strspn(name + length, "-_ ");
	for (size_t i = 0; i < ARRAY_SIZE(drives); i++)
		if (!strcmp(generation, drives[i].name + length))
			return &drives[i];
	return NULL;
}

static double slowest_second(const struct trace *trace)
{
	double slowest = INFINITY;

	for (size_t i = 0; i + TICKS_PER_SECOND <= trace->nr_ticks; i++)
		slowest = fmin(slowest, trace_rate(trace, i, TICKS_PER_SECOND));
	return slowest;
}

static double longest_stall(const struct trace *trace)
{
	double longest = 0, ticks = 0;

	for (size_t i = 0; i < trace->nr_ticks; i++) {
		ticks = trace->bytes[i] > 0 ? 0 : ticks + 1;
		longest = fmax(longest, ticks);
	}
	return longest / TICKS_PER_SECOND;
}

/* The furthest that the stream falls behind a steady @rate. Being ahead saves nothing up. */
static double deepest_deficit(const struct trace *trace, double rate)
{
	double deepest = 0, deficit = 0;

	for (size_t i = 0; i < trace->nr_ticks; i++) {
		deficit = fmax(0, deficit + rate / TICKS_PER_SECOND - trace->bytes[i]);
		deepest = fmax(deepest, deficit);
	}
	return deepest;
}

struct tape_verdict tape_play(const struct trace *trace, const struct drive *drive,
			      double compression)
{
	struct tape_verdict verdict = {
		.full_rate	= drive->full_rate * compression,
		.needed_rate	= drive->slowest_rate * compression,
		.mean_rate	= trace_rate(trace, 0, trace->nr_ticks),
		.slowest_second	= slowest_second(trace),
		.longest_stall	= longest_stall(trace),
	};
	double missing = deepest_deficit(trace, verdict.needed_rate) - drive->buffer * compression;

	verdict.too_slow = verdict.mean_rate < verdict.needed_rate;
	verdict.stops = verdict.too_slow || missing > 0;
	if (verdict.stops && !verdict.too_slow)
		verdict.missing_buffer = missing;
	return verdict;
}
