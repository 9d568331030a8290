// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "kernel/state.h"
#include "kernel/time-spent.h"

static struct time_spent divide(double total_ns, double disk_ns, double queued_ns)
{
	/* The counters are not read at one instant, nor kept by one clock. */
	return (struct time_spent){ total_ns, disk_ns, queued_ns,
				    fmax(0, total_ns - disk_ns - queued_ns) };
}

struct time_spent time_spent_read(struct json_object *stats)
{
	return divide((double)state_number(stats, "round_trip_time_ns"),
		      (double)state_number(stats, "disk_time_ns"),
		      (double)state_number(stats, "queued_time_ns"));
}

struct time_spent time_spent_between(struct time_spent before, struct time_spent after)
{
	return divide(fdim(after.total_ns, before.total_ns), fdim(after.disk_ns, before.disk_ns),
		      fdim(after.queued_ns, before.queued_ns));
}
