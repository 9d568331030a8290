// SPDX-License-Identifier: GPL-2.0
/*
 * The supplier: a worker that borrows for a queue's stocks when they run out, and
 * repays what has lain unused for a while. No I/O depends on it, and it does not run
 * while the queue has only what it owns.
 *
 * The end of a connection waits for it, and dirty pages may wait for that. So it never
 * waits long for memory, nor takes any when memory is short.
 */
#include <linux/sched/mm.h>

#include "recv.h"
#include "send-buf.h"
#include "stock.h"
#include "supply.h"

#define RBLK_REVIEW_INTERVAL	(2UL * HZ)
#define RBLK_BORROW_PATIENCE	(HZ / 10UL)
/* Long enough for each of the other stocks to have its try. */
#define RBLK_REFUSAL_PAUSE	(RBLK_NR_STOCKS * RBLK_BORROW_PATIENCE)

static struct workqueue_struct *rblk_supply_wq;

static unsigned long rblk_jiffies_until(unsigned long when, unsigned long at_most)
{
	unsigned long left = when - jiffies;

	return left <= at_most ? left : 0;
}

/* Whether it could not borrow just now, and will not try again yet. */
bool rblk_stock_refused(const struct rblk_stock *stock)
{
	return rblk_jiffies_until(stock->retry_at, RBLK_REFUSAL_PAUSE);
}

static bool rblk_supplier_at_rest(struct rblk_queue *queue)
{
	struct rblk_stock *stock;

	rblk_for_each_stock(stock, queue)
		if (stock->nr_wanted || rblk_stock_borrowed(stock) || !list_empty(&stock->given_up))
			return false;
	return rblk_credits_at_rest(&queue->credits);
}

/* For as soon as it has something to do. */
void rblk_supplier_schedule(struct rblk_queue *queue)
{
	unsigned long delay = rblk_jiffies_until(queue->supplier.review_at, RBLK_REVIEW_INTERVAL);
	struct rblk_stock *stock;

	if (rblk_qp_group_error(queue->group))
		return;
	if (rblk_supplier_at_rest(queue)) {
		queue->supplier.resting = true;
		return;
	}
	if (queue->supplier.resting) {
		queue->supplier.resting = false;
		queue->supplier.review_at = jiffies + RBLK_REVIEW_INTERVAL;
		delay = RBLK_REVIEW_INTERVAL;
	}

	rblk_for_each_stock(stock, queue) {
		if (!list_empty(&stock->given_up))
			delay = 0;
		else if (stock->nr_wanted)
			delay = min(delay, rblk_jiffies_until(stock->retry_at, RBLK_REFUSAL_PAUSE));
	}
	mod_delayed_work(rblk_supply_wq, &queue->supplier.work, delay);
}

/* Asks for @count more. The owner's unlock() is called after each, and after a refusal. */
void rblk_stock_want(struct rblk_queue *queue, struct rblk_stock *stock, unsigned int count)
{
	bool asked = stock->nr_wanted;

	stock->nr_wanted = min(count, stock->size.nr_most - stock->nr_all);
	if (stock->nr_wanted && !asked)
		rblk_supplier_schedule(queue);
}

/* For when it cannot be known how many it will take. */
void rblk_stock_want_more(struct rblk_queue *queue, struct rblk_stock *stock)
{
	rblk_stock_want(queue, stock, stock->nr_all / 2 + 1);
}

/*
 * An adapter's driver allocates with GFP_KERNEL, even to free an MR, and that never gives
 * up on a small size. So it is called where it cannot reclaim.
 */
static unsigned long rblk_forbid_reclaim(void)
{
	unsigned long before = current->flags & (PF_MEMALLOC | PF_MEMALLOC_NOIO);

	memalloc_noio_save();
	memalloc_noreclaim_save();
	return before;
}

static void rblk_allow_reclaim(unsigned long before)
{
	current_restore_flags(before, PF_MEMALLOC | PF_MEMALLOC_NOIO);
}

/* A first page shows that it will not be taking from the kernel's reserve. */
static struct rblk_item *rblk_borrow_promptly(struct rblk_queue *queue,
					      const struct rblk_stock *stock)
{
	struct page *proof = alloc_page(GFP_NOIO | __GFP_NORETRY | __GFP_NOMEMALLOC | __GFP_NOWARN);
	struct rblk_item *item;
	unsigned long before;

	if (!proof)
		return NULL;
	__free_page(proof);

	queue->patience = RBLK_BORROW_PATIENCE;
	before = rblk_forbid_reclaim();
	item = rblk_stock_borrow(queue, stock);
	rblk_allow_reclaim(before);
	return item;
}

/* In the order of the stocks, so that a message need not wait for megabytes of data. */
static struct rblk_stock *rblk_neediest_stock(struct rblk_queue *queue)
{
	struct rblk_stock *stock;

	rblk_for_each_stock(stock, queue)
		if (stock->nr_wanted && !rblk_stock_refused(stock))
			return stock;
	return NULL;
}

/* Returns whether it got something. */
static bool rblk_supply_one(struct rblk_queue *queue)
{
	const struct rblk_queue_ops *ops = queue->config.ops;
	struct rblk_stock *stock;
	struct rblk_item *item;

	ops->lock(queue);
	stock = rblk_neediest_stock(queue);
	ops->unlock(queue);
	if (!stock || rblk_qp_group_error(queue->group))
		return false;

	item = rblk_borrow_promptly(queue, stock);
	ops->lock(queue);
	if (item) {
		rblk_stock_add(stock, item);
		stock->nr_wanted -= !!stock->nr_wanted;
	} else {
		stock->retry_at = jiffies + RBLK_REFUSAL_PAUSE;
		stock->nr_wanted = 0;
	}
	rblk_recv_top_up(queue);
	ops->unlock(queue);
	return item;
}

static void rblk_review(struct rblk_queue *queue)
{
	struct rblk_stock *stock;

	queue->supplier.review_at = jiffies + RBLK_REVIEW_INTERVAL;
	rblk_credits_decay(&queue->credits);
	rblk_area_review(queue);
	rblk_for_each_stock(stock, queue) {
		rblk_stock_shed(stock, stock->fewest_free);
		stock->fewest_free = stock->nr_free;
	}
}

/* Each can take an RCU grace period, so after a failure the rest are left to the close. */
static void rblk_repay_all(struct rblk_queue *queue, struct rblk_stock *stock,
			   struct list_head *items)
{
	unsigned long before = rblk_forbid_reclaim();

	while (!list_empty(items) && !rblk_qp_group_error(queue->group))
		rblk_stock_repay(queue, stock, items);
	rblk_allow_reclaim(before);
	if (list_empty(items))
		return;

	queue->config.ops->lock(queue);
	list_splice(items, &stock->given_up);
	queue->config.ops->unlock(queue);
}

static void rblk_supplier_work(struct work_struct *work)
{
	struct rblk_queue *queue = container_of(work, struct rblk_queue, supplier.work.work);
	const struct rblk_queue_ops *ops = queue->config.ops;
	struct list_head given_up[RBLK_NR_STOCKS];
	enum rblk_stock_id id;

	while (rblk_supply_one(queue))
		cond_resched();

	ops->lock(queue);
	if (!rblk_jiffies_until(queue->supplier.review_at, RBLK_REVIEW_INTERVAL))
		rblk_review(queue);
	for (id = 0; id < RBLK_NR_STOCKS; id++) {
		INIT_LIST_HEAD(&given_up[id]);
		list_splice_init(&queue->stocks[id].given_up, &given_up[id]);
	}
	rblk_supplier_schedule(queue);
	ops->unlock(queue);

	for (id = 0; id < RBLK_NR_STOCKS; id++)
		rblk_repay_all(queue, &queue->stocks[id], &given_up[id]);
}

void rblk_supplier_init(struct rblk_queue *queue)
{
	struct rblk_stock *stock;

	INIT_DELAYED_WORK(&queue->supplier.work, rblk_supplier_work);
	queue->supplier.resting = true;
	rblk_for_each_stock(stock, queue)
		stock->retry_at = jiffies;
}

/* Once the QP group has failed, and nobody who had the lock before that still has it. */
void rblk_supplier_stop(struct rblk_queue *queue)
{
	cancel_delayed_work_sync(&queue->supplier.work);
}

int rblk_supply_init(void)
{
	rblk_supply_wq = alloc_workqueue("rblk_supply",
					 WQ_MEM_RECLAIM | WQ_UNBOUND | WQ_HIGHPRI, 0);
	return rblk_supply_wq ? 0 : -ENOMEM;
}

void rblk_supply_exit(void)
{
	destroy_workqueue(rblk_supply_wq);
}
