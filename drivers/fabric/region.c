// SPDX-License-Identifier: GPL-2.0
/*
 * Fast registration of one request's pages.
 *
 * The pages are safe from the peer again once the key has been invalidated
 * after the REG_MR has run. The peer's invalidation proves that only if the
 * region's hold was released first: a peer could invalidate a key that it has
 * guessed while the REG_MR still waits in our send queue.
 */
#include "internal.h"

int rblk_region_create(struct rblk_queue *queue, struct rblk_region *region,
		       u32 max_length)
{
	struct ib_mr *mr = ib_alloc_mr(queue->domain->pd, IB_MR_TYPE_MEM_REG,
				       rblk_region_pages(max_length));

	if (IS_ERR(mr))
		return PTR_ERR(mr);
	region->wr.wr.opcode = IB_WR_REG_MR;
	region->wr.mr = mr;
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_region_create);

/* Called once the queue has stopped. */
void rblk_region_destroy(struct rblk_queue *queue, struct rblk_region *region)
{
	if (region->wr.mr)
		ib_dereg_mr(region->wr.mr);
	region->wr.mr = NULL;
	rblk_region_unmap(queue, region);
}
EXPORT_SYMBOL_GPL(rblk_region_destroy);

/*
 * Opens @sg to the peer under a fresh key, ahead of the prepared entry. The
 * list may have no gap within a RBLK_REGION_PAGE. Returns -ENOMEM if mapping
 * may work later, and -EINVAL if the list does not fit.
 */
int rblk_region_expose(struct rblk_queue *queue, struct rblk_region *region,
		       struct scatterlist *sg, int nents,
		       enum dma_data_direction direction)
{
	struct ib_mr *mr = region->wr.mr;
	int mapped;

	mapped = ib_dma_map_sg(queue->domain->device, sg, nents, direction);
	if (unlikely(!mapped))
		return -ENOMEM;
	region->sg = sg;
	region->nents = nents;
	region->direction = direction;

	if (unlikely(ib_map_mr_sg(mr, sg, mapped, NULL, RBLK_REGION_PAGE) != mapped)) {
		rblk_region_unmap(queue, region);
		dev_warn_ratelimited(&queue->domain->device->dev,
				     "rblk cannot register a request; is swiotlb in use?\n");
		return -EINVAL;
	}

	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	region->wr.key = mr->rkey;
	region->wr.access = direction == DMA_TO_DEVICE ? IB_ACCESS_REMOTE_READ :
			    IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
	region->wr.wr.next = NULL;
	rblk_send_chain(queue, &region->wr.wr);
	rblk_send_hold_briefly(queue, &region->hold);
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_region_expose);

/* Invalidates the key from this side, and releases the hold once more. */
void rblk_region_invalidate(struct rblk_queue *queue, struct rblk_region *region)
{
	region->invalidate_wr = (struct ib_send_wr) {
		.opcode			= IB_WR_LOCAL_INV,
		.ex.invalidate_rkey	= region->wr.key,
	};
	rblk_send_chain(queue, &region->invalidate_wr);
	rblk_send_signal(queue, &region->hold);
}
EXPORT_SYMBOL_GPL(rblk_region_invalidate);

void rblk_region_unmap(struct rblk_queue *queue, struct rblk_region *region)
{
	if (region->sg)
		ib_dma_unmap_sg(queue->domain->device, region->sg, region->nents,
				region->direction);
	region->sg = NULL;
}
EXPORT_SYMBOL_GPL(rblk_region_unmap);
