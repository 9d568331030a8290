/* SPDX-License-Identifier: GPL-2.0 */
/* Exports of which only a state file is left, with hosts that wait to resume. */
#ifndef RBLK_TOOL_SUSPENDED_H
#define RBLK_TOOL_SUSPENDED_H

#include "kernel/exports.h"

/*
 * Returns them in the shape of the kernel's @exports; only root finds any. One whose
 * name is unknown, or is another's too, goes by its id.
 */
struct exports suspended_read(const struct exports *exports);

/* The same, beside the exports that the kernel has now. */
struct exports suspended_list(void);

bool is_suspended(const char *name);

/* These remove state files, but none that an export has. Each returns an exit status. */
int suspended_give_up(const char *id);
int suspended_remove_if_idle(const char *id);
int suspended_remove_all_idle(void);

#endif
