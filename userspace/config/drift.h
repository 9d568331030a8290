/* SPDX-License-Identifier: GPL-2.0 */
/* What the next boot would do otherwise than expected, as far as a glance can tell. */
#ifndef RBLK_TOOL_DRIFT_H
#define RBLK_TOOL_DRIFT_H

#include "config/config.h"

/*
 * Reads @config, and clears it again. @running has the kernel's objects of each
 * kind. Returns the "drift" array of rblk(8), for json_object_put().
 */
struct json_object *drift_find(struct config *config, struct json_object *running[NR_KINDS]);

#endif
