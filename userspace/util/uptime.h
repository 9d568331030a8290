/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_TOOL_UPTIME_H
#define RBLK_TOOL_UPTIME_H

#include <time.h>

/* In seconds, for deadlines and intervals */
static inline double uptime(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
