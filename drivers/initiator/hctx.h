/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_HCTX_H
#define RBLK_HCTX_H

#include <linux/blk-mq.h>
#include <linux/spinlock.h>

#include <common/spec.h>

#include "stats.h"

struct rblk_conn;
struct rblk_io_queue;
struct rblk_volume;

/*
 * What the paths in one slot of the path table have done on one hctx. It outlives their
 * connections. Each count has one writer at a time, and is read without a lock.
 */
struct rblk_tally {
	u64 nr_heard;			/* replies, as signs of life for heartbeat.c */
	u64 stats[RBLK_NR_STATS];
};

/* One hardware context, with a queue on each path that is up. Freed with the volume. */
struct rblk_hctx {
	spinlock_t lock;		/* guards the queues, and sending on them */
	spinlock_t poll_lock;		/* elects a poller; also taken to change @queues */
	struct rblk_volume *volume;
	struct rblk_io_queue *open;	/* has the batch that is being built */
	u64 opened_ns;
	unsigned int turn;
	unsigned int nr_queues;
	struct rblk_io_queue *queues[RBLK_MAX_PATHS];
	struct rblk_tally tallies[RBLK_MAX_PATHS];
} ____cacheline_aligned_in_smp;

/* A volume's hctxs. Constant from before its first path. */
struct rblk_hctxs {
	struct rblk_hctx *all;
	unsigned int count;		/* as many as the volume asks for, */
	unsigned int nr_polled;		/* and of those */
	unsigned int *of_cpu;		/* as blk-mq will map them; set at the first admission */
};

#define rblk_for_each_hctx(hctx, volume) \
	for (unsigned int _index = 0; rblk_hctx_at(&(volume)->hctxs, _index, &(hctx)); _index++)

static inline bool rblk_hctx_at(const struct rblk_hctxs *hctxs, unsigned int index,
				struct rblk_hctx **hctx)
{
	*hctx = hctxs->all + index;
	return index < hctxs->count;
}

/* hctx.c */
int rblk_hctxs_create(struct rblk_volume *volume);
void rblk_hctxs_destroy(struct rblk_volume *volume);
void rblk_hctxs_place(struct rblk_volume *volume, unsigned int nr_queues);
void rblk_hctxs_join(struct rblk_conn *conn);
void rblk_hctxs_leave(struct rblk_conn *conn);
struct rblk_io_queue *rblk_hctx_choose(struct rblk_hctx *hctx);

/* poll.c */
unsigned int rblk_interrupt_queues(const struct rblk_volume *volume, unsigned int nr_queues);
int rblk_hctx_poll(struct rblk_hctx *hctx);
void rblk_hctxs_poll(struct rblk_volume *volume);
int rblk_poll(struct blk_mq_hw_ctx *mq_hctx);
void rblk_map_queues(struct blk_mq_tag_set *set);

#endif
