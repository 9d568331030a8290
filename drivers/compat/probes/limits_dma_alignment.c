// SPDX-License-Identifier: GPL-2.0
/* The alignment of buffers is among a queue's limits. */
#include <linux/blkdev.h>

static __maybe_unused unsigned int probe(struct queue_limits *limits)
{
	return limits->dma_alignment;
}
