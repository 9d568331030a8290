// SPDX-License-Identifier: GPL-2.0
/* A driver hears when its disk is freed. */
#include <linux/blkdev.h>

static __maybe_unused bool probe(const struct block_device_operations *ops)
{
	return ops->free_disk;
}
