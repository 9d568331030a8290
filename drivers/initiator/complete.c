// SPDX-License-Identifier: GPL-2.0
/*
 * Completions into finished requests. A registered request ends only when its rkey is
 * known to be invalid. A reply that breaks a rule ends no request: the teardown takes
 * them all back, once the target can no longer reach their pages.
 */
#include <linux/blk-mq.h>
#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#include <common/convert.h>
#include <compat/batch.h>
#include <rblk/fabric.h>

#include "copy.h"
#include "encryption.h"
#include "hctx.h"
#include "io.h"
#include "payload.h"
#include "replay.h"
#include "request.h"
#include "stats.h"
#include "tag.h"
#include "trace.h"
#include "volume.h"

#define RBLK_RETRY_DELAY_MS	4

void rblk_io_lock(struct rblk_queue *fabric)
	__acquires(&to_io_queue(fabric)->hctx->lock)
{
	spin_lock_bh(&to_io_queue(fabric)->hctx->lock);
}

/* Goes on with whatever was waiting for room or credit. */
void rblk_io_send_and_unlock(struct rblk_queue *fabric)
	__releases(&to_io_queue(fabric)->hctx->lock)
{
	struct rblk_io_queue *queue = to_io_queue(fabric);
	struct blk_mq_hw_ctx *starved = queue->starved;

	queue->starved = NULL;
	if (!list_empty(&queue->ready))
		rblk_send_ready(queue);
	rblk_send_flush(fabric);
	spin_unlock_bh(&queue->hctx->lock);
	if (starved)
		blk_mq_run_hw_queue(starved, true);
}

static void rblk_take_pages_back(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	struct rblk_volume *volume = queue->hctx->volume;
	struct scatterlist *sg = tag->mr->sg;

	rblk_mr_unmap(&queue->fabric, tag->mr);
	if (tag->bounce && tag->op == RBLK_OP_READ && tag->status == RBLK_STATUS_OK)
		tag->status = rblk_decrypt_from_bounce(queue, tag);
	if (queue->fabric.config.checksum && tag->op == RBLK_OP_READ &&
	    tag->status == RBLK_STATUS_OK &&
	    tag->checksum != rblk_checksum_sg(sg, tag->mr->nents))
		tag->status = RBLK_STATUS_DAMAGED;
	if (unlikely(tag->copied) && tag->status == RBLK_STATUS_OK)
		rblk_copy_deliver(volume->copy, tag->rq);
	rblk_tag_drop_copy(tag, volume->copy);
}

/* Until a registered request goes by way of the copy, its program may be the cause. */
static void rblk_count_mismatch(struct rblk_volume *volume, const struct rblk_tag *tag)
{
	const struct rblk_request *request = blk_mq_rq_to_pdu(tag->rq);

	if (tag->route == RBLK_REGISTERED && !request->damaged)
		rblk_count_copy_retry(volume);
	else
		rblk_count_damage(volume);
}

/* The target is done with the commands that are sent again, so they need no fence. */
void rblk_retry_or_fail(struct rblk_volume *volume, struct request *rq, enum rblk_status status)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	struct request_queue *q = rq->q;
	bool retry = status == RBLK_STATUS_AGAIN;

	if (status == RBLK_STATUS_DAMAGED) {
		retry = request->damaged++ < RBLK_DAMAGE_RETRIES;
		status = RBLK_STATUS_PROTECTION;
	}
	if (retry && !rblk_overdue(volume, request->since)) {
		blk_mq_requeue_request(rq, false);
		blk_mq_delay_kick_requeue_list(q, RBLK_RETRY_DELAY_MS);
	} else {
		blk_mq_end_request(rq, errno_to_blk_status(rblk_status_to_errno(status)));
	}
}

/* Unmaps without the lock, and then takes it once for all the MRs. */
static void rblk_take_mrs_back(struct rblk_io_queue *queue)
{
	struct rblk_tag *tag;
	bool any = false;

	list_for_each_entry(tag, &queue->finished, entry) {
		if (tag->mr) {
			rblk_take_pages_back(queue, tag);
			any = true;
		}
	}
	if (!any)
		return;

	rblk_io_lock(&queue->fabric);
	list_for_each_entry(tag, &queue->finished, entry)
		if (tag->mr)
			rblk_give_mr_back(queue, tag);
	rblk_io_send_and_unlock(&queue->fabric);
}

static void rblk_end_finished(struct rblk_io_queue *queue)
{
	struct rblk_tag *tag, *next;
	DEFINE_IO_COMP_BATCH(batch);

	rblk_take_mrs_back(queue);
	if (rblk_volume_caches(queue->hctx->volume))
		rblk_make_durable(queue);
	list_for_each_entry_safe(tag, next, &queue->finished, entry) {
		enum rblk_status status = tag->status;
		struct request *rq = tag->rq;

		list_del(&tag->entry);
		WRITE_ONCE(queue->nr_ended, queue->nr_ended + 1);
		if (unlikely(!rq)) {
			rblk_replay_answered(queue, tag);
			continue;
		}
		if (unlikely(status == RBLK_STATUS_DAMAGED))
			rblk_count_mismatch(queue->hctx->volume, tag);
		rblk_tag_end(tag);
		if (unlikely(status != RBLK_STATUS_OK))
			rblk_retry_or_fail(queue->hctx->volume, rq, status);
		else if (!blk_mq_complete_request_remote(rq) &&
			 !blk_mq_add_to_batch(rq, &batch, false, blk_mq_end_request_batch))
			blk_mq_end_request(rq, BLK_STS_OK);
	}
	if (batch.complete)
		batch.complete(&batch);
}

static struct rblk_tag *rblk_claim_tag(struct rblk_io_queue *queue, u16 index)
{
	struct rblk_tag *tag;

	if (index >= queue->fabric.config.depth)
		return NULL;
	tag = queue->tags + index;
	return rblk_tag_reply(tag) ? tag : NULL;
}

static bool rblk_take_payload(struct rblk_io_queue *queue, struct rblk_tag *tag,
			      const struct rblk_frame *frame, u32 *offset)
{
	void *from = frame->payload + *offset;
	u32 length = blk_rq_bytes(tag->rq);

	if (length > frame->payload_length - *offset)
		return false;
	*offset += length;

	if (queue->encryption)
		tag->status = rblk_decrypt_payload(queue, tag, from);
	else if (queue->fabric.config.checksum && tag->checksum != rblk_checksum(from, length))
		tag->status = RBLK_STATUS_DAMAGED;
	else
		rblk_copy_payload(tag->rq, from);
	return true;
}

/*
 * Returns false if the message's invalidation breaks a rule. That is of the rkey of its
 * last registered entry, which is its last of all and its only one unless it may gather.
 */
static bool rblk_note_invalidation(const struct rblk_io_queue *queue,
				   const struct rblk_frame *frame, unsigned int entry,
				   struct rblk_tag *tag, bool *matched)
{
	if (*matched || !frame->invalidated)
		return false;
	*matched = tag->mr->wr.key == frame->invalidated_rkey;
	if (!queue->gathers)
		return *matched && entry == frame->nr_entries - 1;
	if (!*matched)
		rblk_tag_left_valid(tag);
	return true;
}

/* The target's times are cut down to what is possible, so that no sum can wrap. */
static void rblk_count_completion(struct rblk_io_queue *queue,
				  const struct rblk_wire_completion *completion, u64 round_trip_ns)
{
	u64 disk_ns = min(le64_to_cpu(completion->disk_time_ns), round_trip_ns);
	u64 queued_ns = min(le64_to_cpu(completion->queued_time_ns), round_trip_ns - disk_ns);

	queue->tally->stats[RBLK_STAT_COMPLETIONS]++;
	queue->tally->stats[RBLK_STAT_ROUND_TRIP_TIME] += round_trip_ns;
	queue->tally->stats[RBLK_STAT_DISK_TIME] += disk_ns;
	queue->tally->stats[RBLK_STAT_QUEUED_TIME] += queued_ns;
	trace_rblk_completion(queue, completion, round_trip_ns);
}

/* Returns what is wrong with the reply, or NULL. */
static const char *rblk_take_reply(struct rblk_io_queue *queue,
				   const struct rblk_frame *frame)
{
	const struct rblk_wire_completion *completion = frame->entries;
	u64 now = ktime_get_ns();
	bool matched = false;
	u32 offset = 0;
	unsigned int i;

	for (i = 0; i < frame->nr_entries; i++, completion++) {
		struct rblk_tag *tag = rblk_claim_tag(queue, le16_to_cpu(completion->tag));

		if (unlikely(!tag))
			return "completes a command that is not outstanding";
		if (tag->mr && unlikely(!rblk_note_invalidation(queue, frame, i, tag, &matched)))
			return "does not invalidate the right key";

		tag->status = le16_to_cpu(completion->status);
		tag->checksum = completion->checksum;
		if (queue->encryption)
			tag->envelope = frame->envelopes[i];
		if (tag->route == RBLK_IN_REPLY && likely(tag->status == RBLK_STATUS_OK) &&
		    unlikely(!rblk_take_payload(queue, tag, frame, &offset)))
			return "has too little data";

		rblk_count_completion(queue, completion, now - min(now, tag->sent_ns));
		if (tag->state == RBLK_TAG_FINISHED)
			list_add_tail(&tag->entry, &queue->finished);
		else if (tag->state == RBLK_TAG_INVALIDATING)
			list_add_tail(&tag->entry, &queue->to_invalidate);
	}
	if (unlikely(matched != frame->invalidated))
		return "does not invalidate the right key";
	return offset == frame->payload_length ? NULL : "has too much data";
}

void rblk_io_received(struct rblk_queue *fabric, const struct rblk_frame *frame)
{
	struct rblk_io_queue *queue = to_io_queue(fabric);
	const char *fault = rblk_take_reply(queue, frame);
	struct rblk_tag *tag;

	if (unlikely(fault)) {
		rblk_qp_group_fail(fabric->group, -EPROTO,
				   "the target sent a reply that %s", fault);
		return;
	}
	queue->tally->nr_heard++;
	queue->tally->stats[RBLK_STAT_REPLIES]++;

	rblk_io_lock(fabric);
	/* The receive goes back before any of its tags can be used again. */
	rblk_frame_put(fabric, frame);
	list_for_each_entry(tag, &queue->to_invalidate, entry)
		rblk_mr_invalidate(fabric, tag->mr);
	INIT_LIST_HEAD(&queue->to_invalidate);
	rblk_io_send_and_unlock(fabric);
	if (likely(!rblk_qp_group_error(fabric->group)))
		rblk_end_finished(queue);
}

void rblk_io_rkey_work_done(struct rblk_queue *fabric, struct rblk_send_ctx *ctx)
{
	struct rblk_tag *tag = container_of(ctx, struct rblk_mr, ctx)->user;
	enum rblk_tag_state state = rblk_tag_work_done(tag);

	/* The reply overtook the registration, so any invalidation of its own may have. */
	if (state == RBLK_TAG_INVALIDATING)
		rblk_mr_invalidate(fabric, tag->mr);
	else if (state == RBLK_TAG_FINISHED)
		list_add_tail(&tag->entry, &to_io_queue(fabric)->finished);
}

void rblk_io_sent(struct rblk_queue *fabric, struct rblk_send_ctx *ctx)
{
	rblk_io_lock(fabric);
	rblk_send_retire(fabric, ctx);
	rblk_io_send_and_unlock(fabric);
	rblk_end_finished(to_io_queue(fabric));
}
