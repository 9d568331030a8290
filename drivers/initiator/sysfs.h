/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_SYSFS_H
#define RBLK_SYSFS_H

#include <linux/sysfs.h>

extern const struct attribute_group *rblk_volume_groups[];
extern const struct attribute_group *rblk_path_groups[];

#endif
