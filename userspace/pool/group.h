/* SPDX-License-Identifier: GPL-2.0 */
/* The volume group that a pool gets on a blank disk. Each returns an exit status. */
#ifndef RBLK_TOOL_POOL_GROUP_H
#define RBLK_TOOL_POOL_GROUP_H

#include "util/list.h"

#define GROUP_PREFIX	"rblk."
#define GROUP_TAG	"rblk.made"
#define GROUP_THIN_POOL	"pool"

/* Lists the disks of @group, if pool_add() has made that. */
int group_list_own_disks(const char *group, struct strings *disks);

/* Names any logical volume in it, other than @except and what an erasure has left. */
int group_require_empty(const char *group, const char *except);

/* Overwrites all that no logical volume has. */
int group_erase_free_space(const char *group);

/* Frees the space that an erasure has taken, even one that was cut short. */
int group_end_erasure(const char *group);

int group_remove(const char *group, const struct strings *disks);

#endif
