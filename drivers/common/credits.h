/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Message credits, at one end of a queue: the rules under "Credits" in
 * Documentation/dev/protocol.rst, which tests/model/credits.pml checks.
 */
#ifndef RBLK_COMMON_CREDITS_H
#define RBLK_COMMON_CREDITS_H

#include <common/shim.h>
#include <uapi/rblk_wire.h>

/* Enough messages to fill the time that a busy peer takes to answer. */
#define RBLK_MAX_WINDOW		64U

/* Its owner serialises all calls, and posts receives until there are @window + 1. */
struct rblk_credits {
	bool counted;			/* or else tags are the credits, and @window is fixed */
	unsigned int held;		/* messages that we may send */
	unsigned int recalled;		/* of those, how many the peer wants spent now */
	unsigned int promised;		/* messages that the peer may send, or has under way */
	unsigned int posted;		/* receives: those, any not yet granted, and a note's */
	unsigned int window;
	unsigned int max_window;
	bool recalling;			/* a message must go, to say what is beyond @window */

	/* Since the last rblk_credits_decay(). */
	bool peer_busy;
	bool peer_ran_out;
};

void rblk_credits_init_counted(struct rblk_credits *credits, unsigned int depth);
void rblk_credits_init_fixed(struct rblk_credits *credits, unsigned int nr_receives);
void rblk_credits_spend(struct rblk_credits *credits, struct rblk_wire_trailer *trailer);
bool rblk_credits_receive(struct rblk_credits *credits, const struct rblk_wire_trailer *trailer);
void rblk_credits_decay(struct rblk_credits *credits);

static inline bool rblk_credits_may_send(const struct rblk_credits *credits)
{
	return credits->held;
}

/* The peer can send nothing, and only a note can tell it that it now may. */
static inline bool rblk_credits_note_due(const struct rblk_credits *credits)
{
	return !credits->promised && credits->posted > 1 && credits->counted;
}

/* Whether a message must be sent now, even with no entry. */
static inline bool rblk_credits_message_due(const struct rblk_credits *credits)
{
	return rblk_credits_note_due(credits) ||
	       ((credits->recalled || credits->recalling) && credits->held);
}

/* Makes one due. Without counted credits every message needs an entry, so none can be. */
static inline void rblk_credits_want_message(struct rblk_credits *credits)
{
	credits->recalling = credits->counted;
}

/* Its receive must be posted again before anything is sent. */
static inline bool rblk_credits_is_note(const struct rblk_credits *credits,
					const struct rblk_wire_trailer *trailer)
{
	return (le16_to_cpu(trailer->flags) & RBLK_TRAILER_NOTE) && credits->counted;
}

/* Whether rblk_credits_decay() has nothing left to do. */
static inline bool rblk_credits_at_rest(const struct rblk_credits *credits)
{
	return !credits->counted ||
	       (credits->window == RBLK_FIRST_CREDITS && credits->posted <= credits->window + 1);
}

#endif
