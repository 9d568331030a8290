/* SPDX-License-Identifier: GPL-2.0 */
/* The data path: an I/O queue, and the commands and completions that it carries. */
#ifndef RBLK_IO_H
#define RBLK_IO_H

#include <linux/blk-mq.h>

#include <common/silence.h>
#include <rblk/fabric.h>

#include "tag.h"

struct rblk_conn;
struct rblk_hctx;
struct rblk_tally;

/* One connection's part of an hctx, whose lock guards sending. Freed with the connection. */
struct rblk_io_queue {
	struct rblk_queue fabric;
	struct rblk_hctx *hctx;
	struct rblk_tally *tally;	/* its path's, in the hctx */
	struct blk_mq_hw_ctx *starved;	/* to run when there is room again */
	unsigned int nr_sent;
	unsigned int nr_ended;		/* the completion handler's own */
	struct list_head finished;	/* likewise */
	struct rblk_stall stall;	/* the heartbeat's own */
	bool has_cache;
	bool marks_unstable;		/* the target knows RBLK_COMMAND_UNSTABLE */
	struct rblk_tag tags[];
};

/* io-queue.c */
struct rblk_io_queue *rblk_io_queue_alloc(struct rblk_conn *conn, unsigned int index);
int rblk_io_queue_create_mrs(struct rblk_io_queue *queue, u32 max_io);
void rblk_io_queue_take_back(struct rblk_io_queue *queue, struct list_head *requests);
void rblk_io_queue_close(struct rblk_io_queue *queue);
void rblk_io_queue_free(struct rblk_io_queue *queue, struct rblk_stash *stash);

/* submit.c */
extern const struct blk_mq_ops rblk_mq_ops;

/* complete.c */
extern const struct rblk_queue_ops rblk_io_ops;
void rblk_io_rkey_work_done(struct rblk_queue *fabric, struct rblk_send_ctx *ctx);

#endif
