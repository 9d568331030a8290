// SPDX-License-Identifier: GPL-2.0
/* Whoever freezes a block device must keep its superblock for the thaw. */
#include <linux/blkdev.h>
#include <linux/fs.h>

static __maybe_unused int probe(struct block_device *bdev)
{
	return thaw_bdev(bdev, NULL);
}
