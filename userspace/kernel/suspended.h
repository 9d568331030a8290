/* SPDX-License-Identifier: GPL-2.0 */
/* Exports of which only a state file is left, with hosts that wait to resume. */
#ifndef RBLK_TOOL_SUSPENDED_H
#define RBLK_TOOL_SUSPENDED_H

#include "kernel/exports.h"

/*
 * Returns them in the shape of the kernel's exports; only root finds any. One whose
 * name is unknown, or is another's too, goes by its id.
 */
struct exports suspended_list(void);

/* The same, without any that would clash with @exports, which were read earlier. */
struct exports suspended_read(const struct exports *exports);

/* If the state file of @id has hosts, returns the name in it for the caller to free; or NULL. */
char *suspended_name_of(const char *id);

bool is_suspended(const char *name);

/* These remove state files, but none that an export has. Each returns an exit status. */
int suspended_give_up(const char *id);
int suspended_remove_if_idle(const char *id);
int suspended_remove_all_idle(void);

#endif
