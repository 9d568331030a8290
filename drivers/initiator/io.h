/* SPDX-License-Identifier: GPL-2.0 */
/* The data path: an I/O queue, and the commands and completions that it carries. */
#ifndef RBLK_IO_H
#define RBLK_IO_H

#include <linux/blk-mq.h>

#include <common/silence.h>
#include <rblk/fabric.h>

#include "tag.h"

struct rblk_conn;
struct rblk_encryption;
struct rblk_hctx;
struct rblk_tally;
struct rblk_volume;

#define RBLK_DAMAGE_RETRIES	3

/* One connection's part of an hctx, whose lock guards sending. Freed with the connection. */
struct rblk_io_queue {
	struct rblk_queue fabric;
	struct rblk_hctx *hctx;
	struct rblk_tally *tally;	/* its path's, in the hctx */
	struct rblk_encryption *encryption;	/* or NULL */
	struct blk_mq_hw_ctx *starved;	/* to run when there is room again */
	struct list_head ready;		/* tags that await only room in a message */
	unsigned int nr_filling;	/* submitters that have dropped the lock for a while */
	unsigned int nr_sent;		/* counted as they are claimed */
	unsigned int nr_ended;		/* the completion handler's own */
	struct list_head to_invalidate;	/* likewise */
	struct list_head finished;	/* likewise */
	struct list_head unkept;	/* likewise: writes that need a flush before they end, */
	struct rblk_tag *flusher;	/* the one that is sending such a flush, */
	struct list_head sharers;	/* and the others that wait for it */
	struct rblk_stall stall;	/* the heartbeat's own */
	bool has_cache;
	bool marks_unstable;		/* the target knows RBLK_COMMAND_UNSTABLE */
	bool gathers;			/* RBLK_FEATURE_GATHER was agreed */
	struct rblk_tag tags[];
};

static inline struct rblk_io_queue *to_io_queue(struct rblk_queue *fabric)
{
	return container_of(fabric, struct rblk_io_queue, fabric);
}

/* io-queue.c */
struct rblk_io_queue *rblk_io_queue_alloc(struct rblk_conn *conn, unsigned int index);
void rblk_io_queue_take_back(struct rblk_io_queue *queue, struct list_head *requests);
void rblk_io_queue_free(struct rblk_io_queue *queue, struct rblk_stash *stash);

/* submit.c */
extern const struct blk_mq_ops rblk_mq_ops;

/* command.c */
int rblk_wire_op(const struct request *rq);
u8 rblk_wire_flags(const struct request *rq);
bool rblk_take_mr(struct rblk_io_queue *queue, struct rblk_tag *tag, u32 length);
void rblk_give_mr_back(struct rblk_io_queue *queue, struct rblk_tag *tag);
bool rblk_take_room(struct rblk_io_queue *queue, struct rblk_tag *tag, struct request *rq);
enum rblk_status rblk_map_data(struct rblk_io_queue *queue, struct rblk_tag *tag,
			       struct scatterlist *sg, int nents);
enum rblk_status rblk_fill(struct rblk_io_queue *queue, struct rblk_tag *tag);
void rblk_send_ready(struct rblk_io_queue *queue);

/* errand.c */
enum rblk_status rblk_send_errand(struct rblk_io_queue *queue, unsigned int index);
void rblk_describe_errand(const struct rblk_io_queue *queue, const struct rblk_tag *tag,
			  struct rblk_wire_command *command);

/* durable.c */
enum rblk_keeping rblk_choose_keeping(const struct rblk_io_queue *queue, const struct request *rq);
void rblk_make_durable(struct rblk_io_queue *queue);

/* complete.c */
void rblk_io_lock(struct rblk_queue *fabric);
void rblk_io_send_and_unlock(struct rblk_queue *fabric);
void rblk_io_received(struct rblk_queue *fabric, const struct rblk_frame *frame);
void rblk_io_sent(struct rblk_queue *fabric, struct rblk_send_ctx *ctx);
void rblk_io_rkey_work_done(struct rblk_queue *fabric, struct rblk_send_ctx *ctx);
void rblk_retry_or_fail(struct rblk_volume *volume, struct request *rq, enum rblk_status status);

#endif
