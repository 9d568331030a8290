/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FENCE_H
#define RBLK_FENCE_H

#include <linux/blk-mq.h>

struct rblk_conn;
struct rblk_fence;
struct rblk_volume;

/* The fences that a volume is owed. They change under its lock. */
struct rblk_fences {
	struct list_head owed;		/* newest first */
	bool writes_barred;		/* one of them has been abandoned */
};

/* Whether @rq must wait, lest a write that has been failed land on top of it. */
static inline bool rblk_fences_bar(const struct rblk_fences *fences, const struct request *rq)
{
	return READ_ONCE(fences->writes_barred) && op_is_write(req_op(rq));
}

static inline bool rblk_fences_owed(const struct rblk_fences *fences)
{
	return !list_empty(&fences->owed);
}

void rblk_fences_init(struct rblk_fences *fences);
void rblk_fences_destroy(struct rblk_fences *fences);
struct rblk_fence *rblk_fence_alloc(void);
void rblk_fence_free(struct rblk_fence *fence);
void rblk_fence_owe(struct rblk_conn *conn, struct list_head *requests);
void rblk_fence_abandon(struct rblk_volume *volume, struct rblk_fence *fence);
unsigned long rblk_fence_ask(struct rblk_conn *conn);

#endif
