// SPDX-License-Identifier: GPL-2.0
/* freeze_bdev() has its new name. RHEL 9 took that without the new mechanism. */
#include <linux/blkdev.h>

static __maybe_unused int probe(struct block_device *bdev)
{
	return bdev_freeze(bdev);
}
