// SPDX-License-Identifier: GPL-2.0
/* A block device has its page cache, and does not show its inode. */
#include <linux/blkdev.h>

static __maybe_unused struct address_space *probe(struct block_device *bdev)
{
	return bdev->bd_mapping;
}
