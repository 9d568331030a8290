/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool's gate is all that the kernel has of it: a folder in configfs, with the grants
 * under which nodes may petition. Each int is an exit status.
 */
#ifndef RBLK_TOOL_KERNEL_GATES_H
#define RBLK_TOOL_KERNEL_GATES_H

#include "settings/export.h"
#include "util/list.h"

#define MAX_POOLS	32

struct strings gates_list(void);
bool gate_exists(const char *name);

/* Fills in the key and the grants of @access, for the caller to free. False if it is closed. */
bool gate_read(const char *name, struct export_settings *access);

/* Whether it is open, with the key and the grants of @access */
bool gate_matches(const char *name, const struct export_settings *access);

/* Makes that so, and loads the module if it must. The keys must be loaded. */
int gate_open(const char *name, const struct export_settings *access);

/* It need not be open. */
int gate_close(const char *name);
int gates_close_all(void);

#endif
