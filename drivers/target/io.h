/* SPDX-License-Identifier: GPL-2.0 */
/* Commands and their queue, for the files that move commands and no others. */
#ifndef RBLKT_IO_H
#define RBLKT_IO_H

#include <linux/bio.h>
#include <linux/ioprio.h>
#include <linux/irq_poll.h>
#include <linux/llist.h>
#include <linux/spinlock.h>

#include <common/validate.h>
#include <compat/bvec.h>
#include <compat/lockdep.h>
#include <core/cipher.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "export.h"
#include "loans.h"
#include "sched.h"

/*
 * Where a command is. Only its owner may touch it or change its state, and "queue"
 * stands for whoever has the queue's lock.
 *
 *   state              owner             on
 *   FREE               queue             nothing; the host has the tag
 *   THROTTLED          scheduler's lock  its flow's throttled
 *   GIVEN_TURN         ended_lock        given_turn
 *   AWAITING_SEND_BUF  queue             awaiting_send_buf
 *   AWAITING_MEMORY    queue             awaiting_memory
 *   AWAITING_WIRE      queue             awaiting_wire
 *   MOVING             move_work, queue  nothing, once its rw is on the wire
 *   SUBMITTING         submit_work       to_submit
 *   AT_DISK            its bio           nothing, or a flush on the export's running
 *   JUDGING_FLUSH      flushes' lock     the export's ended flushes
 *   ENDED              ended_lock        ended
 *   AWAITING_REPLY     queue             awaiting_reply
 *
 * It goes down that list, skipping what it does not need, and then is FREE again.
 * One that goes in pieces repeats the steps from AWAITING_WIRE to ENDED.
 * rblkt_states_before() has every step. When its connection fails, it is freed in
 * whichever state it is, but not before the disk has let go of it.
 */
enum rblkt_command_state {
	RBLKT_FREE,
	RBLKT_THROTTLED,
	RBLKT_GIVEN_TURN,
	RBLKT_AWAITING_SEND_BUF,
	RBLKT_AWAITING_MEMORY,
	RBLKT_AWAITING_WIRE,
	RBLKT_MOVING,
	RBLKT_SUBMITTING,
	RBLKT_AT_DISK,
	RBLKT_JUDGING_FLUSH,
	RBLKT_ENDED,
	RBLKT_AWAITING_REPLY,
};

/* One for each tag, freed with its queue. @state says who guards it. */
struct rblkt_command {
	struct rblkt_queue *queue;
	struct list_head entry;
	struct llist_node submission;
	enum rblkt_command_state state;
	struct rblk_wire_command wire;
	enum rblk_status status;
	u64 flush_number;		/* its own, then the last that it waits for */
	struct rblkt_turn turn;		/* changed under the scheduler's lock */

	/* For the host's statistics. Nothing is decided by them. */
	u64 since_ns;			/* its arrival, then when it was ready for the disk */
	u64 queued_time_ns;
	u64 disk_time_ns;

	/* Where the data is: in one of these, or decrypted from @recv to @send_buf. */
	struct rblk_recv *recv;
	void *payload;			/* its part of @recv */
	struct rblk_send_buf *send_buf;
	struct rblk_rw *rw;
	u32 offset;			/* of the piece that @rw has */

	bool rehearsing;		/* see checksum.c */
	__le32 read_checksum;
	struct rblk_running_checksum running;
	struct rblk_wire_envelope envelope;	/* of its data, if that is encrypted */

	unsigned int nr_vecs;
	struct bio_vec vecs[RBLK_MAX_BVECS(RBLK_MAX_PAYLOAD)];	/* for @recv or @send_buf */
	struct bio bio;
};

/*
 * An I/O queue. Freed with its connection, once it is closed and settled.
 *
 * @nr_submitted and @nr_ended are not statistics, and must never be reset: a fence
 * is done, and the next holder let in, only once they are equal.
 */
struct rblkt_queue {
	struct rblk_queue fabric;
	const struct rblkt_params *params;
	struct rblkt_flow *flows;	/* its attachment's */
	struct rblkt_tally __percpu *tally;	/* likewise */
	struct rblkt_command *commands;	/* by tag */
	struct rblkt_loans loans;
	bool gathers;			/* RBLK_FEATURE_GATHER was agreed */
	struct rblk_ciphers ciphers;	/* the one is submit_work's, the other reply_work's */

	spinlock_t lock;		/* guards the fabric, and this group */
	u64 now_ns;			/* when the lock was taken */
	struct list_head awaiting_send_buf;
	struct list_head awaiting_memory;
	struct list_head awaiting_wire;
	struct list_head awaiting_reply;
	bool has_more_to_submit;
	struct work_struct move_work;

	/* Apart from the rest, because submit_bio() can sleep for long. */
	struct llist_head to_submit;
	struct work_struct submit_work;
	unsigned long nr_submitted;	/* only submit_work changes it */
	__le32 rehearsed[RBLK_MAX_CHUNKS];	/* likewise, for the one write that is in pieces */

	spinlock_t ended_lock;		/* guards this group */
	struct list_head given_turn;
	struct list_head ended;
	unsigned long nr_ended;
	unsigned long nr_ended_at_ping;
	bool stopping;
	struct irq_poll reply_softirq;
	struct work_struct reply_work;
	struct workqueue_struct *reply_wq;
	wait_queue_head_t idle;
};

/* The states from which a command may come to @state, as a mask. */
static inline unsigned long rblkt_states_before(enum rblkt_command_state state)
{
	const unsigned long starting = BIT(RBLKT_FREE) | BIT(RBLKT_GIVEN_TURN);

	switch (state) {
	case RBLKT_THROTTLED:
		return BIT(RBLKT_FREE);
	case RBLKT_GIVEN_TURN:
		return BIT(RBLKT_THROTTLED);
	case RBLKT_AWAITING_SEND_BUF:
	case RBLKT_AWAITING_MEMORY:
		return starting;
	case RBLKT_AWAITING_WIRE:
		return BIT(RBLKT_AWAITING_MEMORY) | BIT(RBLKT_ENDED);
	case RBLKT_MOVING:
		return BIT(RBLKT_AWAITING_WIRE);
	case RBLKT_SUBMITTING:
		/* A durable discard or write-zeroes that has ended returns as a flush. */
		return starting | BIT(RBLKT_AWAITING_SEND_BUF) | BIT(RBLKT_AWAITING_MEMORY) |
		       BIT(RBLKT_MOVING) | BIT(RBLKT_ENDED);
	case RBLKT_AT_DISK:
		return BIT(RBLKT_SUBMITTING);
	case RBLKT_JUDGING_FLUSH:
		return BIT(RBLKT_AT_DISK);
	case RBLKT_ENDED:
		return BIT(RBLKT_AT_DISK) | BIT(RBLKT_JUDGING_FLUSH);
	case RBLKT_AWAITING_REPLY:
		/* Also one that was refused, had nothing to do, or did not get its data. */
		return BIT(RBLKT_ENDED) | BIT(RBLKT_FREE) | BIT(RBLKT_MOVING);
	case RBLKT_FREE:
		return BIT(RBLKT_AWAITING_REPLY);
	}
	return 0;
}

/* For its owner, before the next owner can see it. Kernels with lockdep check the step. */
static inline void rblkt_change_state(struct rblkt_command *command, enum rblkt_command_state state)
{
	lockdep_assert(rblkt_states_before(state) & BIT(command->state));
	WRITE_ONCE(command->state, state);
}

/*
 * Others than its owner may ask about two states: FREE under the queue's lock, and
 * THROTTLED under the scheduler's. Neither is entered or left without that lock.
 */
static inline bool rblkt_in_state(const struct rblkt_command *command,
				  enum rblkt_command_state state)
{
	return READ_ONCE(command->state) == state;
}

static inline struct rblkt_queue *to_rblkt_queue(struct rblk_queue *fabric)
{
	return container_of(fabric, struct rblkt_queue, fabric);
}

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

/* After a failure, what a read has would be stale data. */
static inline bool rblkt_delivers(const struct rblkt_command *command)
{
	return command->wire.op == RBLK_OP_READ && command->status == RBLK_STATUS_OK;
}

/* For one that has an rw. */
static inline bool rblkt_at_last_piece(const struct rblkt_command *command)
{
	return command->offset + command->rw->length == le32_to_cpu(command->wire.length);
}

/* Likewise. */
static inline bool rblkt_needs_rehearsal(const struct rblkt_command *command)
{
	return command->rw->room < le32_to_cpu(command->wire.length) &&
	       command->wire.op == RBLK_OP_WRITE && command->queue->params->checksum;
}

/* bio.c */
void rblkt_submit_work(struct work_struct *work);

/* checksum.c */
bool rblkt_verify_write(struct rblkt_command *command);
void rblkt_checksum_read(struct rblkt_command *command);

/* encryption.c */
bool rblkt_decrypt_write(struct rblkt_command *command);
void rblkt_encrypt_reads(struct list_head *ended, struct list_head *ready);

/* command.c, all under the queue's lock */
const char *rblkt_take_commands(struct rblkt_queue *queue,
				const struct rblk_frame *frame);
void rblkt_resume_throttled(struct list_head *commands);
void rblkt_take_ended(struct list_head *commands);
void rblkt_end_wait(struct rblkt_command *command);
void rblkt_to_disk(struct rblkt_command *command);
void rblkt_await_reply(struct rblkt_command *command);
void rblkt_advance(struct rblkt_queue *queue);

/* registered.c */
void rblkt_start_registered(struct rblkt_queue *queue);
bool rblkt_continue_registered(struct rblkt_command *command);
void rblkt_push_with_reply(struct rblkt_command *command);
void rblkt_rw_moved(struct rblk_queue *fabric, struct rblk_rw *rw);
void rblkt_move_work(struct work_struct *work);

/* queue.c */
void rblkt_lock_for_event(struct rblk_queue *fabric);
void rblkt_advance_and_unlock(struct rblk_queue *fabric);
void rblkt_queue_bio_ended(struct rblkt_command *command);
void rblkt_queue_turn_came(struct rblkt_command *command);

#endif
