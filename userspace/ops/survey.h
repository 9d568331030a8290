/* SPDX-License-Identifier: GPL-2.0 */
/* All that a plan must know of this host. It only looks. */
#ifndef RBLK_TOOL_SURVEY_H
#define RBLK_TOOL_SURVEY_H

#include "config/config.h"
#include "config/running.h"

/*
 * Fills in each entry's findings; one whose disk is elsewhere gets that device.
 * Returns what plan_make() takes, for running_free().
 */
struct running survey_host(struct config *config);

#endif
