// SPDX-License-Identifier: GPL-2.0
/* RDMA READ and WRITE, through rdma_rw. */
#include "send.h"

static int rblk_rw_chain(struct rblk_queue *queue,
			 struct rblk_rw *rw, u64 address,
			 u32 rkey, enum dma_data_direction direction)
{
	u32 port = queue->cm_id->port_num;
	int ret;

	ret = rdma_rw_ctx_init(&rw->core, queue->qp, port, rw->sg,
			       rw->nents, 0, address, rkey, direction);
	if (ret < 0)
		return ret;
	rw->direction = direction;
	rw->mapped = true;
	rblk_send_chain(queue, rdma_rw_ctx_wrs(&rw->core, queue->qp, port,
					       &rw->ctx.cqe, NULL));
	return 0;
}

/**
 * rblk_rw_may_work_later() - tell a shortage from a fault
 * @err: from rblk_rw_pull() or rblk_rw_push()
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
 * @rw: unmapped; its context is released when the data has arrived
 * @address: in the peer's MR
 * @rkey: of that MR
 *
 * Context: The send side. May sleep, and allocates with GFP_KERNEL.
 * Return: 0, or an error for rblk_rw_may_work_later(), with nothing mapped or chained.
 */
int rblk_rw_pull(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey)
{
	int err = rblk_rw_chain(queue, rw, address, rkey, DMA_FROM_DEVICE);

	/* siw completes a later SEND while a READ still awaits its data. */
	if (!err)
		rblk_send_signal_alone(queue, &rw->ctx);
	return err;
}
EXPORT_SYMBOL_GPL(rblk_rw_pull);

/**
 * rblk_rw_push() - place data at the peer by RDMA WRITE
 * @queue: has a prepared entry, which the data goes ahead of
 * @rw: unmapped; its context is released when the entry's message has been sent
 * @address: in the peer's MR
 * @rkey: of that MR
 *
 * Context: The send side. May sleep, and allocates with GFP_KERNEL.
 * Return: 0, or an error for rblk_rw_may_work_later(), with nothing mapped or chained.
 */
int rblk_rw_push(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey)
{
	int err = rblk_rw_chain(queue, rw, address, rkey, DMA_TO_DEVICE);

	if (!err)
		rblk_send_signal_with_message(queue, &rw->ctx);
	return err;
}
EXPORT_SYMBOL_GPL(rblk_rw_push);

/**
 * rblk_rw_unmap() - give the pages back to the CPU, if they are mapped
 * @queue: not yet closed
 * @rw: its context has been released, or the queue has stopped
 *
 * Context: The send side.
 */
void rblk_rw_unmap(struct rblk_queue *queue, struct rblk_rw *rw)
{
	if (rw->mapped)
		rdma_rw_ctx_destroy(&rw->core, queue->qp,
				    queue->cm_id->port_num, rw->sg,
				    rw->nents, rw->direction);
	rw->mapped = false;
}
EXPORT_SYMBOL_GPL(rblk_rw_unmap);
