// SPDX-License-Identifier: GPL-2.0
/* A block device is frozen through its holder. */
#include <linux/blkdev.h>

static __maybe_unused bool probe(struct block_device *bdev)
{
	return bdev->bd_holder_ops->freeze;
}
