// SPDX-License-Identifier: GPL-2.0
/*
 * Stocks: a queue's receives, chunks, MRs and rws. It owns a few of each, which are
 * enough to go on with, and borrows the rest. supply.c decides when.
 */
#include <linux/slab.h>

#include "stock.h"

static const struct rblk_stock_kind * const rblk_stock_kinds[RBLK_NR_STOCKS] = {
	[RBLK_STOCK_RECVS]	 = &rblk_recv_kind,
	[RBLK_STOCK_SEND_CHUNKS] = &rblk_send_chunk_kind,
	[RBLK_STOCK_MRS]	 = &rblk_mr_kind,
	[RBLK_STOCK_RWS]	 = &rblk_rw_kind,
	[RBLK_STOCK_RW_CHUNKS]	 = &rblk_rw_chunk_kind,
};

static size_t rblk_item_bytes(const struct rblk_stock_size *size)
{
	return size->structure ? roundup_pow_of_two(size->structure) + size->buffers : 0;
}

void rblk_stocks_init(struct rblk_queue *queue)
{
	struct rblk_stock *stock;

	rblk_for_each_stock(stock, queue) {
		stock->kind = rblk_stock_kinds[stock - queue->stocks];
		stock->size = stock->kind->size(&queue->config);
		INIT_LIST_HEAD(&stock->all);
		INIT_LIST_HEAD(&stock->free);
		INIT_LIST_HEAD(&stock->given_up);
	}
}

/* Of what such a queue owns. */
size_t rblk_stocks_footprint(const struct rblk_queue_config *config)
{
	enum rblk_stock_id id;
	size_t bytes = 0;

	for (id = 0; id < RBLK_NR_STOCKS; id++) {
		struct rblk_stock_size size = rblk_stock_kinds[id]->size(config);

		bytes += size.nr_own * rblk_item_bytes(&size);
	}
	return bytes;
}

static void rblk_item_close(struct rblk_queue *queue, const struct rblk_stock *stock,
			    struct rblk_item *item)
{
	if (stock->kind->close)
		stock->kind->close(queue, item);
}

static void rblk_item_free(struct rblk_queue *queue, const struct rblk_stock *stock,
			   struct rblk_item *item)
{
	if (stock->kind->free)
		stock->kind->free(queue, item);
	kvfree(item);
}

static struct rblk_item *rblk_item_create(struct rblk_queue *queue, const struct rblk_stock *stock)
{
	struct rblk_item *item = kvzalloc_node(stock->size.structure, GFP_KERNEL | __GFP_NOWARN,
					       rblk_qp_group_node(queue->group));
	int err;

	if (!item)
		return ERR_PTR(-ENOMEM);
	err = stock->kind->create(queue, item);
	if (!err)
		return item;
	rblk_item_close(queue, stock, item);
	rblk_item_free(queue, stock, item);
	return ERR_PTR(err);
}

void rblk_stock_add(struct rblk_stock *stock, struct rblk_item *item)
{
	list_add(&item->member, &stock->all);
	stock->nr_all++;
	rblk_stock_put(stock, item);
}

/**
 * rblk_queue_restock() - make whatever the queue lacks of what it owns
 * @queue: not yet connected, or stopped; not closed
 *
 * Context: Process context.
 * Return: 0, or the error of the first that could not be made.
 */
int rblk_queue_restock(struct rblk_queue *queue)
{
	struct rblk_stock *stock;

	rblk_for_each_stock(stock, queue) {
		while (stock->nr_all < stock->size.nr_own) {
			struct rblk_item *item = rblk_item_create(queue, stock);

			if (IS_ERR(item))
				return PTR_ERR(item);
			rblk_stock_add(stock, item);
		}
	}
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_queue_restock);

static void rblk_item_repay(struct rblk_queue *queue, const struct rblk_stock *stock)
{
	if (queue->config.ops->repay)
		queue->config.ops->repay(queue, stock->kind->use, rblk_item_bytes(&stock->size));
}

/* Without the lock. Returns one for rblk_stock_add(), or NULL. */
struct rblk_item *rblk_stock_borrow(struct rblk_queue *queue, const struct rblk_stock *stock)
{
	const struct rblk_queue_ops *ops = queue->config.ops;
	struct rblk_item *item;

	if (ops->borrow && !ops->borrow(queue, stock->kind->use, rblk_item_bytes(&stock->size)))
		return NULL;
	item = rblk_item_create(queue, stock);
	if (!IS_ERR(item))
		return item;
	rblk_item_repay(queue, stock);
	return NULL;
}

/* For one that has been taken, of a stock that has borrowed. The supplier repays it. */
void rblk_stock_give_up(struct rblk_stock *stock, struct rblk_item *item)
{
	list_move(&item->member, &stock->given_up);
	stock->nr_all--;
}

/* Gives up at most @count that are free. */
void rblk_stock_shed(struct rblk_stock *stock, unsigned int count)
{
	for (; count && stock->nr_free && rblk_stock_borrowed(stock); count--)
		rblk_stock_give_up(stock, rblk_stock_take(stock));
}

/* Without the lock, for the first of @items, which were given up. */
void rblk_stock_repay(struct rblk_queue *queue, const struct rblk_stock *stock,
		      struct list_head *items)
{
	struct rblk_item *item = list_first_entry(items, struct rblk_item, member);

	list_del(&item->member);
	rblk_item_close(queue, stock, item);
	rblk_item_free(queue, stock, item);
	rblk_item_repay(queue, stock);
}

static void rblk_stock_remove(struct rblk_queue *queue, struct rblk_stock *stock,
			      struct rblk_item *item)
{
	list_del(&item->member);
	rblk_item_free(queue, stock, item);
	if (rblk_stock_borrowed(stock))
		rblk_item_repay(queue, stock);
	stock->nr_all--;
}

/* For one that has been taken, of a queue that has stopped. */
void rblk_stock_destroy(struct rblk_queue *queue, struct rblk_stock *stock, struct rblk_item *item)
{
	rblk_item_close(queue, stock, item);
	rblk_stock_remove(queue, stock, item);
}

/* What is free is repaid now, since the rest can wait long for a disk. */
void rblk_stocks_close(struct rblk_queue *queue)
{
	struct rblk_stock *stock;
	struct rblk_item *item;

	rblk_for_each_stock(stock, queue) {
		rblk_stock_shed(stock, UINT_MAX);
		while (!list_empty(&stock->given_up))
			rblk_stock_repay(queue, stock, &stock->given_up);
		list_for_each_entry(item, &stock->all, member)
			rblk_item_close(queue, stock, item);
	}
}

void rblk_stocks_free(struct rblk_queue *queue)
{
	struct rblk_item *item, *next;
	struct rblk_stock *stock;

	rblk_for_each_stock(stock, queue)
		list_for_each_entry_safe(item, next, &stock->all, member)
			rblk_stock_remove(queue, stock, item);
}
