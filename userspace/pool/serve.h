/* SPDX-License-Identifier: GPL-2.0 */
/* The monitor's side of petitions. See Documentation/ABI/dev-rblk. */
#ifndef RBLK_TOOL_POOL_SERVE_H
#define RBLK_TOOL_POOL_SERVE_H

#include <stdbool.h>
#include <sys/types.h>

/* It starts zeroed. */
struct server {
	bool has_taken;		/* over from any earlier monitor */
	pid_t worker;		/* or 0 for none, and then the rest means nothing */
	int lifeline;		/* a pipe that hangs up when it ends */
	unsigned long long number;
};

/*
 * For that long. Each is carried out by a child, which may go on after that. They go one at a
 * time, so that a petition whose host has given up cannot come after a later one.
 */
void serve_petitions(struct server *server, unsigned int seconds);

#endif
