/* SPDX-License-Identifier: GPL-2.0 */
/* All that a plan must know of this host. It only looks. */
#ifndef RBLK_TOOL_SURVEY_H
#define RBLK_TOOL_SURVEY_H

#include "config/config.h"

/*
 * Fills in each entry's findings. Returns what plan_make() takes as @running,
 * for json_object_put().
 */
struct json_object *survey_host(struct config *config);

#endif
