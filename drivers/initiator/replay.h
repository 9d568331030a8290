/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_REPLAY_H
#define RBLK_REPLAY_H

#include <linux/types.h>

#include <uapi/rblk_wire.h>

struct page;
struct rblk_conn;
struct rblk_io_queue;
struct rblk_tag;

/* The most commands that a replay has outstanding. */
#define RBLK_REPLAY_DEPTH	32U

/* A command of a replay, which stands in for the request of the tag with its number. */
struct rblk_errand {
	struct rblk_wire_command command;	/* without what its tag adds */
	struct page **pages;			/* of a READ or WRITE; NULL for zeroes */
	unsigned int offset;			/* into those */
	unsigned int damaged;			/* how often its data has arrived damaged */
};

/* Part of a volume. */
struct rblk_replay {
	/* Under the volume's lock. */
	bool owed;			/* and no request is sent meanwhile */
	struct rblk_conn *conn;		/* that runs it, until it is done or has been drained */
	unsigned int failures;		/* of the disk, since it last completed one */
	u32 answered;			/* errands whose status is yet to be looked at */
	bool saw_shared;		/* since an exclusive export was last adopted */
	u64 shared_at;			/* others may have overwritten the journal up to here */

	/* For the worker of that connection's path. */
	bool has_news;
	struct rblk_errand errands[RBLK_REPLAY_DEPTH];

	/* Statistics, under the volume's lock. */
	u64 nr_replays;
	u64 replayed_bytes;
};

static inline bool rblk_replay_owed(const struct rblk_replay *replay)
{
	return READ_ONCE(replay->owed);
}

/* These need the volume's lock. */
bool rblk_replay_adopt(struct rblk_conn *conn, bool cache_lost);
void rblk_replay_give_up(struct rblk_conn *conn);

void rblk_replay_note_sharing(struct rblk_conn *conn);
void rblk_replay_run(struct rblk_conn *conn);
void rblk_replay_answered(struct rblk_io_queue *queue, struct rblk_tag *tag);

#endif
