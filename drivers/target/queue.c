// SPDX-License-Identifier: GPL-2.0
/*
 * An I/O queue: the events that drive it, and its life. A message, a send
 * completion and the end of a bio each come in under the queue's lock, which
 * is never kept while waiting for the disk.
 *
 * With one command there is nothing to batch, and waking a worker to reply only
 * adds to its latency. So until the next event the queue is lent to its bio.
 */
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include <common/convert.h>
#include <rblk/fabric.h>

#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "io.h"
#include "main.h"
#include "pool.h"
#include "queue.h"
#include "sched.h"

#define RBLKT_TRIM_INTERVAL	(2 * HZ)
#define RBLKT_MAX_SPIN_US	1000

static unsigned int spin_us;

static int rblkt_set_spin(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 0, RBLKT_MAX_SPIN_US);
}
module_param_call(spin_us, rblkt_set_spin, param_get_uint, &spin_us, 0644);
MODULE_PARM_DESC(spin_us, "Microseconds that a queue polls on after each completion (default 0)");

static struct rblkt_queue *to_queue(struct rblk_queue *fabric)
{
	return container_of(fabric, struct rblkt_queue, fabric);
}

static void rblkt_lock_for_event(struct rblkt_queue *queue)
{
	mutex_lock(&queue->lock);
	if (queue->lent) {
		spin_lock_irq(&queue->ended_lock);
		queue->lent = false;
		spin_unlock_irq(&queue->ended_lock);
	}
	queue->now_ns = ktime_get_ns();
}

/* Acts on the event that the lock was taken for. */
static void rblkt_advance_and_unlock(struct rblkt_queue *queue)
{
	/* rdma_rw allocates with GFP_KERNEL. */
	unsigned int noio = memalloc_noio_save();

	if (likely(!rblk_qp_group_error(queue->fabric.group)))
		rblkt_advance(queue);
	memalloc_noio_restore(noio);

	if (queue->pool.nr_borrowed && !delayed_work_pending(&queue->trim_work))
		queue_delayed_work(rblkt_io_wq, &queue->trim_work,
				   RBLKT_TRIM_INTERVAL);
	/* Pairs with rblkt_queue_lent(). */
	smp_store_release(&queue->lent, queue->nr_busy == 1);
	if (!llist_empty(&queue->to_submit))
		queue_work(queue->params->export->submit_wq, &queue->submit_work);
	mutex_unlock(&queue->lock);
}

static void rblkt_received(struct rblk_queue *fabric,
			   const struct rblk_frame *frame)
{
	struct rblkt_queue *queue = to_queue(fabric);
	const char *fault;

	rblkt_lock_for_event(queue);
	fault = rblkt_take_commands(queue, frame);
	if (unlikely(fault))
		rblk_qp_group_fail(fabric->group, -EPROTO, "it sent %s", fault);
	rblk_recv_put(fabric, frame->recv);
	rblkt_advance_and_unlock(queue);
}

static void rblkt_sent(struct rblk_queue *fabric, struct rblk_send_ctx *ctx)
{
	struct rblkt_queue *queue = to_queue(fabric);

	rblkt_lock_for_event(queue);
	rblk_send_retire(fabric, ctx);
	rblkt_advance_and_unlock(queue);
}

static const struct rblk_queue_ops rblkt_queue_ops = {
	.received	= rblkt_received,
	.sent		= rblkt_sent,
};

static bool rblkt_queue_lent(const struct rblkt_queue *queue)
{
	/* Pairs with rblkt_advance_and_unlock(). */
	return smp_load_acquire(&queue->lent);
}

static void rblkt_reply_soon(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;

	if (list_empty(&queue->ended))
		queue_work(rblkt_io_wq, &queue->reply_work);
	rblkt_change_state(command, RBLKT_ENDED);
	list_add_tail(&command->entry, &queue->ended);
}

/* Any context. The queue can be freed as soon as the lock is dropped. */
void rblkt_queue_bio_ended(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;
	unsigned long flags;

	spin_lock_irqsave(&queue->ended_lock, flags);
	queue->nr_ended++;
	if (unlikely(queue->stopping))
		wake_up(&queue->idle);
	else if (!rblkt_queue_lent(queue) || !rblkt_reply_at_once(command))
		rblkt_reply_soon(command);
	spin_unlock_irqrestore(&queue->ended_lock, flags);
}

/* Under the scheduler's lock, which keeps the queue from closing. */
void rblkt_queue_turn_came(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;

	spin_lock_irq(&queue->ended_lock);
	rblkt_change_state(command, RBLKT_GIVEN_TURN);
	list_add_tail(&command->entry, &queue->given_turn);
	if (likely(!queue->stopping))
		queue_work(rblkt_io_wq, &queue->reply_work);
	spin_unlock_irq(&queue->ended_lock);
}

/* Replies to all that has ended by now, and waits for no more. */
static void rblkt_reply_work(struct work_struct *work)
{
	struct rblkt_queue *queue = container_of(work, struct rblkt_queue, reply_work);
	struct rblkt_command *command;
	LIST_HEAD(given_turn);

	rblkt_lock_for_event(queue);
	spin_lock_irq(&queue->ended_lock);
	list_for_each_entry(command, &queue->ended, entry)
		rblkt_change_state(command, RBLKT_AWAITING_REPLY);
	list_splice_tail_init(&queue->ended, &queue->awaiting_reply);
	list_splice_init(&queue->given_turn, &given_turn);
	spin_unlock_irq(&queue->ended_lock);
	/* Otherwise their turns may have been cancelled. */
	if (likely(!rblk_qp_group_error(queue->fabric.group)))
		rblkt_resume_throttled(&given_turn);
	rblkt_advance_and_unlock(queue);
}

/* Whether the disk has had nothing of this queue's to do since the last call. */
bool rblkt_queue_stayed_idle(struct rblkt_queue *queue)
{
	bool idle;

	spin_lock_irq(&queue->ended_lock);
	idle = READ_ONCE(queue->nr_submitted) == queue->nr_ended_at_ping &&
	       llist_empty(&queue->to_submit) && !rblkt_flows_throttle_any(queue->flows);
	queue->nr_ended_at_ping = queue->nr_ended;
	spin_unlock_irq(&queue->ended_lock);
	return idle;
}

static void rblkt_trim_work(struct work_struct *work)
{
	struct rblkt_queue *queue = container_of(work, struct rblkt_queue, trim_work.work);

	rblkt_lock_for_event(queue);
	rblkt_pool_trim(&queue->pool);
	rblkt_advance_and_unlock(queue);
}

static struct rblk_queue_config rblkt_queue_config(const struct rblkt_params *params)
{
	unsigned int spin_ns = READ_ONCE(spin_us) * NSEC_PER_USEC;
	const struct rblk_limits *limits = &params->limits;

	return (struct rblk_queue_config) {
		.ops		= &rblkt_queue_ops,
		.poll_context	= spin_ns ? IB_POLL_DIRECT : IB_POLL_WORKQUEUE,
		.spin_ns	= spin_ns,
		.depth		= limits->depth,
		.send_size	= sizeof(struct rblk_wire_completion),
		.shape		= { sizeof(struct rblk_wire_command), RBLK_MAX_ENTRIES,
				    limits->max_payload },
		.checksum	= params->checksum,
		.ack_timeout	= RBLK_IO_ACK_TIMEOUT,
		.send_buf_room	= limits->depth * RBLK_SEND_BUF_ROOM_PER_TAG,
		.nr_rws		= limits->depth,
	};
}

/* Of each of the connection's queues, while it borrows nothing. */
size_t rblkt_queue_footprint(const struct rblkt_conn *conn)
{
	struct rblk_queue_config config = rblkt_queue_config(&conn->params);

	return rblk_queue_footprint(&config) + conn->params.limits.max_io;
}

static void rblkt_queue_init(struct rblkt_queue *queue, struct rblkt_conn *conn)
{
	/* Spread over all hosts' queues, since each host counts from zero. */
	static atomic_t next_vector;
	struct rblk_queue_config config = rblkt_queue_config(&conn->params);
	unsigned int i;

	config.vector = atomic_fetch_inc(&next_vector);
	rblk_queue_init(&queue->fabric, &conn->group, &config);
	queue->params = &conn->params;
	queue->flows = conn->attachment->flows;
	mutex_init(&queue->lock);
	INIT_LIST_HEAD(&queue->awaiting_send_buf);
	INIT_LIST_HEAD(&queue->awaiting_buffer);
	INIT_LIST_HEAD(&queue->awaiting_reply);
	INIT_LIST_HEAD(&queue->free_buffers);
	INIT_DELAYED_WORK(&queue->trim_work, rblkt_trim_work);
	init_llist_head(&queue->to_submit);
	INIT_WORK(&queue->submit_work, rblkt_submit_work);
	spin_lock_init(&queue->ended_lock);
	INIT_LIST_HEAD(&queue->given_turn);
	INIT_LIST_HEAD(&queue->ended);
	INIT_WORK(&queue->reply_work, rblkt_reply_work);
	init_waitqueue_head(&queue->idle);

	for (i = 0; i < config.depth; i++) {
		queue->commands[i]->queue = queue;
		queue->buffers[i].rw.ctx.release = rblkt_rw_done;
		list_add_tail(&queue->buffers[i].entry, &queue->free_buffers);
	}
}

static void rblkt_queue_free(struct rblkt_queue *queue, unsigned int depth)
{
	while (depth--)
		kfree(queue->commands[depth]);
	kvfree(queue->buffers);
	kfree(queue);
}

static int rblkt_queue_alloc_tags(struct rblkt_queue *queue, unsigned int depth,
				  int node)
{
	unsigned int i;

	for (i = 0; i < depth; i++) {
		queue->commands[i] = kzalloc_node(sizeof(*queue->commands[i]),
						  GFP_KERNEL, node);
		if (!queue->commands[i])
			return -ENOMEM;
	}
	queue->buffers = kvzalloc_node(array_size(depth, sizeof(*queue->buffers)),
				       GFP_KERNEL, node);
	return queue->buffers ? 0 : -ENOMEM;
}

struct rblkt_queue *rblkt_queue_create(struct rblkt_conn *conn)
{
	const struct rblk_limits *limits = &conn->params.limits;
	int node = rblk_qp_group_node(&conn->group);
	struct rblkt_queue *queue;

	queue = kzalloc_node(struct_size(queue, commands, limits->depth),
			     GFP_KERNEL, node);
	if (!queue)
		return NULL;
	if (rblkt_queue_alloc_tags(queue, limits->depth, node))
		goto free_queue;
	rblkt_queue_init(queue, conn);
	if (rblkt_pool_create(&queue->pool, &queue->fabric, limits->max_io))
		goto free_queue;
	return queue;

free_queue:
	rblkt_queue_free(queue, limits->depth);
	return NULL;
}

void rblkt_queue_accept(struct rblkt_queue *queue, const struct rblk_connect_request *request)
{
	rblk_queue_accept(&queue->fabric, request);
}

/* Lets go of the adapter, once the QP group has failed. Bios may remain. */
void rblkt_queue_close(struct rblkt_queue *queue)
{
	unsigned int i;

	/* Whoever takes the lock after this sees the failure. */
	mutex_lock(&queue->lock);
	spin_lock_irq(&queue->ended_lock);
	queue->stopping = true;
	spin_unlock_irq(&queue->ended_lock);
	mutex_unlock(&queue->lock);

	rblk_queue_stop(&queue->fabric);
	rblkt_turns_cancel(queue);
	for (i = 0; i < queue->fabric.config.depth; i++)
		rblk_rw_unmap(&queue->fabric, &queue->buffers[i].rw);
	rblk_queue_close(&queue->fabric);
}

static bool rblkt_queue_idle(struct rblkt_queue *queue)
{
	bool idle;

	spin_lock_irq(&queue->ended_lock);
	idle = queue->nr_ended == queue->nr_submitted;
	spin_unlock_irq(&queue->ended_lock);
	return idle;
}

/* Drops what has not reached the disk, and waits for what has. */
void rblkt_queue_destroy(struct rblkt_queue *queue)
{
	unsigned int i;

	/* In this order, since each can queue those after it. */
	cancel_work_sync(&queue->reply_work);
	cancel_delayed_work_sync(&queue->trim_work);
	cancel_work_sync(&queue->submit_work);
	wait_event_idle(queue->idle, rblkt_queue_idle(queue));

	for (i = 0; i < queue->fabric.config.depth; i++)
		rblkt_pool_empty(&queue->pool, &queue->buffers[i]);
	rblkt_pool_destroy(&queue->pool);
	rblk_queue_free(&queue->fabric);
	rblkt_queue_free(queue, queue->fabric.config.depth);
}
