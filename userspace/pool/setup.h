/* SPDX-License-Identifier: GPL-2.0 */
/* Making a pool. */
#ifndef RBLK_TOOL_POOL_SETUP_H
#define RBLK_TOOL_POOL_SETUP_H

#include "settings/pool.h"

/*
 * @device is a blank disk, or VG/THINPOOL. @lines are those of its file that say what
 * @settings do, which get their thin pool here. Returns an exit status.
 */
int pool_add(const char *name, const char *device, struct pool_settings *settings,
	     const char *lines);

#endif
