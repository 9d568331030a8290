// SPDX-License-Identifier: GPL-2.0
/*
 * RDMA READ and WRITE. A pull goes through rdma_rw, since some adapters must register
 * the memory that a READ fills. A push needs none of that, so it is built here from
 * memory that is mapped already, and need not sleep.
 */
#include "buffer.h"
#include "rw.h"
#include "send.h"

/* Of those that hold what was selected. */
static unsigned int rblk_rw_nr_chunks(const struct rblk_rw *rw)
{
	return DIV_ROUND_UP(rw->length, RBLK_RW_CHUNK_SIZE);
}

static u32 rblk_rw_chunk_length(const struct rblk_rw *rw, unsigned int index)
{
	return min(rw->length - index * RBLK_RW_CHUNK_SIZE, RBLK_RW_CHUNK_SIZE);
}

/**
 * rblk_rw_list() - describe what was selected of an rw's memory
 * @rw: selected, and not on the wire
 *
 * Context: Any context. Touches only @rw, so it needs no lock.
 * Return: a list with no gap within a page, which lasts until @rw is pushed or put.
 */
struct scatterlist *rblk_rw_list(struct rblk_rw *rw)
{
	struct rblk_chunk *chunk = list_first_entry(&rw->chunks, typeof(*chunk), item.entry);
	unsigned int i, count = rblk_rw_nr_chunks(rw);

	sg_init_table(rw->pull.sg, count);
	for (i = 0; i < count; i++, chunk = list_next_entry(chunk, item.entry))
		sg_set_buf(&rw->pull.sg[i], chunk->buffer.data, rblk_rw_chunk_length(rw, i));
	return rw->pull.sg;
}
EXPORT_SYMBOL_GPL(rblk_rw_list);

/**
 * rblk_rw_map() - get an rw ready for rblk_rw_pull()
 * @queue: has given it a place by rblk_rw_reserve(), and is not closed meanwhile
 * @rw: selected
 * @address: in the peer's MR
 * @rkey: of that MR
 *
 * Context: Process context, without the queue's lock. Allocates with GFP_KERNEL.
 * Return: 0, or an error for rblk_rw_may_work_later(); then call rblk_rw_unreserve().
 */
int rblk_rw_map(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey)
{
	int ret = rdma_rw_ctx_init(&rw->pull.core, queue->qp, queue->cm_id->port_num,
				   rblk_rw_list(rw), rblk_rw_nr_chunks(rw), 0, address, rkey,
				   DMA_FROM_DEVICE);

	rw->mapped = ret >= 0;
	return min(ret, 0);
}
EXPORT_SYMBOL_GPL(rblk_rw_map);

static void rblk_rw_unmap(struct rblk_queue *queue, struct rblk_rw *rw)
{
	if (rw->mapped)
		rdma_rw_ctx_destroy(&rw->pull.core, queue->qp, queue->cm_id->port_num,
				    rw->pull.sg, rblk_rw_nr_chunks(rw), DMA_FROM_DEVICE);
	rw->mapped = false;
}

/* For a queue that has stopped, while it still has its QP. */
void rblk_rws_unmap(struct rblk_queue *queue)
{
	struct rblk_rw *rw;

	list_for_each_entry(rw, &queue->stocks[RBLK_STOCK_RWS].all, item.member)
		rblk_rw_unmap(queue, rw);
}

void rblk_rw_done(struct rblk_queue *queue, struct rblk_send_ctx *ctx)
{
	struct rblk_rw *rw = container_of(ctx, struct rblk_rw, ctx);

	rblk_rw_unmap(queue, rw);
	rblk_rw_unreserve(queue);
	queue->config.ops->moved(queue, rw);
}

/**
 * rblk_rw_may_work_later() - tell a shortage from a fault
 * @err: from rblk_rw_map()
 *
 * Return: whether it lacked memory, an MR, or room in a bounce buffer.
 */
bool rblk_rw_may_work_later(int err)
{
	return err == -ENOMEM || err == -EAGAIN || err == -EIO;
}
EXPORT_SYMBOL_GPL(rblk_rw_may_work_later);

/**
 * rblk_rw_pull() - fetch the peer's data by RDMA READ
 * @queue: the next rblk_send_flush() posts the work requests
 * @rw: mapped; moved() is called when the data has arrived
 *
 * Context: Under the queue's lock.
 */
void rblk_rw_pull(struct rblk_queue *queue, struct rblk_rw *rw)
{
	rblk_send_chain(queue, rdma_rw_ctx_wrs(&rw->pull.core, queue->qp, queue->cm_id->port_num,
					       &rw->ctx.cqe, NULL));
	/* siw completes a later SEND while a READ still awaits its data. */
	rblk_send_signal_alone(queue, &rw->ctx);
}
EXPORT_SYMBOL_GPL(rblk_rw_pull);

static void rblk_rw_chain_writes(struct rblk_queue *queue, struct rblk_rw *rw, u64 address,
				 u32 rkey)
{
	struct rblk_chunk *chunk = list_first_entry(&rw->chunks, typeof(*chunk), item.entry);
	struct ib_rdma_wr *wr = rw->push.wrs;
	unsigned int i = 0, count = rblk_rw_nr_chunks(rw);

	for (; i < count; wr++) {
		*wr = (struct ib_rdma_wr) {
			.wr.opcode	= IB_WR_RDMA_WRITE,
			.wr.sg_list	= &rw->push.sges[i],
			.remote_addr	= address,
			.rkey		= rkey,
		};
		for (; i < count && wr->wr.num_sge < queue->send.max_sges; i++) {
			u32 length = rblk_rw_chunk_length(rw, i);

			rblk_buffer_for_device(queue->group, &chunk->buffer, 0, length);
			wr->wr.sg_list[wr->wr.num_sge++] = (struct ib_sge) {
				.addr	= chunk->buffer.dma,
				.length	= length,
				.lkey	= queue->group->pd->local_dma_lkey,
			};
			address += length;
			chunk = list_next_entry(chunk, item.entry);
		}
		rblk_send_chain(queue, &wr->wr);
	}
}

/**
 * rblk_rw_push() - place data at the peer by RDMA WRITE, ahead of an entry
 * @queue: has a prepared entry, and has given @rw a place by rblk_rw_reserve()
 * @rw: selected and filled; moved() is called when the entry's message has been sent
 * @address: in the peer's MR
 * @rkey: of that MR
 *
 * Context: Under the queue's lock.
 */
void rblk_rw_push(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey)
{
	rblk_rw_chain_writes(queue, rw, address, rkey);
	rblk_send_signal_with_message(queue, &rw->ctx);
}
EXPORT_SYMBOL_GPL(rblk_rw_push);

/**
 * rblk_rw_push_alone() - rblk_rw_push(), with no entry to follow
 * @queue: the next rblk_send_flush() posts the work requests
 * @rw: moved() is called when the data has been sent
 * @address: in the peer's MR
 * @rkey: of that MR
 *
 * Context: Under the queue's lock.
 */
void rblk_rw_push_alone(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey)
{
	rblk_rw_chain_writes(queue, rw, address, rkey);
	rblk_send_signal(queue, &rw->ctx);
}
EXPORT_SYMBOL_GPL(rblk_rw_push_alone);
