// SPDX-License-Identifier: GPL-2.0
/*
 * Fast registration of one request's pages.
 *
 * The pages are safe from the peer again once the rkey has been invalidated
 * after the REG_MR has run. The peer's invalidation proves that only if the
 * MR's send context was released first: a peer could invalidate an rkey that it
 * has guessed while the REG_MR still waits in our send queue.
 */
#include "send.h"

/**
 * rblk_mr_create() - allocate the adapter's MR, to be used for one request after
 *	another
 * @queue: its QP group has an adapter; it need not be connected
 * @mr: zeroed or destroyed, apart from its release()
 * @max_length: bytes in the largest request
 *
 * Context: Process context.
 * Return: 0, or the error of ib_alloc_mr().
 */
int rblk_mr_create(struct rblk_queue *queue, struct rblk_mr *mr, u32 max_length)
{
	struct ib_mr *ib_mr = ib_alloc_mr(queue->group->pd, IB_MR_TYPE_MEM_REG,
					  rblk_mr_pages(max_length));

	if (IS_ERR(ib_mr))
		return PTR_ERR(ib_mr);
	mr->wr.wr.opcode = IB_WR_REG_MR;
	mr->wr.mr = ib_mr;
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_mr_create);

/**
 * rblk_mr_destroy() - end the rkey for certain, and unmap the pages
 * @queue: stopped, or never connected; its QP group is not yet released
 * @mr: in any state, even zeroed
 *
 * Context: Process context.
 */
void rblk_mr_destroy(struct rblk_queue *queue, struct rblk_mr *mr)
{
	if (mr->wr.mr)
		ib_dereg_mr(mr->wr.mr);
	mr->wr.mr = NULL;
	rblk_mr_unmap(queue, mr);
}
EXPORT_SYMBOL_GPL(rblk_mr_destroy);

/**
 * rblk_mr_expose() - map pages and open them to the peer under a fresh rkey
 * @queue: has a prepared entry, which the registration goes ahead of
 * @mr: created, unmapped, and with its last rkey invalid
 * @sg: has no gap within a RBLK_MR_PAGE; must last until rblk_mr_unmap()
 * @nents: entries in @sg
 * @direction: DMA_TO_DEVICE lets the peer only read, and DMA_FROM_DEVICE only write
 *
 * The context is released when the entry's message has been sent.
 *
 * Context: The send side.
 * Return: 0, -ENOMEM if mapping may work later, or -EINVAL if the list does not fit.
 *	After an error nothing is mapped or chained.
 */
int rblk_mr_expose(struct rblk_queue *queue, struct rblk_mr *mr,
		   struct scatterlist *sg, int nents,
		   enum dma_data_direction direction)
{
	struct ib_mr *ib_mr = mr->wr.mr;
	int mapped;

	mapped = ib_dma_map_sg(queue->group->device, sg, nents, direction);
	if (unlikely(!mapped))
		return -ENOMEM;
	mr->sg = sg;
	mr->nents = nents;
	mr->direction = direction;

	if (unlikely(ib_map_mr_sg(ib_mr, sg, mapped, NULL, RBLK_MR_PAGE) != mapped)) {
		rblk_mr_unmap(queue, mr);
		dev_warn_ratelimited(&queue->group->device->dev,
				     "rblk cannot register a request; is swiotlb in use?\n");
		return -EINVAL;
	}

	ib_update_fast_reg_key(ib_mr, ib_inc_rkey(ib_mr->rkey));
	mr->wr.key = ib_mr->rkey;
	mr->wr.access = direction == DMA_TO_DEVICE ? IB_ACCESS_REMOTE_READ :
			IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
	mr->wr.wr.next = NULL;
	rblk_send_chain(queue, &mr->wr.wr);
	rblk_send_signal_with_message(queue, &mr->ctx);
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_mr_expose);

/**
 * rblk_mr_invalidate() - invalidate the rkey from this side
 * @queue: the next rblk_send_flush() posts the work request
 * @mr: its context has been released since rblk_mr_expose(), and is released once more
 *	when the rkey is invalid
 *
 * Context: The send side.
 */
void rblk_mr_invalidate(struct rblk_queue *queue, struct rblk_mr *mr)
{
	mr->invalidate_wr = (struct ib_send_wr) {
		.opcode			= IB_WR_LOCAL_INV,
		.ex.invalidate_rkey	= mr->wr.key,
	};
	rblk_send_chain(queue, &mr->invalidate_wr);
	rblk_send_signal(queue, &mr->ctx);
}
EXPORT_SYMBOL_GPL(rblk_mr_invalidate);

/**
 * rblk_mr_unmap() - give the pages back to the CPU, if they are mapped
 * @queue: its QP group is not yet released
 * @mr: its rkey is invalid, by the rule at the top of mr.c
 *
 * Context: Any context. Touches only @mr, so it needs no lock of the send side's.
 */
void rblk_mr_unmap(struct rblk_queue *queue, struct rblk_mr *mr)
{
	if (mr->sg)
		ib_dma_unmap_sg(queue->group->device, mr->sg, mr->nents,
				mr->direction);
	mr->sg = NULL;
}
EXPORT_SYMBOL_GPL(rblk_mr_unmap);
