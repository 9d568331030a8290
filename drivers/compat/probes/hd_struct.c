// SPDX-License-Identifier: GPL-2.0
/* A partition is not yet a block device, and a disk is made apart from its queue. */
#include <linux/blkdev.h>

static __maybe_unused sector_t probe(struct block_device *bdev)
{
	return bdev->bd_part->nr_sects;
}
