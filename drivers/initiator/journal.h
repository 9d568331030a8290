/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_JOURNAL_H
#define RBLK_JOURNAL_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "kept.h"

struct request;

/* How a completed write stands to the target's cache, and so what the journal needs of it. */
enum rblk_keeping {
	RBLK_KEEP_NOTHING,		/* it is durable, and no older write is kept */
	RBLK_KEEP_MARK,			/* it is durable, and an older write must not undo it */
	RBLK_KEEP_COUNT,		/* it is cached, and its loss is to fail the volume */
	RBLK_KEEP_COPY,			/* it is cached, and its loss is to be repaired */
};

/* Writes that have succeeded together, on their way into the journal. */
struct rblk_journal_batch {
	struct list_head kept;
	u64 counted;			/* bytes of RBLK_KEEP_COUNT */
};

/*
 * Part of a volume. A position is a count of all the bytes that have ever completed into
 * the target's cache. None may go back, or a loss could go unseen.
 */
struct rblk_journal {
	spinlock_t lock;		/* guards this group, which is also read without it */
	struct list_head kept;		/* in the order of completion */
	u64 written;
	u64 covered;			/* by a flush */
	u64 last_gap;			/* the end of the last write that was only counted */

	atomic_long_t memory;		/* bytes, with those on their way in */
	struct work_struct reap_work;
	struct rblk_spares spares;	/* not counted in @memory */
};

static inline bool rblk_journal_is_empty(const struct rblk_journal *journal)
{
	return list_empty(&journal->kept);
}

/* What a flush that is sent now would cover. */
static inline u64 rblk_journal_position(const struct rblk_journal *journal)
{
	return READ_ONCE(journal->written);
}

static inline bool rblk_journal_covers(const struct rblk_journal *journal, u64 position)
{
	return READ_ONCE(journal->covered) >= position;
}

static inline size_t rblk_journal_memory(const struct rblk_journal *journal)
{
	return atomic_long_read(&journal->memory);
}

void rblk_journal_init(struct rblk_journal *journal);
bool rblk_journal_prepare(struct rblk_journal *journal, struct rblk_journal_batch *batch,
			  struct request *rq, enum rblk_keeping keeping, size_t limit);
void rblk_journal_append(struct rblk_journal *journal, struct rblk_journal_batch *batch);
void rblk_journal_cover(struct rblk_journal *journal, u64 position);
void rblk_journal_reap(struct rblk_journal *journal);
u64 rblk_journal_unflushed(struct rblk_journal *journal);
bool rblk_journal_has_gap(struct rblk_journal *journal);
void rblk_journal_discard(struct rblk_journal *journal);
void rblk_journal_stop(struct rblk_journal *journal);

#endif
