/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs in a process each, so that a hung disk or a dead target holds up no other. */
#ifndef RBLK_TOOL_PARALLEL_H
#define RBLK_TOOL_PARALLEL_H

#include <stddef.h>

/* Returns an exit status. */
typedef int (*job_fn)(void *context, size_t index);

/* Runs @job for each index below @count. Fails if any does. */
int side_by_side(size_t count, job_fn job, void *context);

#endif
