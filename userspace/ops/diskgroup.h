/* SPDX-License-Identifier: GPL-2.0 */
/* Which exports lie on the same disks, which only sysfs can tell. */
#ifndef RBLK_TOOL_DISKGROUP_H
#define RBLK_TOOL_DISKGROUP_H

/* Returns the group for a new export of @device, for the caller to free, or NULL. */
char *diskgroup_choose(const char *device);

#endif
