/* SPDX-License-Identifier: GPL-2.0 */
/* The target module as a whole. Each int is an exit status, and says what is amiss. */
#ifndef RBLK_TOOL_KERNEL_TARGET_H
#define RBLK_TOOL_KERNEL_TARGET_H

#include "util/field.h"

struct target_state {
	unsigned long long memory_used;
	unsigned long long memory_cap;
};

extern const struct field target_fields[];

/* Returns false if the module is not loaded. */
bool target_read(struct target_state *target);

/* Loads the module, unless it is there. */
int require_target_module(void);

/* Loads the module and mounts configfs, if they are not there. */
int require_target(void);

/* Creates the directory of the loaded target's state files, unless it is there. */
int require_state_dir(void);

/* Returns that directory, even while the target is not loaded, for the caller to free. */
char *state_dir_path(void);

#endif
