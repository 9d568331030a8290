/* SPDX-License-Identifier: GPL-2.0 */
/* For every file that writes to the kernel log. */
#ifndef RBLK_LOG_H
#define RBLK_LOG_H

#include <linux/printk.h>

/* Not at the top of each file, since a vendor's OFED has included printk.h before that. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#endif
