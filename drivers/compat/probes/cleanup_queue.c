// SPDX-License-Identifier: GPL-2.0
/* Deleting a disk does not yet end its queue. */
#include <linux/blkdev.h>

static __maybe_unused void probe(struct request_queue *q)
{
	blk_cleanup_queue(q);
}
