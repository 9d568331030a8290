// SPDX-License-Identifier: GPL-2.0
/* map_queues() returns nothing. */
#include <linux/blk-mq.h>

static const struct blk_mq_ops probe __maybe_unused = {
	.map_queues = (void (*)(struct blk_mq_tag_set *))NULL,
};
