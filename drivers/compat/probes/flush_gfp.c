// SPDX-License-Identifier: GPL-2.0
/* A flush is told how to allocate. */
#include <linux/blkdev.h>

static __maybe_unused int probe(struct block_device *bdev)
{
	return blkdev_issue_flush(bdev, GFP_KERNEL);
}
