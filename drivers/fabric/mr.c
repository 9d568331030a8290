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

/* Called once the queue has stopped. */
void rblk_mr_destroy(struct rblk_queue *queue, struct rblk_mr *mr)
{
	if (mr->wr.mr)
		ib_dereg_mr(mr->wr.mr);
	mr->wr.mr = NULL;
	rblk_mr_unmap(queue, mr);
}
EXPORT_SYMBOL_GPL(rblk_mr_destroy);

/*
 * Opens @sg to the peer under a fresh rkey, ahead of the prepared entry. The
 * list may have no gap within a RBLK_MR_PAGE. Returns -ENOMEM if mapping
 * may work later, and -EINVAL if the list does not fit.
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

/* Invalidates the rkey from this side, and releases the hold once more. */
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

void rblk_mr_unmap(struct rblk_queue *queue, struct rblk_mr *mr)
{
	if (mr->sg)
		ib_dma_unmap_sg(queue->group->device, mr->sg, mr->nents,
				mr->direction);
	mr->sg = NULL;
}
EXPORT_SYMBOL_GPL(rblk_mr_unmap);
