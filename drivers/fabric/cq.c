// SPDX-License-Identifier: GPL-2.0
/*
 * A queue's CQ, and who polls it:
 *
 *   ib_core      after an interrupt, in softirq or a worker
 *   the owner    for IB_POLL_DIRECT, through rblk_queue_poll()
 *   our spinner  for IB_POLL_DIRECT with spin_ns. It asks for an interrupt only
 *                after that long with nothing to do
 *
 * The spinner also stands in for ib_core's IB_POLL_UNBOUND_WORKQUEUE. mlx4 and mlx5 warn
 * as they drain such a CQ after a reset, and nothing waits for its worker if a drain fails.
 */
#include <compat/cq.h>
#include <compat/workqueue.h>

#include "cq.h"

static struct workqueue_struct *rblk_spin_wq;
static struct workqueue_struct *rblk_unbound_poll_wq;

static bool rblk_cq_is_unbound(const struct rblk_queue *queue)
{
	return queue->config.poll_context == IB_POLL_UNBOUND_WORKQUEUE;
}

/* As ib_core knows it. */
static enum ib_poll_context rblk_cq_context(const struct rblk_queue *queue)
{
	return rblk_cq_is_unbound(queue) ? IB_POLL_DIRECT : queue->config.poll_context;
}

/**
 * rblk_queue_poll() - run the callbacks for up to RBLK_POLL_BUDGET completions
 * @queue: connected, with IB_POLL_DIRECT and no spin_ns
 *
 * Context: Any in which the callbacks may run. The owner serialises its polls, and ends
 *	them before rblk_queue_stop().
 * Return: the number of completions.
 */
int rblk_queue_poll(struct rblk_queue *queue)
{
	if (WARN_ON_ONCE(queue->config.poll_context != IB_POLL_DIRECT))
		return 0;
	return ib_process_cq_direct(queue->cq, RBLK_POLL_BUDGET);
}
EXPORT_SYMBOL_GPL(rblk_queue_poll);

static void rblk_spinner_wake(struct ib_cq *cq, void *unused)
{
	struct rblk_spinner *spinner = &((struct rblk_queue *)cq->cq_context)->spinner;
	unsigned long flags;

	spin_lock_irqsave(&spinner->lock, flags);
	if (likely(!spinner->stopped))
		queue_work(spinner->wq, &spinner->work);
	spin_unlock_irqrestore(&spinner->lock, flags);
}

static void rblk_spinner_work(struct work_struct *work)
{
	struct rblk_queue *queue = container_of(work, struct rblk_queue, spinner.work);
	int found = ib_process_cq_direct(queue->cq, RBLK_POLL_BUDGET);
	u64 now = ktime_get_ns();

	if (found)
		queue->spinner.until_ns = now + queue->config.spin_ns;
	if (found == RBLK_POLL_BUDGET || now < queue->spinner.until_ns ||
	    ib_req_notify_cq(queue->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		rblk_spinner_wake(queue->cq, NULL);
}

/* mlx4 and mlx5 spread their vectors over the CPUs like this, from their own NUMA node out. */
static int rblk_choose_vector(const struct rblk_queue *queue)
{
	unsigned int count = min_t(unsigned int, queue->group->device->num_comp_vectors,
				   num_online_cpus());
	unsigned int i, first = queue->config.vector % count;
	int node = rblk_qp_group_node(queue->group);

	for (i = 0; i < count && queue->config.ops->is_near; i++) {
		unsigned int vector = (first + i) % count;

		if (queue->config.ops->is_near(queue, cpumask_local_spread(vector, node)))
			return (int)vector;
	}
	return (int)first;
}

int rblk_cq_create(struct rblk_queue *queue, unsigned int nr_cqes)
{
	struct ib_cq *cq = ib_alloc_cq(queue->group->device, queue, (int)nr_cqes,
				       rblk_choose_vector(queue), rblk_cq_context(queue));
	bool has_worker = queue->config.spin_ns || rblk_cq_is_unbound(queue);

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	queue->cq = cq;
	if (rblk_cq_context(queue) != IB_POLL_DIRECT)
		return 0;

	spin_lock_init(&queue->spinner.lock);
	INIT_WORK(&queue->spinner.work, rblk_spinner_work);
	queue->spinner.wq = rblk_cq_is_unbound(queue) ? rblk_unbound_poll_wq : rblk_spin_wq;
	/* An adapter that resets calls even an unarmed CQ's handler, while the owner may poll. */
	queue->spinner.stopped = !has_worker;
	rblk_cq_set_direct_handler(cq, rblk_spinner_wake);
	if (has_worker)
		ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	return 0;
}

static void rblk_spinner_start(struct rblk_spinner *spinner)
{
	spin_lock_irq(&spinner->lock);
	spinner->stopped = false;
	queue_work(spinner->wq, &spinner->work);
	spin_unlock_irq(&spinner->lock);
}

static void rblk_spinner_stop(struct rblk_spinner *spinner)
{
	spin_lock_irq(&spinner->lock);
	spinner->stopped = true;
	spin_unlock_irq(&spinner->lock);
	cancel_work_sync(&spinner->work);
}

/* Drains the queue pair. Afterwards no completion is handled. */
void rblk_cq_drain(struct rblk_queue *queue)
{
	/* Left to itself, ib_drain_qp() would sleep for 0.1 s before each poll. */
	if (rblk_cq_context(queue) == IB_POLL_DIRECT)
		rblk_spinner_start(&queue->spinner);
	ib_drain_qp(queue->qp);

	if (rblk_cq_context(queue) == IB_POLL_DIRECT)
		rblk_spinner_stop(&queue->spinner);
	else if (queue->config.poll_context == IB_POLL_SOFTIRQ)
		queue->last_poll = rblk_cq_softirq_stop(queue->cq);
}

void rblk_cq_free(struct rblk_queue *queue)
{
	/* A queue that never had a QP was not drained, and has had no completion. */
	if (queue->qp && queue->config.poll_context == IB_POLL_SOFTIRQ)
		rblk_cq_softirq_wait(queue->cq, queue->last_poll);
	ib_free_cq(queue->cq);
}

int rblk_cq_init(void)
{
	/* Like ib_core's own, so that one worker runs it and the owner's work in turn. */
	rblk_spin_wq = alloc_workqueue("rblk_spin", WQ_MEM_RECLAIM | WQ_HIGHPRI | WQ_PERCPU, 0);
	if (!rblk_spin_wq)
		return -ENOMEM;
	rblk_unbound_poll_wq = alloc_workqueue("rblk_poll", WQ_MEM_RECLAIM | WQ_HIGHPRI |
					       WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (rblk_unbound_poll_wq)
		return 0;
	destroy_workqueue(rblk_spin_wq);
	return -ENOMEM;
}

void rblk_cq_exit(void)
{
	destroy_workqueue(rblk_unbound_poll_wq);
	destroy_workqueue(rblk_spin_wq);
}
