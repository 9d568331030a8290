// SPDX-License-Identifier: GPL-2.0
/* A partition's statistics have a header of their own. */
#include <linux/blkdev.h>
#include <linux/part_stat.h>
