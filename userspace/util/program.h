/* SPDX-License-Identifier: GPL-2.0 */
/* Running another program. No shell sees its arguments. */
#ifndef RBLK_TOOL_UTIL_PROGRAM_H
#define RBLK_TOOL_UTIL_PROGRAM_H

#include <stdlib.h>

#include "util/list.h"

/*
 * Takes over @words, of which the first is looked for in PATH and in sbin. What it says on
 * stderr is noted only if it fails. Unless @output is NULL, it gets what the program has
 * printed, for the caller to free even after a failure. Returns an exit status, which is
 * @if_it_fails for a program that could be started, and failed.
 */
int program_run_as(struct strings *words, char **output, int if_it_fails);

static inline int program_run(struct strings *words, char **output)
{
	return program_run_as(words, output, EXIT_FAILURE);
}

#endif
