/* SPDX-License-Identifier: GPL-2.0 */
/* Commands and their queue, for the files that move commands and no others. */
#ifndef RBLKT_IO_H
#define RBLKT_IO_H

#include <linux/bio.h>
#include <linux/ioprio.h>
#include <linux/llist.h>
#include <linux/mutex.h>

#include <common/check.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "export.h"
#include "pool.h"
#include "sched.h"

/* One for each tag. It belongs to whichever list or bio it is on. */
struct rblkt_command {
	struct rblkt_queue *queue;
	struct list_head entry;
	struct llist_node submission;
	bool busy;
	bool then_flush;
	struct rblk_wire_command wire;
	enum rblk_status status;
	u64 since_ns;			/* its arrival, then when it was ready for the disk */
	u64 queued_time_ns;
	u64 disk_time_ns;
	u64 flush_number;		/* its own, then the last that it waits for */

	/* Changed under the scheduler's lock. */
	struct rblkt_turn turn;
	bool throttled;

	/* Where the data is: in one of these at most. */
	struct rblk_recv *recv;
	struct rblk_send_buf *send_buf;
	struct rblkt_buffer *buffer;

	struct bio_vec vec;
	struct bio bio;
};

/* An I/O queue. Freed by its connection's drain_work. */
struct rblkt_queue {
	struct rblk_queue fabric;
	const struct rblkt_params *params;
	struct rblkt_flow *flows;	/* its attachment's */

	struct mutex lock;		/* guards the fabric, and this group */
	bool lent;			/* so ended_lock guards them instead */
	u64 now_ns;			/* when the lock was taken */
	unsigned int nr_busy;		/* commands */
	struct list_head awaiting_send_buf;
	struct list_head awaiting_buffer;
	struct list_head awaiting_reply;
	struct list_head free_buffers;
	struct rblkt_buffer *buffers;
	struct rblkt_pool pool;
	struct delayed_work trim_work;

	/* Apart from the rest, because submit_bio() can sleep for long. */
	struct llist_head to_submit;
	struct work_struct submit_work;
	unsigned long nr_submitted;	/* only submit_work changes it */

	spinlock_t ended_lock;		/* guards this group */
	struct list_head given_turn;
	struct list_head ended;
	unsigned long nr_ended;
	unsigned long nr_ended_at_ping;
	bool stopping;
	struct work_struct reply_work;
	wait_queue_head_t idle;

	struct rblkt_command *commands[];
};

static inline struct rblkt_conn *rblkt_queue_conn(const struct rblkt_queue *queue)
{
	return container_of(queue->fabric.group, struct rblkt_conn, group);
}

static inline bool rblkt_durable(const struct rblkt_command *command)
{
	return (command->wire.flags & RBLK_COMMAND_FUA) ||
	       command->queue->params->write_through;
}

/* Never, if no export of its disk group has priority. */
static inline bool rblkt_has_turn(const struct rblkt_command *command)
{
	return command->turn.state != RBLKT_TURN_NONE;
}

static inline bool rblkt_urgent(const struct rblkt_command *command)
{
	return IOPRIO_PRIO_CLASS(le16_to_cpu(command->wire.priority)) == IOPRIO_CLASS_RT &&
	       command->queue->params->export->settings.priority;
}

/* bio.c */
void rblkt_submit_work(struct work_struct *work);

/* command.c */
const char *rblkt_take_commands(struct rblkt_queue *queue,
				const struct rblk_frame *frame);
void rblkt_resume_throttled(struct list_head *commands);
bool rblkt_reply_at_once(struct rblkt_command *command);
void rblkt_advance(struct rblkt_queue *queue);
void rblkt_rw_done(struct rblk_queue *fabric, struct rblk_send_ctx *ctx);

/* queue.c */
void rblkt_queue_bio_ended(struct rblkt_command *command);
void rblkt_queue_turn_came(struct rblkt_command *command);

#endif
