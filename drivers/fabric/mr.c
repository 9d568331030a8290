// SPDX-License-Identifier: GPL-2.0
/*
 * Fast registration of one request's pages.
 *
 * The pages are safe from the peer again once the rkey has been invalidated
 * after the REG_MR has run. The peer's invalidation proves that only if the
 * MR's send context was released first: a peer could invalidate an rkey that it
 * has guessed while the REG_MR still waits in our send queue.
 *
 * They are also safe once every QP of the group has stopped, unless rkeys linger. No
 * other QP has that protection domain, so the MR itself can be destroyed at leisure.
 */
#include "chore.h"
#include "mr.h"
#include "send.h"
#include "stock.h"
#include "supply.h"

/* One is filled while the other is with the target. */
#define RBLK_OWN_MRS		2U
/* A guess at the adapter's list of pages. */
#define RBLK_MR_OVERHEAD	SZ_4K

static struct rblk_mr *to_mr(struct rblk_item *item)
{
	return container_of(item, struct rblk_mr, item);
}

/**
 * rblk_mr_get() - take an MR for one request
 * @queue: has MRs
 *
 * Context: Under the queue's lock.
 * Return: one that is unmapped, or NULL. Then try again at the next event, or after
 *	rblk_mr_put().
 */
struct rblk_mr *rblk_mr_get(struct rblk_queue *queue)
{
	struct rblk_stock *stock = &queue->stocks[RBLK_STOCK_MRS];

	if (likely(stock->nr_free))
		return to_mr(rblk_stock_take(stock));
	rblk_stock_want_more(queue, stock);
	return NULL;
}
EXPORT_SYMBOL_GPL(rblk_mr_get);

/**
 * rblk_mr_put() - give back an MR
 * @queue: the one that it came from
 * @mr: unmapped, with its rkey invalid and its context released
 *
 * Context: Under the queue's lock.
 */
void rblk_mr_put(struct rblk_queue *queue, struct rblk_mr *mr)
{
	rblk_stock_put(&queue->stocks[RBLK_STOCK_MRS], &mr->item);
}
EXPORT_SYMBOL_GPL(rblk_mr_put);

/**
 * rblk_mr_map() - map pages, and describe them to an MR under a fresh rkey
 * @queue: the one that it came from, which is not stopped meanwhile
 * @mr: as rblk_mr_get() gave it
 * @sg: has no gap within a RBLK_MR_PAGE; must last until rblk_mr_unmap()
 * @nents: entries in @sg
 * @direction: DMA_TO_DEVICE lets the peer only read, and DMA_FROM_DEVICE only write
 *
 * Context: Any context. Touches only @mr, so it needs no lock.
 * Return: 0, -ENOMEM if mapping may work later, or -EINVAL if the list does not fit.
 *	After an error nothing is mapped.
 */
int rblk_mr_map(struct rblk_queue *queue, struct rblk_mr *mr, struct scatterlist *sg, int nents,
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
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_mr_map);

/**
 * rblk_mr_expose() - open an MR's pages to the peer
 * @queue: has a prepared entry, which the registration goes ahead of
 * @mr: mapped; its context is released when the entry's message has been sent
 *
 * Context: Under the queue's lock.
 */
void rblk_mr_expose(struct rblk_queue *queue, struct rblk_mr *mr)
{
	mr->wr.wr.next = NULL;
	rblk_send_chain(queue, &mr->wr.wr);
	rblk_send_signal_with_message(queue, &mr->ctx);
}
EXPORT_SYMBOL_GPL(rblk_mr_expose);

/**
 * rblk_mr_invalidate() - invalidate the rkey from this side
 * @queue: the next rblk_send_flush() posts the work request
 * @mr: its context has been released since rblk_mr_expose(), and is released once more
 *	when the rkey is invalid
 *
 * Context: Under the queue's lock.
 */
void rblk_mr_invalidate(struct rblk_queue *queue, struct rblk_mr *mr)
{
	mr->invalidate_wr = (struct ib_send_wr) {
		.opcode			= IB_WR_LOCAL_INV,
		.ex.invalidate_rkey	= mr->wr.key,
	};
	/* One completion will do for a run of them. */
	if (queue->send.first_wr && queue->send.last_wr->opcode == IB_WR_LOCAL_INV)
		rblk_send_unsignal(queue, queue->send.last_wr);
	rblk_send_chain(queue, &mr->invalidate_wr);
	rblk_send_signal(queue, &mr->ctx);
}
EXPORT_SYMBOL_GPL(rblk_mr_invalidate);

/**
 * rblk_mr_unmap() - give the pages back to the CPU, if they are mapped
 * @queue: its QP group is not yet released
 * @mr: its pages are safe, by the rules at the top of mr.c
 *
 * Context: Any context. Touches only @mr, so it needs no lock.
 */
void rblk_mr_unmap(struct rblk_queue *queue, struct rblk_mr *mr)
{
	if (mr->sg)
		ib_dma_unmap_sg(queue->group->device, mr->sg, mr->nents,
				mr->direction);
	mr->sg = NULL;
}
EXPORT_SYMBOL_GPL(rblk_mr_unmap);

static void rblk_mr_dereg(struct rblk_chore *chore)
{
	struct rblk_mr *mr = container_of(chore, struct rblk_mr, dereg);

	if (mr->wr.mr)
		ib_dereg_mr(mr->wr.mr);
	mr->wr.mr = NULL;
}

static void rblk_mrs_destroy_mapped(struct rblk_queue *queue, struct rblk_stock *stock)
{
	struct rblk_mr *mr, *next;

	list_for_each_entry(mr, &stock->all, item.member)
		if (mr->sg)
			rblk_chore_start(&mr->dereg, rblk_mr_dereg, RBLK_CHORE_URGENT);
	list_for_each_entry_safe(mr, next, &stock->all, item.member)
		if (mr->sg)
			rblk_stock_destroy(queue, stock, &mr->item);
}

/**
 * rblk_queue_unmap_mrs() - give back the pages of all MRs, out of the peer's reach
 * @queue: not closed; it and every other queue of its QP group have stopped
 *
 * The MRs that the owner had taken are the queue's again, and may have been freed.
 *
 * Context: Process context.
 */
void rblk_queue_unmap_mrs(struct rblk_queue *queue)
{
	struct rblk_stock *stock = &queue->stocks[RBLK_STOCK_MRS];
	struct rblk_mr *mr;

	if (queue->group->rkeys_linger)
		rblk_mrs_destroy_mapped(queue, stock);
	list_for_each_entry(mr, &stock->all, item.member)
		rblk_mr_unmap(queue, mr);
}
EXPORT_SYMBOL_GPL(rblk_queue_unmap_mrs);

/* For a queue that has stopped. rblk_stocks_close() waits for them. */
void rblk_mrs_begin_close(struct rblk_queue *queue)
{
	struct rblk_stock *stock = &queue->stocks[RBLK_STOCK_MRS];
	struct rblk_mr *mr;

	list_for_each_entry(mr, &stock->given_up, item.member)
		rblk_chore_start(&mr->dereg, rblk_mr_dereg, RBLK_CHORE_TIDYING);
	list_for_each_entry(mr, &stock->all, item.member)
		rblk_chore_start(&mr->dereg, rblk_mr_dereg, RBLK_CHORE_TIDYING);
}

static struct rblk_stock_size rblk_mrs_size(const struct rblk_queue_config *config)
{
	if (!config->max_mr_length)
		return (struct rblk_stock_size) {};
	return (struct rblk_stock_size) {
		.structure	= sizeof(struct rblk_mr) +
				  rblk_mr_pages(config->max_mr_length) * sizeof(struct scatterlist),
		.buffers	= RBLK_MR_OVERHEAD,
		.nr_own		= min(config->depth, RBLK_OWN_MRS),
		.nr_most	= config->depth,
	};
}

static int rblk_mr_create(struct rblk_queue *queue, struct rblk_item *item)
{
	unsigned int pages = rblk_mr_pages(queue->config.max_mr_length);
	struct ib_mr *ib_mr = ib_alloc_mr(queue->group->pd, IB_MR_TYPE_MEM_REG, pages);
	struct rblk_mr *mr = to_mr(item);

	if (IS_ERR(ib_mr))
		return PTR_ERR(ib_mr);
	mr->wr.wr.opcode = IB_WR_REG_MR;
	mr->wr.mr = ib_mr;
	sg_init_table(mr->table, pages);
	return 0;
}

static void rblk_mr_close(struct rblk_queue *queue, struct rblk_item *item)
{
	struct rblk_mr *mr = to_mr(item);

	rblk_chore_finish(&mr->dereg);
	rblk_mr_dereg(&mr->dereg);
	rblk_mr_unmap(queue, mr);
}

const struct rblk_stock_kind rblk_mr_kind = {
	.use	= RBLK_FOR_MESSAGES,
	.size	= rblk_mrs_size,
	.create	= rblk_mr_create,
	.close	= rblk_mr_close,
};
