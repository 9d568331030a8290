// SPDX-License-Identifier: GPL-2.0
/* An operation and its flags have a type. */
#include <linux/blkdev.h>

static __maybe_unused blk_opf_t probe(void)
{
	return REQ_OP_READ;
}
