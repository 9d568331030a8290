// SPDX-License-Identifier: GPL-2.0
/* A disk tells how many have it open. */
#include <linux/blkdev.h>

static __maybe_unused unsigned int probe(struct gendisk *disk)
{
	return disk_openers(disk);
}
