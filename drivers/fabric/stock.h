/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_STOCK_H
#define RBLK_FABRIC_STOCK_H

#include <rblk/fabric.h>

/* What a stock's items are. */
struct rblk_stock_kind {
	enum rblk_use use;
	/* All zeroes if such a queue has no use for them. */
	struct rblk_stock_size (*size)(const struct rblk_queue_config *config);
	/*
	 * These run in process context. The last two may be NULL. They follow even a create()
	 * that failed, and close() may be repeated.
	 */
	int (*create)(struct rblk_queue *queue, struct rblk_item *item);
	void (*close)(struct rblk_queue *queue, struct rblk_item *item);
	void (*free)(struct rblk_queue *queue, struct rblk_item *item);
};

extern const struct rblk_stock_kind rblk_recv_kind, rblk_send_chunk_kind, rblk_mr_kind;
extern const struct rblk_stock_kind rblk_rw_kind, rblk_rw_chunk_kind;

#define rblk_for_each_stock(stock, queue) \
	for (unsigned int _id = 0; rblk_stock_at(queue, _id, &(stock)); _id++)

static inline bool rblk_stock_at(struct rblk_queue *queue, unsigned int id,
				 struct rblk_stock **stock)
{
	*stock = queue->stocks + id;
	return id < RBLK_NR_STOCKS;
}

void rblk_stocks_init(struct rblk_queue *queue);
size_t rblk_stocks_footprint(const struct rblk_queue_config *config);
void rblk_stocks_close(struct rblk_queue *queue);
void rblk_stocks_free(struct rblk_queue *queue);

struct rblk_item *rblk_stock_borrow(struct rblk_queue *queue, const struct rblk_stock *stock);
void rblk_stock_add(struct rblk_stock *stock, struct rblk_item *item);
void rblk_stock_give_up(struct rblk_stock *stock, struct rblk_item *item);
void rblk_stock_shed(struct rblk_stock *stock, unsigned int count);
void rblk_stock_repay(struct rblk_queue *queue, const struct rblk_stock *stock,
		      struct list_head *items);
void rblk_stock_destroy(struct rblk_queue *queue, struct rblk_stock *stock, struct rblk_item *item);

static inline unsigned int rblk_stock_borrowed(const struct rblk_stock *stock)
{
	return stock->nr_all - min(stock->nr_all, stock->size.nr_own);
}

/* The stock must have a free one. */
static inline struct rblk_item *rblk_stock_take(struct rblk_stock *stock)
{
	struct rblk_item *item = list_first_entry(&stock->free, struct rblk_item, entry);

	list_del(&item->entry);
	if (--stock->nr_free < stock->fewest_free)
		stock->fewest_free = stock->nr_free;
	return item;
}

/* At the head, so that what is in the CPU's cache is used first. */
static inline void rblk_stock_put(struct rblk_stock *stock, struct rblk_item *item)
{
	list_add(&item->entry, &stock->free);
	stock->nr_free++;
}

#endif
