// SPDX-License-Identifier: GPL-2.0
/* A disk's new size is announced by set_capacity_and_notify(). */
#include <linux/blkdev.h>

static __maybe_unused bool probe(struct gendisk *disk)
{
	return set_capacity_and_notify(disk, 0);
}
