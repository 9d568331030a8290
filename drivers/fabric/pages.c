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

/*
 * Returns a zeroed compound page near the adapter, or NULL. It spends the queue's
 * patience, and is for whoever builds the queue or supplies it.
 */
struct page *rblk_pages_alloc(struct rblk_queue *queue, unsigned int order)
{
	gfp_t gfp = RBLK_PAGES_GFP | __GFP_NORETRY | (queue->built ? __GFP_NOMEMALLOC : 0);

	return alloc_pages_node(rblk_qp_group_node(queue->group), gfp, order) ?:
	       rblk_pages_from_worker(queue, order);
}

int rblk_pages_init(void)
{
	rblk_errand_wq = alloc_workqueue("rblk_errand", WQ_UNBOUND, 0);
	return rblk_errand_wq ? 0 : -ENOMEM;
}

void rblk_pages_exit(void)
{
	destroy_workqueue(rblk_errand_wq);
}
