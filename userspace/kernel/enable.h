/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a new export so that a signal leaves nothing of it. */
#ifndef RBLK_TOOL_ENABLE_H
#define RBLK_TOOL_ENABLE_H

#include <uapi/rblk_admin.h>

/*
 * Starts the export @name, and returns 0 or a negative errno. The caller blocks
 * all signals. One that would end the process ends the wait with -EINTR instead,
 * and stays pending. Then, as after SIGKILL, the export is removed.
 */
int enable_or_remove(const char *name, struct rblk_admin_reply *reply);

#endif
