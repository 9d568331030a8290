/* SPDX-License-Identifier: GPL-2.0 */
/* Exports of which only a state file is left, with hosts that wait to resume. */
#ifndef RBLK_TOOL_SUSPENDED_H
#define RBLK_TOOL_SUSPENDED_H

#include <json.h>

/*
 * Returns an array for json_object_put(), shaped like the kernel's @exports; only root
 * finds any. One whose name is unknown, or is another's too, goes by its id.
 */
struct json_object *suspended_read(struct json_object *exports);

/* The same, beside the exports that the kernel has now. */
struct json_object *suspended_list(void);

/* Returns the one whose @key is @value, for json_object_put(), or NULL. */
struct json_object *suspended_find(const char *key, const char *value);

/* These remove state files, but none that an export has. Each returns an exit status. */
int suspended_give_up(const char *id);
int suspended_remove_if_idle(const char *id);
int suspended_remove_all_idle(void);

#endif
