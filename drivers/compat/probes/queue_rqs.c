// SPDX-License-Identifier: GPL-2.0
/* A driver can be given a whole plug at once. */
#include <linux/blk-mq.h>

static __maybe_unused bool probe(const struct blk_mq_ops *ops)
{
	return ops->queue_rqs;
}
