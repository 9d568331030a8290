/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the target's state files, in each format that it has written. */
#ifndef RBLK_TOOL_STATE_FILE_H
#define RBLK_TOOL_STATE_FILE_H

#include <time.h>

#include <common/state-format.h>

#define STATE_FILE_SUFFIX	".state"

struct state_file {
	time_t written;
	struct rblk_state record;
};

/* Returns it for the caller to free, or NULL if it is unreadable, damaged or too new. */
struct state_file *state_file_read(const char *path);

#endif
