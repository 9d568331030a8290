/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lists of requests, on their way in and out. Without queue_rqs(), a plug's requests still
 * share a message: queue_rq() is told which is the last, or else commit_rqs() follows.
 */
#ifndef RBLK_COMPAT_BATCH_H
#define RBLK_COMPAT_BATCH_H

#include <linux/blk-mq.h>

#include <compat/probes.h>

#ifndef RBLK_HAVE_IO_COMP_BATCH
struct io_comp_batch {
	void (*complete)(struct io_comp_batch *batch);
};

#define DEFINE_IO_COMP_BATCH(name)	struct io_comp_batch name = {}
#define blk_mq_add_to_batch(...)	false
#endif

#ifdef RBLK_HAVE_QUEUE_RQS
#define RBLK_QUEUE_RQS_OP(function) .queue_rqs = (function),
#else
#define RBLK_QUEUE_RQS_OP(...)
#endif

#if defined(RBLK_HAVE_RQ_LIST)
#define rblk_rq_list struct rq_list

static inline struct request *rblk_rq_list_pop(struct rq_list *list)
{
	return rq_list_pop(list);
}
#elif defined(RBLK_HAVE_QUEUE_RQS)
#define rblk_rq_list		typeof(struct request *)
#define rq_list_add_head	rq_list_add

/* Timeouts and accounting find a request by its tag only if we enter it. */
static inline struct request *rblk_rq_list_pop(struct request **list)
{
	struct request *rq = rq_list_pop(list);

	if (rq)
		rq->mq_hctx->tags->rqs[rq->tag] = rq;
	return rq;
}
#else
/* For code that is never called. */
#undef rq_list_peek
#define rblk_rq_list			typeof(struct request *)
#define rq_list_peek(list)		(*(list))
#define rblk_rq_list_pop		rq_list_peek
#define rq_list_add_head(...)		BUILD_BUG()
#endif

#endif
