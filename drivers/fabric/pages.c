// SPDX-License-Identifier: GPL-2.0
/*
 * Compound pages. Queues are built in a NOIO scope, where the page allocator may
 * not compact, so one that is not free already is fetched by a worker. That
 * worker can end up waiting for our own I/O, so each queue waits only so long
 * for all of its pages.
 */
#include <linux/slab.h>

#include <rblk/fabric.h>

#include "pages.h"

#define RBLK_PAGES_GFP		(GFP_KERNEL | __GFP_COMP | __GFP_ZERO | __GFP_NOWARN)

/* Freed by the worker or by whoever sent it, whichever is the later. */
struct rblk_errand {
	struct work_struct work;
	struct completion done;
	struct kref kref;
	int node;
	unsigned int order;
	struct page *page;
};

static struct workqueue_struct *rblk_errand_wq;

static void rblk_errand_release(struct kref *kref)
{
	struct rblk_errand *errand = container_of(kref, struct rblk_errand, kref);

	if (errand->page)
		__free_pages(errand->page, errand->order);
	kfree(errand);
}

static void rblk_errand_work(struct work_struct *work)
{
	struct rblk_errand *errand = container_of(work, struct rblk_errand, work);

	errand->page = alloc_pages_node(errand->node, RBLK_PAGES_GFP | __GFP_RETRY_MAYFAIL,
					errand->order);
	complete(&errand->done);
	kref_put(&errand->kref, rblk_errand_release);
}

static struct page *rblk_pages_from_worker(struct rblk_queue *queue, unsigned int order)
{
	struct rblk_errand *errand = kzalloc(sizeof(*errand), GFP_KERNEL);
	struct page *page = NULL;

	if (!errand)
		return NULL;
	INIT_WORK(&errand->work, rblk_errand_work);
	init_completion(&errand->done);
	kref_init(&errand->kref);
	errand->node = rblk_qp_group_node(queue->group);
	errand->order = order;

	kref_get(&errand->kref);
	queue_work(rblk_errand_wq, &errand->work);
	queue->patience = wait_for_completion_timeout(&errand->done, queue->patience);
	if (queue->patience)
		swap(page, errand->page);
	kref_put(&errand->kref, rblk_errand_release);
	return page;
}

/**
 * rblk_pages_alloc() - allocate contiguous pages near the adapter, even in a NOIO scope
 * @queue: its QP group has an adapter; its calls wait at most 2 seconds in all
 * @order: at most that of RBLK_CHUNK_SIZE
 *
 * Context: Process context, by whoever builds the queue.
 * Return: a zeroed compound page, for the caller to free with __free_pages(), or NULL.
 */
struct page *rblk_pages_alloc(struct rblk_queue *queue, unsigned int order)
{
	int node = rblk_qp_group_node(queue->group);

	return alloc_pages_node(node, RBLK_PAGES_GFP | __GFP_NORETRY, order) ?:
	       rblk_pages_from_worker(queue, order);
}
EXPORT_SYMBOL_GPL(rblk_pages_alloc);

int rblk_pages_init(void)
{
	rblk_errand_wq = alloc_workqueue("rblk_errand", WQ_UNBOUND, 0);
	return rblk_errand_wq ? 0 : -ENOMEM;
}

void rblk_pages_exit(void)
{
	destroy_workqueue(rblk_errand_wq);
}
