// SPDX-License-Identifier: GPL-2.0
/* One asks a block device what it can do, and not its queue. */
#include <linux/blkdev.h>

static __maybe_unused bool probe(struct block_device *bdev)
{
	return bdev_fua(bdev) && bdev_max_discard_sectors(bdev);
}
