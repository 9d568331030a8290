/* SPDX-License-Identifier: GPL-2.0 */
/* A tag set's flags and methods, and its requests one at a time. */
#ifndef RBLK_COMPAT_BLK_MQ_H
#define RBLK_COMPAT_BLK_MQ_H

#include <linux/blk-mq.h>

#include <compat/probes.h>

#ifndef RBLK_HAVE_SHOULD_MERGE
#define BLK_MQ_F_SHOULD_MERGE 0
#endif

/* Defines FUNCTION_op(), for blk_mq_ops, as a call of @function with the hctx alone. */
#ifdef RBLK_HAVE_IO_COMP_BATCH
#define RBLK_DEFINE_POLL_OP(function) \
	static int function##_op(struct blk_mq_hw_ctx *hctx, struct io_comp_batch *batch) \
	{ return function(hctx); }
#else
#define RBLK_DEFINE_POLL_OP(function) \
	static int function##_op(struct blk_mq_hw_ctx *hctx) { return function(hctx); }
#endif

/* Likewise, for a @function that returns nothing. */
#ifdef RBLK_HAVE_MAP_QUEUES_VOID
#define RBLK_DEFINE_MAP_QUEUES_OP(function) \
	static void function##_op(struct blk_mq_tag_set *set) { function(set); }
#else
#define RBLK_DEFINE_MAP_QUEUES_OP(function) \
	static int function##_op(struct blk_mq_tag_set *set) { function(set); return 0; }
#endif

static inline int rblk_rq_map_sg(struct request *rq, struct scatterlist *sg)
{
#ifdef RBLK_HAVE_MAP_SG_ALONE
	return blk_rq_map_sg(rq, sg);
#else
	return blk_rq_map_sg(rq->q, rq, sg);
#endif
}

#endif
