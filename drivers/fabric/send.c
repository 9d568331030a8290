// SPDX-License-Identifier: GPL-2.0
/*
 * Sends. Entries gather in the open message, messages and other work requests
 * gather in a chain, and rblk_send_flush() rings the doorbell once for all.
 *
 * Most messages are not signalled. Their send contexts stay on a list until a
 * later completion shows that the adapter is done with them: a reply does not
 * show that, since a lost ACK makes the adapter send again. A message is
 * signalled before the unsignalled ones use so much that the next could not be
 * built, so whoever finds no room is sure to get a sent() callback. Whoever finds no
 * credit is sure to get a message.
 */
#include <linux/slab.h>

#include "buffer.h"
#include "checksum.h"
#include "limits.h"
#include "queue.h"
#include "send.h"
#include "send-buf.h"

struct rblk_message {
	struct rblk_send_ctx ctx;
	struct ib_send_wr wr;
	struct ib_sge sges[RBLK_MAX_SEND_SGES];
	struct rblk_buffer tail;
};

static void rblk_unsignalled_done(struct ib_cq *cq, struct ib_wc *wc)
{
	rblk_completed_well(cq->cq_context, wc);
}

static void rblk_signalled_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rblk_send_ctx *ctx = container_of(wc->wr_cqe, struct rblk_send_ctx, cqe);
	struct rblk_queue *queue = cq->cq_context;

	if (rblk_completed_well(queue, wc))
		queue->config.ops->sent(queue, ctx);
}

/**
 * rblk_send_retire() - release the send contexts that a completion covers
 * @queue: as passed to sent()
 * @last: likewise. All that were posted before it are released first, unless it is that
 *	of an RDMA READ, which stands alone
 *
 * Context: Under the queue's lock, from sent(). Each release() may send.
 */
void rblk_send_retire(struct rblk_queue *queue, struct rblk_send_ctx *last)
{
	struct rblk_send_ctx *ctx;

	if (list_empty(&last->entry)) {
		last->release(queue, last);
		return;
	}
	do {
		ctx = list_first_entry(&queue->send.ctxs, struct rblk_send_ctx, entry);
		list_del(&ctx->entry);
		ctx->release(queue, ctx);
	} while (ctx != last);
}
EXPORT_SYMBOL_GPL(rblk_send_retire);

/* For one that has not been posted, and is left to a later one's completion. */
void rblk_send_unsignal(struct rblk_queue *queue, struct ib_send_wr *wr)
{
	wr->wr_cqe = &queue->send.unsignalled_cqe;
	wr->send_flags &= ~IB_SEND_SIGNALED;
}

/* Appends a list of work requests, none of them signalled. */
void rblk_send_chain(struct rblk_queue *queue, struct ib_send_wr *wr)
{
	struct rblk_send_side *side = &queue->send;

	if (side->first_wr)
		side->last_wr->next = wr;
	else
		side->first_wr = wr;

	for (; wr; wr = wr->next) {
		rblk_send_unsignal(queue, wr);
		side->last_wr = wr;
	}
}

/* Has the last chained work request release @ctx, which no other can. */
void rblk_send_signal_alone(struct rblk_queue *queue, struct rblk_send_ctx *ctx)
{
	struct rblk_send_side *side = &queue->send;

	ctx->cqe.done = rblk_signalled_done;
	side->last_wr->wr_cqe = &ctx->cqe;
	side->last_wr->send_flags |= IB_SEND_SIGNALED;
	INIT_LIST_HEAD(&ctx->entry);
}

/* Has the last chained work request release @ctx, and all before it. */
void rblk_send_signal(struct rblk_queue *queue, struct rblk_send_ctx *ctx)
{
	rblk_send_signal_alone(queue, ctx);
	list_add_tail(&ctx->entry, &queue->send.ctxs);
}

/* Has the open message signalled, so that its completion releases @ctx. */
void rblk_send_signal_with_message(struct rblk_queue *queue, struct rblk_send_ctx *ctx)
{
	list_add_tail(&ctx->entry, &queue->send.open_ctxs);
	queue->send.must_signal = true;
}

static void rblk_message_release(struct rblk_queue *queue, struct rblk_send_ctx *ctx)
{
	queue->send.nr_free++;
}

/* One may be open already, with no entry. */
static bool rblk_message_open(struct rblk_queue *queue)
{
	struct rblk_send_side *side = &queue->send;
	struct rblk_message *message = &side->ring[side->next];

	if (side->open)
		return true;
	if (!side->nr_free)
		return false;
	side->nr_free--;
	if (++side->next == side->ring_size)
		side->next = 0;

	rblk_buffer_for_cpu(queue->group, &message->tail, 0,
			    message->tail.size);
	message->wr.next = NULL;
	message->wr.opcode = IB_WR_SEND;
	message->wr.send_flags = 0;
	message->wr.num_sge = 0;
	side->open = message;
	return true;
}

static void rblk_message_gather(struct rblk_queue *queue, u64 dma, u32 length)
{
	struct ib_send_wr *wr = &queue->send.open->wr;
	struct ib_sge *sge = &wr->sg_list[wr->num_sge];

	if (wr->num_sge && sge[-1].addr + sge[-1].length == dma) {
		sge[-1].length += length;
		return;
	}
	sge->addr = dma;
	sge->length = length;
	sge->lkey = queue->group->pd->local_dma_lkey;
	wr->num_sge++;
}

/* A short message goes in its work request, which saves the adapter a read of memory. */
static void rblk_message_add_tail(struct rblk_queue *queue, u32 length)
{
	struct rblk_message *message = queue->send.open;

	if (!message->wr.num_sge && length <= queue->send.max_inline) {
		message->wr.send_flags = IB_SEND_INLINE;
		rblk_message_gather(queue, (uintptr_t)message->tail.data, length);
	} else {
		rblk_buffer_for_device(queue->group, &message->tail, 0, length);
		rblk_message_gather(queue, message->tail.dma, length);
	}
}

/* Until the open message is closed, they wait behind the room for all its entries. */
static struct rblk_wire_envelope *rblk_message_envelopes(const struct rblk_queue *queue)
{
	return queue->send.open->tail.data +
	       (size_t)queue->config.shape.max_entries * queue->config.send_size;
}

/* Adds all that follows the entries to the open message's @tail. Returns its length. */
static u32 rblk_message_finish_tail(struct rblk_queue *queue, void *tail)
{
	struct rblk_send_side *side = &queue->send;
	u32 length = side->nr_entries * queue->config.send_size;
	u32 envelopes_length = side->nr_entries * queue->config.shape.envelope_size;
	struct rblk_wire_trailer *trailer;
	struct rblk_wire_mac *mac;

	if (envelopes_length)
		memmove(tail + length, rblk_message_envelopes(queue), envelopes_length);
	length += envelopes_length;

	trailer = tail + length;
	*trailer = (struct rblk_wire_trailer) {
		.payload_length	= cpu_to_le32(side->payload_length),
		.nr_entries	= cpu_to_le16(side->nr_entries),
	};
	rblk_credits_spend(&queue->credits, trailer);
	if (queue->config.checksum)
		trailer->checksum = rblk_tail_checksum(tail, length);
	length += sizeof(*trailer);
	if (!queue->signer.active)
		return length;

	mac = tail + length;
	mac->value = rblk_next_mac(&queue->signer.out, tail, length);
	return length + sizeof(*mac);
}

static void rblk_message_close(struct rblk_queue *queue)
{
	struct rblk_send_side *side = &queue->send;
	struct rblk_message *message = side->open;

	rblk_message_add_tail(queue, rblk_message_finish_tail(queue, message->tail.data));

	rblk_send_chain(queue, &message->wr);
	list_splice_tail_init(&side->open_ctxs, &side->ctxs);
	if (side->must_signal || rblk_area_needs_signal(queue) ||
	    ++side->nr_unsignalled == rblk_signal_interval(queue->config.depth)) {
		rblk_send_signal(queue, &message->ctx);
		side->nr_unsignalled = 0;
		rblk_send_map_signalled(&queue->area.map);
	} else {
		list_add_tail(&message->ctx.entry, &side->ctxs);
	}

	side->open = NULL;
	side->nr_entries = 0;
	side->payload_length = 0;
	side->must_signal = false;
}

static bool rblk_message_has_room(const struct rblk_queue *queue,
				  u32 payload_length)
{
	const struct rblk_send_side *side = &queue->send;

	if (side->nr_entries == queue->config.shape.max_entries)
		return false;
	if (!payload_length)
		return true;
	/* The last SGE is for the entries. */
	return side->open->wr.num_sge + 1 < side->max_sges &&
	       side->payload_length + payload_length <= queue->config.shape.max_payload;
}

/**
 * rblk_send_prepare() - make room in a message for one entry and its payload
 * @queue: connected
 * @payload_length: bytes, within the queue's shape, or 0
 *
 * Nothing is committed until a call that adds the entry or its data, so the caller may
 * still give up.
 *
 * Context: Under the queue's lock.
 * Return: false if there is no room or no credit. Then flush, and try again at the
 *	next event.
 */
bool rblk_send_prepare(struct rblk_queue *queue, u32 payload_length)
{
	if (queue->send.nr_entries) {
		if (rblk_message_has_room(queue, payload_length))
			return true;
		rblk_message_close(queue);
	}
	return rblk_credits_may_send(&queue->credits) && rblk_message_open(queue);
}
EXPORT_SYMBOL_GPL(rblk_send_prepare);

/**
 * rblk_send_entry() - add the prepared entry to its message
 * @queue: rblk_send_prepare() has just succeeded
 *
 * Context: Under the queue's lock.
 * Return: send_size bytes with stale contents, which the caller must fill in completely
 *	before the next prepare, invalidate or flush.
 */
void *rblk_send_entry(struct rblk_queue *queue)
{
	size_t index = queue->send.nr_entries++;

	return queue->send.open->tail.data + index * queue->config.send_size;
}
EXPORT_SYMBOL_GPL(rblk_send_entry);

/**
 * rblk_send_envelope() - find the envelope of the entry that was just added
 * @queue: has envelopes in its shape
 *
 * Context: Under the queue's lock.
 * Return: one with stale contents, to be filled in as the entry is.
 */
struct rblk_wire_envelope *rblk_send_envelope(struct rblk_queue *queue)
{
	return rblk_message_envelopes(queue) + queue->send.nr_entries - 1;
}
EXPORT_SYMBOL_GPL(rblk_send_envelope);

/**
 * rblk_send_add_buf() - add the prepared entry's payload
 * @queue: rblk_send_prepare() has just succeeded, for this buffer's length
 * @send_buf: filled; it is the fabric's from here on
 *
 * Context: Under the queue's lock.
 */
void rblk_send_add_buf(struct rblk_queue *queue, struct rblk_send_buf *send_buf)
{
	rblk_message_gather(queue, rblk_send_buf_hand_over(queue, send_buf),
			    send_buf->length);
	queue->send.payload_length += send_buf->length;
	list_add_tail(&send_buf->ctx.entry, &queue->send.open_ctxs);
}
EXPORT_SYMBOL_GPL(rblk_send_add_buf);

/**
 * rblk_send_invalidate() - have the last entry's message invalidate an rkey of the
 *	peer's
 * @queue: that entry is filled in, and not yet flushed
 * @rkey: a message can carry only one, so this takes the place of any other
 *
 * Context: Under the queue's lock.
 */
void rblk_send_invalidate(struct rblk_queue *queue, u32 rkey)
{
	queue->send.open->wr.opcode = IB_WR_SEND_WITH_INV;
	queue->send.open->wr.ex.invalidate_rkey = rkey;
}
EXPORT_SYMBOL_GPL(rblk_send_invalidate);

/**
 * rblk_send_end_message() - make the last entry the last of its message
 * @queue: that entry is filled in, and not yet flushed
 *
 * Context: Under the queue's lock.
 */
void rblk_send_end_message(struct rblk_queue *queue)
{
	rblk_message_close(queue);
}
EXPORT_SYMBOL_GPL(rblk_send_end_message);

/**
 * rblk_send_flush() - post all that has gathered, with one doorbell
 * @queue: may have nothing to send
 *
 * It adds any message that the peer needs for its credits. It does nothing in a failed
 * QP group. An error in posting fails the group.
 *
 * Context: Under the queue's lock.
 */
void rblk_send_flush(struct rblk_queue *queue)
{
	struct rblk_send_side *side = &queue->send;
	struct ib_send_wr *first;
	int err;

	if (unlikely(rblk_qp_group_error(queue->group)))
		return;
	if (side->nr_entries)
		rblk_message_close(queue);
	while (unlikely(rblk_credits_message_due(&queue->credits)) && rblk_message_open(queue))
		rblk_message_close(queue);
	first = side->first_wr;
	side->first_wr = NULL;
	if (!first)
		return;

	err = ib_post_send(queue->qp, first, NULL);
	if (unlikely(err))
		rblk_qp_group_fail(queue->group, err, "cannot post a send: %pe",
				   ERR_PTR(err));
}
EXPORT_SYMBOL_GPL(rblk_send_flush);

int rblk_send_create(struct rblk_queue *queue)
{
	unsigned int i, size = rblk_send_ring_size(queue->config.depth);
	struct rblk_send_side *side = &queue->send;

	INIT_LIST_HEAD(&side->open_ctxs);
	INIT_LIST_HEAD(&side->ctxs);
	side->unsignalled_cqe.done = rblk_unsignalled_done;
	side->max_sges = rblk_send_sges(queue);
	side->nr_free_rws = rblk_rws_on_wire(queue);
	side->ring = kvzalloc_node(array_size(size, sizeof(*side->ring)),
				   GFP_KERNEL, rblk_qp_group_node(queue->group));
	if (!side->ring)
		return -ENOMEM;
	side->ring_size = size;
	side->nr_free = size;

	for (i = 0; i < size; i++) {
		struct rblk_message *message = &side->ring[i];
		int err;

		message->ctx.release = rblk_message_release;
		message->wr.sg_list = message->sges;
		err = rblk_buffer_create(queue, &message->tail,
					 rblk_tail_size(&queue->config, queue->config.send_size),
					 DMA_TO_DEVICE);
		if (err)
			return err;
	}
	return 0;
}

void rblk_send_unmap(struct rblk_queue *queue)
{
	unsigned int i;

	for (i = 0; i < queue->send.ring_size; i++)
		rblk_buffer_unmap(queue->group, &queue->send.ring[i].tail);
}

void rblk_send_free(struct rblk_queue *queue)
{
	unsigned int i;

	for (i = 0; i < queue->send.ring_size; i++)
		rblk_buffer_free(queue, &queue->send.ring[i].tail);
	kvfree(queue->send.ring);
}
