/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_TAG_H
#define RBLK_TAG_H

#include <linux/types.h>

#include <common/convert.h>
#include <rblk/fabric.h>

#include "copy.h"
#include "journal.h"

struct rblk_copy;
struct request;

/* Where a request's data goes. */
enum rblk_route {
	RBLK_NO_DATA,
	RBLK_IN_COMMAND,
	RBLK_IN_REPLY,
	RBLK_REGISTERED,
};

/*
 * Only the functions below change it. A request with no MR goes straight down. A
 * registered one also waits for the completion of its own work requests, and for a
 * LOCAL_INV unless the reply has invalidated an rkey that was known to be registered:
 *
 *	FREE
 *	  | claim
 *	QUEUED ------ start ------> REGISTERING --- reply ---> OVERTAKEN
 *	  | start                        |                         | work done
 *	SENT <------ work done ----------+                         v
 *	  +--------- reply that leaves the rkey valid -----> INVALIDATING
 *	  | reply                                                  |
 *	FINISHED <--------------- work done -----------------------+
 *	  | end
 *	FREE
 */
enum rblk_tag_state {
	RBLK_TAG_FREE,
	RBLK_TAG_QUEUED,		/* its data is being made ready, or it awaits a credit */
	RBLK_TAG_SENT,			/* it awaits only the reply */
	RBLK_TAG_REGISTERING,		/* it awaits the reply, and its REG_MR */
	RBLK_TAG_OVERTAKEN,		/* the reply came before the REG_MR was known to be done */
	RBLK_TAG_INVALIDATING,		/* it awaits a LOCAL_INV of our own */
	RBLK_TAG_FINISHED,		/* its rkey, if it had one, is invalid */
};

/*
 * A blk-mq tag on one queue, and freed with that. It belongs to the submitter until
 * it is on the queue's ready list, then to whoever has the hctx's lock until it is
 * started, then to the completion handler. After a failure it is the teardown's.
 */
struct rblk_tag {
	struct request *rq;		/* NULL for an errand of a replay; stale while it is free */
	unsigned long since;
	u64 sent_ns;
	enum rblk_tag_state state;
	enum rblk_route route;
	enum rblk_op op;		/* a write becomes a FLUSH if the journal has no room */
	enum rblk_keeping keeping;	/* for a write */
	bool copied;			/* it has the volume's copy */
	enum rblk_status status;
	__le32 checksum;		/* of a write's data, or what a read's should be */
	struct list_head entry;
	struct rblk_send_buf *send_buf;	/* for RBLK_IN_COMMAND, until it is started */
	struct rblk_mr *mr;		/* for RBLK_REGISTERED, and otherwise NULL */
	struct rblk_rw *bounce;		/* what @mr exposes if the volume encrypts, or NULL */
	struct rblk_wire_envelope envelope;	/* of its data, if the volume encrypts */
};

static inline bool rblk_tag_busy(const struct rblk_tag *tag)
{
	return READ_ONCE(tag->state) != RBLK_TAG_FREE;
}

static inline void rblk_tag_claim(struct rblk_tag *tag, struct request *rq)
{
	tag->rq = rq;
	WRITE_ONCE(tag->state, RBLK_TAG_QUEUED);
}

/* Once all else has been filled in. */
static inline void rblk_tag_start(struct rblk_tag *tag)
{
	/* Pairs with rblk_tag_reply(): a peer can name a tag at any time. */
	smp_store_release(&tag->state,
			  tag->route == RBLK_REGISTERED ? RBLK_TAG_REGISTERING : RBLK_TAG_SENT);
}

/* Returns false, and changes nothing, if it awaits no reply. */
static inline bool rblk_tag_reply(struct rblk_tag *tag)
{
	/* Pairs with rblk_tag_start(). */
	enum rblk_tag_state state = smp_load_acquire(&tag->state);

	if (likely(state == RBLK_TAG_SENT))
		WRITE_ONCE(tag->state, RBLK_TAG_FINISHED);
	else if (state == RBLK_TAG_REGISTERING)
		WRITE_ONCE(tag->state, RBLK_TAG_OVERTAKEN);
	else
		return false;
	return true;
}

/* Just after a reply that has not invalidated its rkey. */
static inline void rblk_tag_left_valid(struct rblk_tag *tag)
{
	if (tag->state == RBLK_TAG_FINISHED)
		WRITE_ONCE(tag->state, RBLK_TAG_INVALIDATING);
}

/* Its REG_MR or LOCAL_INV has completed. Returns the new state. */
static inline enum rblk_tag_state rblk_tag_work_done(struct rblk_tag *tag)
{
	enum rblk_tag_state state = RBLK_TAG_FINISHED;

	if (likely(tag->state == RBLK_TAG_REGISTERING))
		state = RBLK_TAG_SENT;
	else if (tag->state == RBLK_TAG_OVERTAKEN)
		state = RBLK_TAG_INVALIDATING;
	WRITE_ONCE(tag->state, state);
	return state;
}

/* Before its request ends, since the submitter may then take it at once. */
static inline void rblk_tag_end(struct rblk_tag *tag)
{
	WRITE_ONCE(tag->state, RBLK_TAG_FREE);
}

/* If it has the volume's @copy, and once its MR is unmapped. */
static inline void rblk_tag_drop_copy(struct rblk_tag *tag, struct rblk_copy *copy)
{
	if (likely(!tag->copied))
		return;
	tag->copied = false;
	rblk_copy_give_back(copy);
}

#endif
