// SPDX-License-Identifier: GPL-2.0
/*
 * Receives. Each is a payload buffer followed by a small one, so that a full
 * payload and its entries need no allocation larger than a chunk. The payload
 * comes first and is therefore aligned for the owner's DMA; the entries land
 * wherever it ends, and are copied out before anything looks at them.
 */
#include <linux/slab.h>

#include "buffer.h"
#include "checksum.h"
#include "limits.h"
#include "queue.h"
#include "recv.h"
#include "stock.h"
#include "supply.h"

/* With no more than this posted, a repost does not wait for others. */
#define RBLK_FEW_RECEIVES	(2 * RBLK_REPOST_BATCH)

enum rblk_recv_part {
	RBLK_RECV_PAYLOAD,
	RBLK_RECV_TAIL,
	RBLK_RECV_PARTS,
};

struct rblk_recv {
	struct rblk_item item;
	struct ib_cqe cqe;
	struct ib_recv_wr wr;
	struct ib_sge sges[RBLK_RECV_PARTS];
	struct rblk_buffer parts[RBLK_RECV_PARTS];
	u32 filled[RBLK_RECV_PARTS];
	unsigned int users;
};

static struct rblk_recv *to_recv(struct rblk_item *item)
{
	return container_of(item, struct rblk_recv, item);
}

static void rblk_recv_post(struct rblk_queue *queue)
{
	struct ib_recv_wr *first = queue->recv.unposted;
	int err;

	if (unlikely(rblk_qp_group_error(queue->group)))
		return;
	queue->credits.posted += queue->recv.nr_unposted;
	queue->recv.unposted = NULL;
	queue->recv.nr_unposted = 0;
	err = ib_post_recv(queue->qp, first, NULL);
	if (unlikely(err))
		rblk_qp_group_fail(queue->group, err, "cannot post a receive: %pe", ERR_PTR(err));
}

static void rblk_recv_chain(struct rblk_queue *queue, struct rblk_recv *recv)
{
	int part;

	for (part = 0; part < RBLK_RECV_PARTS; part++)
		if (recv->filled[part])
			rblk_buffer_for_device(queue->group, &recv->parts[part], 0,
					       recv->filled[part]);
	recv->wr.next = queue->recv.unposted;
	queue->recv.unposted = &recv->wr;
	queue->recv.nr_unposted++;
}

static int rblk_recvs_lacking(const struct rblk_queue *queue)
{
	return (int)(queue->credits.window + 1 - queue->credits.posted - queue->recv.nr_unposted);
}

/* Posts receives until the window is full, and asks for any that it lacks. */
void rblk_recv_top_up(struct rblk_queue *queue)
{
	struct rblk_stock *stock = &queue->stocks[RBLK_STOCK_RECVS];
	const struct rblk_credits *credits = &queue->credits;
	struct rblk_recv_side *side = &queue->recv;
	int lacking = rblk_recvs_lacking(queue);

	if (unlikely(rblk_qp_group_error(queue->group)))
		return;
	for (; lacking > 0 && stock->nr_free; lacking--)
		rblk_recv_chain(queue, to_recv(rblk_stock_take(stock)));
	if (lacking > 0)
		rblk_stock_want(queue, stock, lacking);
	if (side->nr_unposted >= RBLK_REPOST_BATCH ||
	    (side->nr_unposted && credits->posted <= RBLK_FEW_RECEIVES))
		rblk_recv_post(queue);
}

/**
 * rblk_recv_get() - keep a message's payload beyond the owner's first reference
 * @recv: the caller has a reference
 *
 * Context: Under the queue's lock.
 */
void rblk_recv_get(struct rblk_recv *recv)
{
	recv->users++;
}
EXPORT_SYMBOL_GPL(rblk_recv_get);

/* Returns whether that was the last reference. */
static bool rblk_recv_release(struct rblk_queue *queue, struct rblk_recv *recv)
{
	if (--recv->users)
		return false;
	rblk_stock_put(&queue->stocks[RBLK_STOCK_RECVS], &recv->item);
	return true;
}

/**
 * rblk_recv_put() - drop a reference; the last returns the receive to the adapter
 * @queue: the one that received it; an error in posting fails its QP group
 * @recv: put before the peer can learn that any of its entries' tags is free
 *
 * Context: Under the queue's lock.
 */
void rblk_recv_put(struct rblk_queue *queue, struct rblk_recv *recv)
{
	if (rblk_recv_release(queue, recv))
		rblk_recv_top_up(queue);
}
EXPORT_SYMBOL_GPL(rblk_recv_put);

/**
 * rblk_frame_put() - take in a message's credits, and drop the first reference to it
 * @queue: the one that received it; a breach of the rules fails its QP group
 * @frame: as given to received()
 *
 * Context: Under the queue's lock, which a queue without lock() does not need.
 */
void rblk_frame_put(struct rblk_queue *queue, const struct rblk_frame *frame)
{
	if (unlikely(!rblk_credits_receive(&queue->credits, &frame->trailer))) {
		rblk_qp_group_fail(queue->group, -EPROTO, "the peer broke the rules of credits");
	} else if (unlikely(rblk_credits_is_note(&queue->credits, &frame->trailer))) {
		rblk_recv_chain(queue, frame->recv);
		rblk_recv_post(queue);
	} else if (frame->recv->users == 1 && rblk_recvs_lacking(queue) > 0) {
		rblk_recv_chain(queue, frame->recv);
		rblk_recv_top_up(queue);
	} else {
		rblk_recv_release(queue, frame->recv);
		rblk_recv_top_up(queue);
	}
}
EXPORT_SYMBOL_GPL(rblk_frame_put);

static void rblk_recv_copy(const struct rblk_recv *recv, u32 offset,
			   void *to, u32 length)
{
	int part;

	for (part = 0; length; part++) {
		const struct rblk_buffer *buffer = &recv->parts[part];
		u32 skip = min(offset, buffer->size);
		u32 piece = min(length, buffer->size - skip);

		if (piece)
			memcpy(to, buffer->data + skip, piece);
		to += piece;
		length -= piece;
		offset -= skip;
	}
}

/* Copies what follows the payload to @frame. Returns its length without a mac, or 0. */
static u32 rblk_recv_parse(struct rblk_queue *queue, u32 length, struct rblk_frame *frame)
{
	u32 mac_size = queue->signer.active ? sizeof(struct rblk_wire_mac) : 0;
	const struct rblk_queue_config *config = &queue->config;
	struct rblk_wire_trailer *trailer = &frame->trailer;
	u32 entries_length;

	if (length < sizeof(*trailer) + mac_size)
		return 0;
	length -= sizeof(*trailer) + mac_size;
	rblk_recv_copy(frame->recv, length, trailer, sizeof(*trailer));
	if (!rblk_trailer_valid(trailer, length, &config->shape))
		return 0;

	frame->payload_length = le32_to_cpu(trailer->payload_length);
	frame->nr_entries = le16_to_cpu(trailer->nr_entries);
	frame->entries = queue->recv.scratch;
	frame->envelopes = frame->entries + (size_t)frame->nr_entries * config->shape.entry_size;
	frame->payload = frame->recv->parts[RBLK_RECV_PAYLOAD].data;
	entries_length = length - frame->payload_length;
	rblk_recv_copy(frame->recv, frame->payload_length, queue->recv.scratch,
		       entries_length + sizeof(*trailer) + mac_size);
	if (config->checksum &&
	    trailer->checksum != rblk_tail_checksum(frame->entries, entries_length))
		return 0;
	/* A message with no entry is only for its credits, and invalidates nothing. */
	if (!frame->nr_entries && (!config->counts_credits || frame->invalidated))
		return 0;
	return entries_length + sizeof(*trailer);
}

static void rblk_recv_refuse(struct rblk_queue *queue)
{
	/* A flipped bit in a length looks like a peer's mistake, and so does a missing mac. */
	if (queue->config.checksum)
		rblk_qp_group_fail(queue->group, -EBADMSG, "a message arrived damaged");
	else if (queue->signer.active)
		rblk_qp_group_fail_forged(queue->group, "a message");
	else
		rblk_qp_group_fail(queue->group, -EPROTO, "the peer sent a malformed message");
}

/* For the message that has just been parsed. One word is compared, so in constant time. */
static bool rblk_recv_genuine(struct rblk_queue *queue, u32 tail_length)
{
	const struct rblk_wire_mac *mac = queue->recv.scratch + tail_length;
	__le64 given = mac->value;

	return given == rblk_next_mac(&queue->signer.in, queue->recv.scratch, tail_length);
}

static void rblk_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rblk_recv *recv = container_of(wc->wr_cqe, struct rblk_recv, cqe);
	struct rblk_queue *queue = cq->cq_context;
	struct rblk_frame frame = { .recv = recv };
	u32 tail_length, left = wc->byte_len;
	int part;

	if (!rblk_completed_well(queue, wc))
		return;

	for (part = 0; part < RBLK_RECV_PARTS; part++) {
		recv->filled[part] = min(left, recv->parts[part].size);
		left -= recv->filled[part];
		if (recv->filled[part])
			rblk_buffer_for_cpu(queue->group, &recv->parts[part], 0,
					    recv->filled[part]);
	}
	frame.invalidated = wc->wc_flags & IB_WC_WITH_INVALIDATE;
	frame.invalidated_rkey = wc->ex.invalidate_rkey;
	/* A WRITE with immediate data takes a receive too, and fills none. */
	tail_length = wc->opcode == IB_WC_RECV && !left ?
		      rblk_recv_parse(queue, wc->byte_len, &frame) : 0;
	if (unlikely(!tail_length)) {
		rblk_recv_refuse(queue);
		return;
	}
	if (queue->signer.active && unlikely(!rblk_recv_genuine(queue, tail_length))) {
		rblk_qp_group_fail_forged(queue->group, "a message");
		return;
	}

	recv->users = 1;
	if (likely(frame.nr_entries)) {
		queue->config.ops->received(queue, &frame);
		return;
	}
	queue->config.ops->lock(queue);
	rblk_frame_put(queue, &frame);
	queue->config.ops->unlock(queue);
}

static int rblk_recv_add_part(struct rblk_queue *queue, struct rblk_recv *recv,
			      enum rblk_recv_part part, u32 size)
{
	struct rblk_buffer *buffer = &recv->parts[part];
	int err;

	if (!size)
		return 0;
	err = rblk_buffer_create(queue, buffer, size, DMA_FROM_DEVICE);
	if (err)
		return err;

	recv->sges[recv->wr.num_sge++] = (struct ib_sge) {
		.addr	= buffer->dma,
		.length	= size,
		.lkey	= queue->group->pd->local_dma_lkey,
	};
	return 0;
}

static struct rblk_credits rblk_first_credits(const struct rblk_queue_config *config)
{
	struct rblk_credits credits;

	if (config->counts_credits)
		rblk_credits_init_counted(&credits, config->depth);
	else
		rblk_credits_init_fixed(&credits, rblk_fixed_receives(config->depth));
	return credits;
}

void rblk_recv_init(struct rblk_queue *queue)
{
	queue->credits = rblk_first_credits(&queue->config);
}

/* Once the queue is stocked. */
int rblk_recv_create(struct rblk_queue *queue)
{
	struct rblk_stock *stock = &queue->stocks[RBLK_STOCK_RECVS];
	u32 tail_size = rblk_tail_size(&queue->config, queue->config.shape.entry_size);

	queue->recv.scratch = kmalloc_node(tail_size, GFP_KERNEL, rblk_qp_group_node(queue->group));
	if (!queue->recv.scratch)
		return -ENOMEM;
	while (stock->nr_free)
		rblk_recv_chain(queue, to_recv(rblk_stock_take(stock)));
	rblk_recv_post(queue);
	return rblk_qp_group_error(queue->group);
}

void rblk_recv_free(struct rblk_queue *queue)
{
	kfree(queue->recv.scratch);
}

/* With credits, each that the owner keeps for a tag is replaced. */
static struct rblk_stock_size rblk_recvs_size(const struct rblk_queue_config *config)
{
	struct rblk_credits credits = rblk_first_credits(config);
	u32 tail = rblk_tail_size(config, config->shape.entry_size);
	u32 payload = config->shape.max_payload;

	return (struct rblk_stock_size) {
		.structure	= sizeof(struct rblk_recv),
		.buffers	= roundup_pow_of_two(tail) +
				  (payload ? roundup_pow_of_two(payload) : 0),
		.nr_own		= credits.window + 1,
		.nr_most	= credits.max_window + 1 + (credits.counted ? config->depth : 0),
	};
}

static int rblk_recv_create_one(struct rblk_queue *queue, struct rblk_item *item)
{
	const struct rblk_queue_config *config = &queue->config;
	struct rblk_recv *recv = to_recv(item);

	recv->cqe.done = rblk_recv_done;
	recv->wr.wr_cqe = &recv->cqe;
	recv->wr.sg_list = recv->sges;
	return rblk_recv_add_part(queue, recv, RBLK_RECV_PAYLOAD, config->shape.max_payload) ?:
	       rblk_recv_add_part(queue, recv, RBLK_RECV_TAIL,
				  rblk_tail_size(config, config->shape.entry_size));
}

static void rblk_recv_close_one(struct rblk_queue *queue, struct rblk_item *item)
{
	int part;

	for (part = 0; part < RBLK_RECV_PARTS; part++)
		rblk_buffer_unmap(queue->group, &to_recv(item)->parts[part]);
}

static void rblk_recv_free_one(struct rblk_queue *queue, struct rblk_item *item)
{
	int part;

	for (part = 0; part < RBLK_RECV_PARTS; part++)
		rblk_buffer_free(queue, &to_recv(item)->parts[part]);
}

const struct rblk_stock_kind rblk_recv_kind = {
	.use	= RBLK_FOR_MESSAGES,
	.size	= rblk_recvs_size,
	.create	= rblk_recv_create_one,
	.close	= rblk_recv_close_one,
	.free	= rblk_recv_free_one,
};
