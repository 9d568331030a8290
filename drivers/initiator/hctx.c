// SPDX-License-Identifier: GPL-2.0
/*
 * Our side of blk-mq's hardware contexts. Each lasts as long as the volume, and the
 * queues of connections come and go in it, so blk-mq never has to be stopped for a path.
 */
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/wait_bit.h>

#include <common/spec.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "hctx.h"
#include "io.h"
#include "volume.h"

#define RBLK_DEFAULT_MAX_QUEUES	16U

/* As many as the volume will ask for. The target may agree to fewer. */
int rblk_hctxs_create(struct rblk_volume *volume)
{
	unsigned int i, count = min(num_online_cpus(), RBLK_DEFAULT_MAX_QUEUES);

	/* blk-mq has no use for more queues than there can be CPUs. */
	if (volume->spec.queues)
		count = min(volume->spec.queues, num_possible_cpus());
	/* A poller may not sleep, and so cannot decrypt. */
	if (!volume->encrypts)
		volume->hctxs.nr_polled = min(volume->spec.poll_queues, num_possible_cpus());
	count += volume->hctxs.nr_polled;
	volume->hctxs.all = kcalloc(count, sizeof(*volume->hctxs.all), GFP_KERNEL);
	volume->hctxs.of_cpu = kcalloc(nr_cpu_ids, sizeof(*volume->hctxs.of_cpu), GFP_KERNEL);
	if (!volume->hctxs.all || !volume->hctxs.of_cpu)
		return -ENOMEM;

	volume->hctxs.count = count;
	for (i = 0; i < count; i++) {
		spin_lock_init(&volume->hctxs.all[i].lock);
		spin_lock_init(&volume->hctxs.all[i].poll_lock);
		volume->hctxs.all[i].volume = volume;
	}
	return 0;
}

void rblk_hctxs_destroy(struct rblk_volume *volume)
{
	kfree(volume->hctxs.of_cpu);
	kfree(volume->hctxs.all);
}

/* The first queues choose their interrupts before there is a tag set to ask. */
void rblk_hctxs_place(struct rblk_volume *volume, unsigned int nr_queues)
{
	struct blk_mq_queue_map map = {
		.mq_map		= volume->hctxs.of_cpu,
		.nr_queues	= rblk_interrupt_queues(volume, nr_queues),
	};

	blk_mq_map_queues(&map);
}

void rblk_hctxs_join(struct rblk_conn *conn)
{
	unsigned int i;

	for (i = 0; i < conn->nr_queues; i++) {
		struct rblk_hctx *hctx = conn->queues[i]->hctx;

		spin_lock(&hctx->poll_lock);
		spin_lock_bh(&hctx->lock);
		hctx->queues[hctx->nr_queues++] = conn->queues[i];
		spin_unlock_bh(&hctx->lock);
		spin_unlock(&hctx->poll_lock);
	}
}

static bool rblk_nobody_fills(struct rblk_io_queue *queue)
{
	bool nobody;

	spin_lock_bh(&queue->hctx->lock);
	nobody = !queue->nr_filling;
	spin_unlock_bh(&queue->hctx->lock);
	return nobody;
}

static void rblk_hctx_leave(struct rblk_io_queue *queue)
{
	struct rblk_hctx *hctx = queue->hctx;
	unsigned int i;

	spin_lock(&hctx->poll_lock);
	spin_lock_bh(&hctx->lock);
	for (i = 0; i < hctx->nr_queues; i++)
		if (hctx->queues[i] == queue)
			hctx->queues[i] = hctx->queues[--hctx->nr_queues];
	if (hctx->open == queue)
		hctx->open = NULL;
	spin_unlock_bh(&hctx->lock);
	spin_unlock(&hctx->poll_lock);
	wait_var_event(&queue->nr_filling, rblk_nobody_fills(queue));
}

/* For one that has failed. After this no submitter or poller is in its queues. */
void rblk_hctxs_leave(struct rblk_conn *conn)
{
	unsigned int i;

	for (i = 0; i < conn->nr_queues; i++)
		rblk_hctx_leave(conn->queues[i]);
}

/*
 * Returns the queue for a new batch, or NULL. It is the one with least
 * outstanding, so a slow or silent path gets little. Equals take turns.
 */
struct rblk_io_queue *rblk_hctx_choose(struct rblk_hctx *hctx)
{
	struct rblk_io_queue *best = NULL;
	unsigned int i, least = UINT_MAX;

	lockdep_assert_held(&hctx->lock);

	for (i = 0; i < hctx->nr_queues; i++) {
		struct rblk_io_queue *queue = hctx->queues[(hctx->turn + i) % hctx->nr_queues];
		unsigned int load = queue->nr_sent - READ_ONCE(queue->nr_ended);

		if (load < least && !rblk_qp_group_error(queue->fabric.group)) {
			least = load;
			best = queue;
		}
	}
	hctx->turn++;
	return best;
}
