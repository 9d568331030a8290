// SPDX-License-Identifier: GPL-2.0
/*
 * What must happen between a write's reply and its end, on a disk that has a cache. It
 * enters the journal. If that has no room, the write ends only after a flush, which also
 * retires every older write that could undo it.
 *
 * Such writes may hold all the tags, so one of them sends that flush under its own, and
 * the others share it. Their tags stay busy, so a teardown takes them back like any other
 * write that was outstanding.
 */
#include <linux/blk-mq.h>
#include <linux/ktime.h>
#include <linux/list.h>

#include <common/convert.h>
#include <rblk/fabric.h>

#include "cache.h"
#include "hctx.h"
#include "io.h"
#include "journal.h"
#include "landmarks.h"
#include "path-table.h"
#include "request.h"
#include "stats.h"
#include "tag.h"
#include "volume.h"

#define RBLK_FLUSH_RETRIES	3

/* As it is sent. If the policy changes meanwhile, it stays what the target was told. */
enum rblk_keeping rblk_choose_keeping(const struct rblk_io_queue *queue, const struct request *rq)
{
	const struct rblk_volume *volume = queue->hctx->volume;
	enum rblk_cache_loss policy = READ_ONCE(volume->spec.policy.cache_loss);

	if (!queue->has_cache || (rq->cmd_flags & REQ_FUA) ||
	    policy == RBLK_CACHE_LOSS_WRITETHROUGH)
		return rblk_journal_is_empty(&volume->journal) ? RBLK_KEEP_NOTHING : RBLK_KEEP_MARK;
	return policy == RBLK_CACHE_LOSS_FAIL ? RBLK_KEEP_COUNT : RBLK_KEEP_COPY;
}

static void rblk_note_write(struct rblk_io_queue *queue, struct rblk_tag *tag,
			    struct rblk_journal_batch *batch)
{
	struct rblk_volume *volume = queue->hctx->volume;

	if (unlikely(rblk_near_landmarks(tag->rq))) {
		spin_lock_bh(&volume->lock);
		rblk_landmarks_touch(&volume->landmarks, tag->rq);
		spin_unlock_bh(&volume->lock);
	}
	if (tag->status != RBLK_STATUS_OK || tag->keeping == RBLK_KEEP_NOTHING ||
	    likely(rblk_journal_prepare(&volume->journal, batch, tag->rq, tag->keeping,
					rblk_cache_limit(volume))))
		return;
	list_move_tail(&tag->entry, &queue->unkept);
	queue->tally->stats[RBLK_STAT_UNKEPT_WRITES]++;
}

/* A flush that fails has outdated every connection. After the replay it may well succeed. */
static bool rblk_flush_is_retried(struct rblk_io_queue *queue, const struct rblk_tag *tag)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(tag->rq);

	if (READ_ONCE(queue->hctx->volume->spec.policy.cache_loss) == RBLK_CACHE_LOSS_FAIL ||
	    request->failed_flushes++ >= RBLK_FLUSH_RETRIES)
		return false;
	rblk_paths_outdate(queue->hctx->volume, "flush");
	return true;
}

static void rblk_note_flush(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	const struct rblk_request *request = blk_mq_rq_to_pdu(tag->rq);
	struct rblk_tag *sharer;

	if (likely(tag->status == RBLK_STATUS_OK)) {
		rblk_journal_cover(&queue->hctx->volume->journal, request->covers);
	} else if (rblk_flush_is_retried(queue, tag)) {
		list_del(&tag->entry);
		return;
	}
	if (tag != queue->flusher)
		return;
	list_for_each_entry(sharer, &queue->sharers, entry)
		sharer->status = tag->status;
	/* Ahead of it, where the caller's walk has already been. */
	list_splice_tail_init(&queue->sharers, &tag->entry);
	queue->flusher = NULL;
}

static void rblk_flush_unkept(struct rblk_io_queue *queue)
{
	struct rblk_tag *tag = list_first_entry(&queue->unkept, struct rblk_tag, entry);

	queue->flusher = tag;
	tag->op = RBLK_OP_FLUSH;
	tag->route = RBLK_NO_DATA;
	tag->sent_ns = ktime_get_ns();
	rblk_tag_claim(tag, tag->rq);

	rblk_io_lock(&queue->fabric);
	list_move_tail(&tag->entry, &queue->ready);
	list_splice_init(&queue->unkept, &queue->sharers);
	rblk_io_send_and_unlock(&queue->fabric);
}

/* For the completion handler. Leaves on the queue's finished list those that may end now. */
void rblk_make_durable(struct rblk_io_queue *queue)
{
	struct rblk_journal_batch batch = { .kept = LIST_HEAD_INIT(batch.kept) };
	struct rblk_volume *volume = queue->hctx->volume;
	struct rblk_tag *tag, *next;

	list_for_each_entry_safe(tag, next, &queue->finished, entry) {
		if (tag->op == RBLK_OP_READ || unlikely(!tag->rq))
			continue;
		if (tag->op == RBLK_OP_FLUSH)
			rblk_note_flush(queue, tag);
		else
			rblk_note_write(queue, tag, &batch);
	}
	if (batch.counted || !list_empty(&batch.kept)) {
		rblk_journal_append(&volume->journal, &batch);
		rblk_cache_make_room(volume);
	}
	if (unlikely(!list_empty(&queue->unkept)) && !queue->flusher)
		rblk_flush_unkept(queue);
}
