// SPDX-License-Identifier: GPL-2.0
/*
 * The journal: the writes that have completed, but that no flush has covered. A write
 * enters before its request ends, so a flush that follows it covers it, and a write that
 * follows it comes later in the list. It is only ever appended to; replay.c sorts out
 * the overlaps, if it comes to that.
 *
 * A write is copied as it completes, so those in flight take none of the room.
 */
#include <linux/blk-mq.h>
#include <linux/sizes.h>

#include <uapi/rblk_wire.h>

#include "io.h"
#include "journal.h"
#include "main.h"

/* As much as is retired at a time. */
#define RBLK_REAP_BYTES		SZ_2M

static u64 rblk_kept_bytes(const struct rblk_kept *kept)
{
	return (u64)(kept->last - kept->first + 1) << SECTOR_SHIFT;
}

/* Adds @rq to @batch. Returns false if there is no memory, or none within @limit. */
bool rblk_journal_prepare(struct rblk_journal *journal, struct rblk_journal_batch *batch,
			  struct request *rq, enum rblk_keeping keeping, size_t limit)
{
	bool has_data = keeping == RBLK_KEEP_COPY && req_op(rq) == REQ_OP_WRITE;
	unsigned int nr_pages = has_data ? DIV_ROUND_UP(blk_rq_bytes(rq), PAGE_SIZE) : 0;
	size_t memory = rblk_kept_memory(nr_pages);
	struct rblk_kept *kept = NULL;

	if (keeping == RBLK_KEEP_COUNT) {
		batch->counted += blk_rq_bytes(rq);
		return true;
	}
	if (atomic_long_add_return(memory, &journal->memory) <= limit)
		kept = rblk_kept_get(&journal->spares, nr_pages);
	if (unlikely(!kept)) {
		atomic_long_sub(memory, &journal->memory);
		return false;
	}

	kept->first = blk_rq_pos(rq);
	kept->last = kept->first + blk_rq_sectors(rq) - 1;
	kept->op = keeping == RBLK_KEEP_COPY ? rblk_wire_op(rq) : 0;
	kept->flags = rblk_wire_flags(rq);
	if (has_data)
		rblk_kept_fill(kept, rq);
	list_add_tail(&kept->entry, &batch->kept);
	return true;
}

/* Retires the oldest that are at or before @position. Returns whether there may be more. */
static bool rblk_journal_retire(struct rblk_journal *journal, u64 position)
{
	struct rblk_kept *kept;
	size_t memory = 0;
	LIST_HEAD(taken);

	spin_lock_bh(&journal->lock);
	list_for_each_entry(kept, &journal->kept, entry) {
		if (kept->position > position || memory >= RBLK_REAP_BYTES)
			break;
		memory += rblk_kept_memory(kept->nr_pages);
	}
	list_cut_before(&taken, &journal->kept, &kept->entry);
	spin_unlock_bh(&journal->lock);

	rblk_spares_add(&journal->spares, &taken, memory);
	atomic_long_sub(memory, &journal->memory);
	return memory >= RBLK_REAP_BYTES;
}

/* Before the requests of @batch end. */
void rblk_journal_append(struct rblk_journal *journal, struct rblk_journal_batch *batch)
{
	struct rblk_kept *kept;
	bool is_needless;
	u64 position;

	spin_lock_bh(&journal->lock);
	position = journal->written + batch->counted;
	if (batch->counted)
		journal->last_gap = position;
	list_for_each_entry(kept, &batch->kept, entry) {
		/* A mark adds nothing, so it goes with the last write that it could hide. */
		if (kept->op)
			position += rblk_kept_bytes(kept);
		kept->position = position;
	}
	list_splice_tail(&batch->kept, &journal->kept);
	WRITE_ONCE(journal->written, position);
	is_needless = position == journal->covered;
	spin_unlock_bh(&journal->lock);

	/* These are marks that a flush has overtaken, and no other flush need follow. */
	if (unlikely(is_needless))
		rblk_journal_cover(journal, position);
}

/* For a flush that has succeeded, with the position at which it was sent. */
void rblk_journal_cover(struct rblk_journal *journal, u64 position)
{
	spin_lock_bh(&journal->lock);
	WRITE_ONCE(journal->covered, max(journal->covered, position));
	spin_unlock_bh(&journal->lock);
	if (!rblk_journal_is_empty(journal) && rblk_journal_retire(journal, position))
		queue_work(rblk_watch_wq, &journal->reap_work);
}

/* Retires all that is covered. It may sleep. */
void rblk_journal_reap(struct rblk_journal *journal)
{
	while (rblk_journal_retire(journal, READ_ONCE(journal->covered)))
		cond_resched();
}

static void rblk_journal_reap_work(struct work_struct *work)
{
	rblk_journal_reap(container_of(work, struct rblk_journal, reap_work));
}

/* In bytes. */
u64 rblk_journal_unflushed(struct rblk_journal *journal)
{
	u64 bytes;

	spin_lock_bh(&journal->lock);
	bytes = journal->written - journal->covered;
	spin_unlock_bh(&journal->lock);
	return bytes;
}

/* Whether there is an unflushed write of which it has no copy. */
bool rblk_journal_has_gap(struct rblk_journal *journal)
{
	bool has_gap;

	spin_lock_bh(&journal->lock);
	has_gap = journal->last_gap > journal->covered;
	spin_unlock_bh(&journal->lock);
	return has_gap;
}

/* Frees it all, for a failed volume with no path up. What was unflushed still counts. */
void rblk_journal_discard(struct rblk_journal *journal)
{
	while (rblk_journal_retire(journal, U64_MAX))
		cond_resched();
	rblk_spares_free(&journal->spares, SIZE_MAX);
}

void rblk_journal_init(struct rblk_journal *journal)
{
	spin_lock_init(&journal->lock);
	INIT_LIST_HEAD(&journal->kept);
	INIT_WORK(&journal->reap_work, rblk_journal_reap_work);
	rblk_spares_init(&journal->spares);
}

/* Once the volume's paths have gone, and its watch has stopped. */
void rblk_journal_stop(struct rblk_journal *journal)
{
	cancel_work_sync(&journal->reap_work);
	rblk_journal_discard(journal);
}
