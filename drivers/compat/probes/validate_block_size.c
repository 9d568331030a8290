// SPDX-License-Identifier: GPL-2.0
/* The block layer says which sizes of block it takes. */
#include <linux/blkdev.h>

static __maybe_unused int probe(void)
{
	return blk_validate_block_size(SECTOR_SIZE);
}
