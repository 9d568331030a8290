/* SPDX-License-Identifier: GPL-2.0 */
/* Removing a pool. */
#ifndef RBLK_TOOL_POOL_REMOVAL_H
#define RBLK_TOOL_POOL_REMOVAL_H

enum pool_remains { POOL_ERASE_DATA, POOL_LEAVE_DATA };

/* It must have no volume. Only what pool_add() made is removed. Returns an exit status. */
int pool_remove(const char *name, enum pool_remains remains);

#endif
