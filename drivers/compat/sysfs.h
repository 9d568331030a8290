/* SPDX-License-Identifier: GPL-2.0 */
/* What has become const in sysfs. */
#ifndef RBLK_COMPAT_SYSFS_H
#define RBLK_COMPAT_SYSFS_H

#include <linux/kobject.h>

#include <compat/probes.h>

#ifdef RBLK_HAVE_CLASS_ATTR_CONST
#define rblk_class_const const
#else
#define rblk_class_const
#endif

#define rblk_kobj_type typeof(*((struct kobject *)NULL)->ktype)

#endif
