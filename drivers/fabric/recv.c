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

enum rblk_recv_part {
	RBLK_RECV_PAYLOAD,
	RBLK_RECV_TAIL,
	RBLK_RECV_PARTS,
};

struct rblk_recv {
	struct ib_cqe cqe;
	struct ib_recv_wr wr;
	struct ib_sge sges[RBLK_RECV_PARTS];
	struct rblk_buffer parts[RBLK_RECV_PARTS];
	u32 filled[RBLK_RECV_PARTS];
	unsigned int users;
};

static int rblk_recv_post(struct rblk_queue *queue)
{
	struct ib_recv_wr *first = queue->recv.unposted;

	queue->recv.unposted = NULL;
	queue->recv.nr_unposted = 0;
	return ib_post_recv(queue->qp, first, NULL);
}

static void rblk_recv_chain(struct rblk_queue *queue, struct rblk_recv *recv)
{
	recv->wr.next = queue->recv.unposted;
	queue->recv.unposted = &recv->wr;
	queue->recv.nr_unposted++;
}

/**
 * rblk_recv_get() - keep a message's payload beyond the owner's first reference
 * @recv: the caller has a reference
 *
 * Context: The receive side.
 */
void rblk_recv_get(struct rblk_recv *recv)
{
	recv->users++;
}
EXPORT_SYMBOL_GPL(rblk_recv_get);

/**
 * rblk_recv_put() - drop a reference; the last returns the receive to the adapter
 * @queue: the one that received it; an error in posting fails its QP group
 * @recv: put before the peer can learn that any of its entries' tags is free
 *
 * Context: The receive side.
 */
void rblk_recv_put(struct rblk_queue *queue, struct rblk_recv *recv)
{
	int part, err;

	if (--recv->users || rblk_qp_group_error(queue->group))
		return;

	for (part = 0; part < RBLK_RECV_PARTS; part++)
		if (recv->filled[part])
			rblk_buffer_for_device(queue->group, &recv->parts[part],
					       0, recv->filled[part]);
	rblk_recv_chain(queue, recv);
	if (queue->recv.nr_unposted < RBLK_REPOST_BATCH)
		return;

	err = rblk_recv_post(queue);
	if (unlikely(err))
		rblk_qp_group_fail(queue->group, err,
				   "cannot post a receive: %pe", ERR_PTR(err));
}
EXPORT_SYMBOL_GPL(rblk_recv_put);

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

static bool rblk_recv_parse(struct rblk_queue *queue, u32 length,
			    struct rblk_frame *frame)
{
	const struct rblk_queue_config *config = &queue->config;
	struct rblk_wire_trailer trailer;
	u32 entries_length;

	if (length < sizeof(trailer))
		return false;
	length -= sizeof(trailer);
	rblk_recv_copy(frame->recv, length, &trailer, sizeof(trailer));
	if (!rblk_trailer_valid(&trailer, length, &config->shape))
		return false;

	frame->payload_length = le32_to_cpu(trailer.payload_length);
	frame->nr_entries = le16_to_cpu(trailer.nr_entries);
	frame->entries = queue->recv.scratch;
	frame->payload = frame->recv->parts[RBLK_RECV_PAYLOAD].data;
	entries_length = length - frame->payload_length;
	rblk_recv_copy(frame->recv, frame->payload_length, queue->recv.scratch,
		       entries_length + sizeof(trailer));
	return !config->checksum ||
	       trailer.checksum == rblk_tail_checksum(frame->entries, entries_length);
}

static void rblk_recv_refuse(struct rblk_queue *queue)
{
	/* A flipped bit in a length looks like a peer's mistake. */
	if (queue->config.checksum)
		rblk_qp_group_fail(queue->group, -EBADMSG, "a message arrived damaged");
	else
		rblk_qp_group_fail(queue->group, -EPROTO, "the peer sent a malformed message");
}

static void rblk_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rblk_recv *recv = container_of(wc->wr_cqe, struct rblk_recv, cqe);
	struct rblk_queue *queue = cq->cq_context;
	struct rblk_frame frame = { .recv = recv };
	u32 left = wc->byte_len;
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
	/* A WRITE with immediate data takes a receive too, and fills none. */
	if (unlikely(wc->opcode != IB_WC_RECV || left ||
		     !rblk_recv_parse(queue, wc->byte_len, &frame))) {
		rblk_recv_refuse(queue);
		return;
	}

	frame.invalidated = wc->wc_flags & IB_WC_WITH_INVALIDATE;
	frame.invalidated_rkey = wc->ex.invalidate_rkey;
	recv->users = 1;
	queue->config.ops->received(queue, &frame);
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

int rblk_recv_create(struct rblk_queue *queue)
{
	unsigned int i, size = rblk_recv_ring_size(queue->config.depth);
	struct rblk_recv_side *side = &queue->recv;
	int node = rblk_qp_group_node(queue->group);
	u32 tail_size = rblk_tail_size(&queue->config, queue->config.shape.entry_size);

	side->scratch = kmalloc_node(tail_size, GFP_KERNEL, node);
	side->ring = kvzalloc_node(array_size(size, sizeof(*side->ring)),
				   GFP_KERNEL, node);
	if (!side->scratch || !side->ring)
		return -ENOMEM;
	side->ring_size = size;

	for (i = 0; i < size; i++) {
		struct rblk_recv *recv = &side->ring[i];
		int err;

		recv->cqe.done = rblk_recv_done;
		recv->wr.wr_cqe = &recv->cqe;
		recv->wr.sg_list = recv->sges;
		err = rblk_recv_add_part(queue, recv, RBLK_RECV_PAYLOAD,
					 queue->config.shape.max_payload) ?:
		      rblk_recv_add_part(queue, recv, RBLK_RECV_TAIL, tail_size);
		if (err)
			return err;
		rblk_recv_chain(queue, recv);
	}
	return rblk_recv_post(queue);
}

void rblk_recv_unmap(struct rblk_queue *queue)
{
	unsigned int i, part;

	for (i = 0; i < queue->recv.ring_size; i++)
		for (part = 0; part < RBLK_RECV_PARTS; part++)
			rblk_buffer_unmap(queue->group,
					  &queue->recv.ring[i].parts[part]);
}

void rblk_recv_free(struct rblk_queue *queue)
{
	unsigned int i, part;

	for (i = 0; i < queue->recv.ring_size; i++)
		for (part = 0; part < RBLK_RECV_PARTS; part++)
			rblk_buffer_free(queue, &queue->recv.ring[i].parts[part]);
	kvfree(queue->recv.ring);
	kfree(queue->recv.scratch);
}
