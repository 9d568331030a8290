/* SPDX-License-Identifier: GPL-2.0 */
/* The volume group that a pool gets on a blank disk. Each returns an exit status. */
#ifndef RBLK_TOOL_POOL_GROUP_H
#define RBLK_TOOL_POOL_GROUP_H

#include "util/list.h"

#define GROUP_TAG	"rblk.made"

/* Lists the disks of @group, if pool_add() has made that. */
int group_list_own_disks(const char *group, struct strings *disks);

/* Overwrites all that no logical volume has. */
int group_erase_free_space(const char *group);

/* LVM refuses if somebody has made another logical volume in it. */
int group_remove(const char *group, const struct strings *disks);

#endif
