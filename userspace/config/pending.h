/* SPDX-License-Identifier: GPL-2.0 */
/* Where the files and the kernel disagree, for status. This asks no disk and no name server. */
#ifndef RBLK_TOOL_PENDING_H
#define RBLK_TOOL_PENDING_H

#include <json.h>

#include "config/entry.h"

/* Why what has a file is not up. Returns whether @reason differs from the last. */
bool pending_record(enum kind kind, const char *name, const char *reason);

void pending_clear(enum kind kind, const char *name);

/* Returns the "pending" array of rblk(8), for json_object_put(). */
struct json_object *pending_read(struct json_object *exports, struct json_object *volumes);

/* Returns its "drift" array likewise: the files that are bad, stray or unlike what runs. */
struct json_object *pending_read_drift(struct json_object *exports, struct json_object *volumes);

/* Says so if @name, which is running, has a file that would bring it back otherwise. */
void pending_warn(enum kind kind, const char *name);

#endif
