/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a new export so that a signal leaves nothing of it. */
#ifndef RBLK_TOOL_ENABLE_H
#define RBLK_TOOL_ENABLE_H

/*
 * Starts the export in @dir, and returns 0 or a negative errno. The caller blocks
 * all signals. One that would end the process ends the wait with -EINTR instead,
 * and stays pending. Then, as after SIGKILL, @dir is removed.
 */
int enable_or_remove(const char *dir);

#endif
