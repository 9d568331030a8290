// SPDX-License-Identifier: GPL-2.0
/* Requests can be ended in a batch. */
#include <linux/blk-mq.h>

static __maybe_unused void probe(struct io_comp_batch *batch)
{
	blk_mq_end_request_batch(batch);
}
