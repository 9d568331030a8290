/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for registered commands. */
#ifndef RBLKT_POOL_H
#define RBLKT_POOL_H

#include <linux/bvec.h>
#include <linux/list.h>

#include <rblk/fabric.h>

struct rblkt_command;

/* The chunks of one queue, under that queue's lock. */
struct rblkt_pool {
	struct list_head free;
	unsigned int nr_free;
	unsigned int nr_borrowed;
	unsigned int fewest_free;	/* since the last trim */
	int node;
};

/*
 * A registered command's data. After a read it outlives the command. Under its
 * queue's lock, and freed with that queue.
 */
struct rblkt_buffer {
	struct list_head entry;
	struct rblkt_command *filling;	/* the write whose data is on its way */
	struct rblk_rw rw;
	struct bio_vec vecs[RBLK_MAX_CHUNKS];
};

int rblkt_pool_create(struct rblkt_pool *pool, struct rblk_queue *queue, u32 reserve);
void rblkt_pool_destroy(struct rblkt_pool *pool);
bool rblkt_pool_fill(struct rblkt_pool *pool, struct rblkt_buffer *buffer,
		     u32 length);
void rblkt_pool_empty(struct rblkt_pool *pool, struct rblkt_buffer *buffer);
void rblkt_pool_trim(struct rblkt_pool *pool);

#endif
