// SPDX-License-Identifier: GPL-2.0
/*
 * Polled hctxs, which come last among a volume's. Their queues raise no interrupt,
 * so their completions are handled by whoever waits for a request. The heartbeat
 * polls too, or a caller who paused would look like a dead queue.
 */
#include <linux/blk-mq.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include <rblk/fabric.h>

#include "hctx.h"
#include "io.h"
#include "volume.h"

/* A command's SEND, its reply, and an invalidation of our own. */
#define RBLK_COMPLETIONS_PER_TAG	3

/*
 * How many of @nr_queues take interrupts, which one always does. If the target gave
 * fewer queues than were asked for, both kinds share the shortfall.
 */
unsigned int rblk_interrupt_queues(const struct rblk_volume *volume, unsigned int nr_queues)
{
	const struct rblk_hctxs *hctxs = &volume->hctxs;
	unsigned int polled = DIV_ROUND_UP(nr_queues * hctxs->nr_polled, hctxs->count);

	return nr_queues - min(polled, nr_queues - 1);
}

/* Returns the number of completions; 0 too if another CPU is at it. */
int rblk_hctx_poll(struct rblk_hctx *hctx)
{
	unsigned int i;
	int found = 0;

	/* Softirqs stay on, or Linux 6.1 warns as it frees a polled bio. */
	if (!spin_trylock(&hctx->poll_lock))
		return 0;
	for (i = 0; i < hctx->nr_queues; i++)
		found += rblk_queue_poll(&hctx->queues[i]->fabric);
	spin_unlock(&hctx->poll_lock);
	return found;
}

void rblk_hctxs_poll(struct rblk_volume *volume)
{
	unsigned int i, nr_queues, rounds;

	if (!rblk_volume_admitted(volume))
		return;
	nr_queues = volume->limits.queues;
	for (i = rblk_interrupt_queues(volume, nr_queues); i < nr_queues; i++) {
		/* Enough to empty a full queue, but not to be kept by a busy one. */
		rounds = DIV_ROUND_UP(RBLK_COMPLETIONS_PER_TAG * volume->limits.depth,
				      RBLK_POLL_BUDGET);
		while (rblk_hctx_poll(&volume->hctxs.all[i]) && --rounds)
			cond_resched();
	}
}

/* It needs no io_comp_batch: the requests of each reply are ended as one already. */
int rblk_poll(struct blk_mq_hw_ctx *mq_hctx)
{
	/* A polled bio can be merged into any queue's request, and older kernels do not check. */
	if (mq_hctx->type != HCTX_TYPE_POLL)
		return 0;
	return rblk_hctx_poll(mq_hctx->driver_data);
}

void rblk_map_queues(struct blk_mq_tag_set *set)
{
	struct blk_mq_queue_map *interrupt = &set->map[HCTX_TYPE_DEFAULT];
	struct blk_mq_queue_map *polled = &set->map[HCTX_TYPE_POLL];

	interrupt->nr_queues = rblk_interrupt_queues(set->driver_data, set->nr_hw_queues);
	blk_mq_map_queues(interrupt);
	if (set->nr_maps <= HCTX_TYPE_POLL)
		return;
	/* blk-mq presets it, and would send every read to the first queue. */
	set->map[HCTX_TYPE_READ].nr_queues = 0;
	polled->queue_offset = interrupt->nr_queues;
	polled->nr_queues = set->nr_hw_queues - interrupt->nr_queues;
	blk_mq_map_queues(polled);
}
