/* SPDX-License-Identifier: GPL-2.0 */
/* Moving an export whose disk has gone onto that disk, now that it is back. */
#ifndef RBLK_TOOL_RESUME_H
#define RBLK_TOOL_RESUME_H

#include <json.h>
#include <stdbool.h>

/* Has it lost its disk? That stays so if an attempt to resume it has left it stopped. */
bool resume_is_due(struct json_object *export);

/* Returns the id by which its disk is known again, or NULL if it cannot resume by one. */
const char *resume_disk_id(struct json_object *export);

/*
 * Its keys, settings and hosts stay, even after a failure, so it can be tried
 * again. The caller holds the lock of its name. Returns an exit status.
 */
int resume_export(struct json_object *export, const char *device);

/* Forgets any failed attempt, as the export has been made anew or removed. */
void resume_cancel(const char *name);

#endif
