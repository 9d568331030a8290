// SPDX-License-Identifier: GPL-2.0
/*
 * An I/O queue: the events that drive it, and its life. A message, a send
 * completion and the end of a bio each come in under the queue's lock, which
 * is never kept while waiting for the disk.
 *
 * Bios that end in an interrupt are answered as that interrupt leaves, all together
 * and with no thread to wake.
 */
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/slab.h>

#include <common/convert.h>
#include <rblk/fabric.h>

#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "io.h"
#include "loans.h"
#include "main.h"
#include "queue.h"
#include "sched.h"

#define RBLKT_MAX_SPIN_US	1000

static unsigned int spin_us;

static int rblkt_set_spin(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 0, RBLKT_MAX_SPIN_US);
}
module_param_call(spin_us, rblkt_set_spin, param_get_uint, &spin_us, 0644);
MODULE_PARM_DESC(spin_us, "Microseconds that a queue polls on after each completion (default 0)");

/* The lowest that is free, so that queues leave the adapter's NUMA node only when many. */
static DEFINE_IDA(rblkt_vectors);

void rblkt_lock_for_event(struct rblk_queue *fabric)
	__acquires(&to_rblkt_queue(fabric)->lock)
{
	struct rblkt_queue *queue = to_rblkt_queue(fabric);

	spin_lock_bh(&queue->lock);
	queue->now_ns = ktime_get_ns();
}

/* Acts on the event that the lock was taken for. */
void rblkt_advance_and_unlock(struct rblk_queue *fabric)
	__releases(&to_rblkt_queue(fabric)->lock)
{
	struct rblkt_queue *queue = to_rblkt_queue(fabric);

	if (likely(!rblk_qp_group_error(fabric->group))) {
		rblkt_advance(queue);
		if (!list_empty(&queue->awaiting_wire) && rblk_rw_can_reserve(fabric))
			queue_work(rblkt_io_wq, &queue->move_work);
		if (queue->has_more_to_submit)
			queue_work(queue->params->export->submit_wq, &queue->submit_work);
		queue->has_more_to_submit = false;
	}
	spin_unlock_bh(&queue->lock);
}

static void rblkt_received(struct rblk_queue *fabric,
			   const struct rblk_frame *frame)
{
	const char *fault;

	rblkt_lock_for_event(fabric);
	fault = rblkt_take_commands(to_rblkt_queue(fabric), frame);
	if (unlikely(fault))
		rblk_qp_group_fail(fabric->group, -EPROTO, "it sent %s", fault);
	rblk_frame_put(fabric, frame);
	rblkt_advance_and_unlock(fabric);
}

static void rblkt_sent(struct rblk_queue *fabric, struct rblk_send_ctx *ctx)
{
	rblkt_lock_for_event(fabric);
	rblk_send_retire(fabric, ctx);
	rblkt_advance_and_unlock(fabric);
}

static const struct rblk_queue_ops rblkt_queue_ops = {
	.received	= rblkt_received,
	.sent		= rblkt_sent,
	.lock		= rblkt_lock_for_event,
	.unlock		= rblkt_advance_and_unlock,
	.moved		= rblkt_rw_moved,
	.borrow		= rblkt_loans_borrow,
	.repay		= rblkt_loans_repay,
};

/*
 * Any context. The queue can be freed as soon as the lock is dropped.
 *
 * A thread that ends bios may have more to end, and a softirq that it raised would be
 * left to ksoftirqd, so a worker follows it. Checksums and ciphers are not for a softirq.
 */
void rblkt_queue_bio_ended(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;
	unsigned long flags;

	spin_lock_irqsave(&queue->ended_lock, flags);
	queue->nr_ended++;
	if (unlikely(queue->stopping)) {
		wake_up(&queue->idle);
	} else if (list_empty(&queue->ended)) {
		if (in_task() || queue->params->checksum || queue->params->encrypts)
			queue_work(queue->reply_wq, &queue->reply_work);
		else
			irq_poll_sched(&queue->reply_softirq);
	}
	rblkt_change_state(command, RBLKT_ENDED);
	list_add_tail(&command->entry, &queue->ended);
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
		queue_work(queue->reply_wq, &queue->reply_work);
	spin_unlock_irq(&queue->ended_lock);
}

/* Replies to all that has ended by now, and waits for no more. */
static int rblkt_reply_softirq(struct irq_poll *poll, int budget)
{
	struct rblkt_queue *queue = container_of(poll, struct rblkt_queue, reply_softirq);
	LIST_HEAD(ended);

	/* First, so that rblkt_queue_halt() can wait for the rest. */
	rblkt_lock_for_event(&queue->fabric);
	spin_lock_irq(&queue->ended_lock);
	irq_poll_complete(poll);
	list_splice_init(&queue->ended, &ended);
	spin_unlock_irq(&queue->ended_lock);
	if (likely(!rblk_qp_group_error(queue->fabric.group)))
		rblkt_take_ended(&ended);
	rblkt_advance_and_unlock(&queue->fabric);
	/* It must be less than the budget, and more than 0 for the softirq to end its round. */
	return 1;
}

/* Without the lock. Moves some or all of @ended to @ready. */
static void rblkt_prepare_replies(struct rblkt_queue *queue, struct list_head *ended,
				  struct list_head *ready)
{
	struct rblkt_command *command;

	if (queue->params->encrypts) {
		rblkt_encrypt_reads(ended, ready);
		return;
	}
	if (queue->params->checksum)
		list_for_each_entry(command, ended, entry)
			rblkt_checksum_read(command);
	list_splice_init(ended, ready);
}

/* Does as rblkt_reply_softirq() does, and starts the commands whose turn has come. */
static void rblkt_reply_work(struct work_struct *work)
{
	struct rblkt_queue *queue = container_of(work, struct rblkt_queue, reply_work);
	LIST_HEAD(given_turn);
	LIST_HEAD(ended);
	bool failed;

	spin_lock_irq(&queue->ended_lock);
	list_splice_init(&queue->ended, &ended);
	list_splice_init(&queue->given_turn, &given_turn);
	spin_unlock_irq(&queue->ended_lock);
	do {
		LIST_HEAD(ready);

		rblkt_prepare_replies(queue, &ended, &ready);
		rblkt_lock_for_event(&queue->fabric);
		/* Otherwise their turns may have been cancelled. */
		failed = rblk_qp_group_error(queue->fabric.group);
		if (likely(!failed)) {
			rblkt_take_ended(&ready);
			rblkt_resume_throttled(&given_turn);
		}
		rblkt_advance_and_unlock(&queue->fabric);
	} while (!failed && !list_empty(&ended));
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

static struct rblk_queue_config rblkt_queue_config(const struct rblkt_conn *conn)
{
	unsigned int spin_ns = READ_ONCE(spin_us) * NSEC_PER_USEC;
	const struct rblk_limits *limits = &conn->params.limits;

	return (struct rblk_queue_config) {
		.ops		= &rblkt_queue_ops,
		.poll_context	= spin_ns ? IB_POLL_DIRECT : IB_POLL_WORKQUEUE,
		.spin_ns	= spin_ns,
		.depth		= limits->depth,
		.send_size	= sizeof(struct rblk_wire_completion),
		.shape		= { sizeof(struct rblk_wire_command), RBLK_MAX_ENTRIES,
				    limits->max_payload,
				    conn->params.encrypts ? sizeof(struct rblk_wire_envelope) : 0 },
		.checksum	= conn->params.checksum,
		.ack_timeout	= RBLK_IO_ACK_TIMEOUT,
		.counts_credits	= conn->features & RBLK_FEATURE_CREDITS,
		.max_rw_length	= limits->max_io,
		.whole_rws	= conn->params.encrypts,
	};
}

/* Of each of the connection's queues, while it borrows nothing. */
size_t rblkt_queue_footprint(const struct rblkt_conn *conn)
{
	struct rblk_queue_config config = rblkt_queue_config(conn);

	return rblk_queue_footprint(&config) + sizeof(struct rblkt_queue) +
	       config.depth * sizeof(struct rblkt_command) +
	       (conn->params.encrypts ? RBLK_CIPHERS_FOOTPRINT : 0);
}

static void rblkt_queue_init(struct rblkt_queue *queue, struct rblkt_conn *conn,
			     unsigned int vector)
{
	struct rblk_queue_config config = rblkt_queue_config(conn);
	unsigned int i;

	config.vector = vector;
	rblk_queue_init(&queue->fabric, &conn->group, &config);
	queue->params = &conn->params;
	queue->flows = conn->attachment->flows;
	queue->tally = conn->attachment->tally;
	queue->gathers = conn->features & RBLK_FEATURE_GATHER;
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->awaiting_send_buf);
	INIT_LIST_HEAD(&queue->awaiting_memory);
	INIT_LIST_HEAD(&queue->awaiting_wire);
	INIT_LIST_HEAD(&queue->awaiting_reply);
	INIT_WORK(&queue->move_work, rblkt_move_work);
	init_llist_head(&queue->to_submit);
	INIT_WORK(&queue->submit_work, rblkt_submit_work);
	spin_lock_init(&queue->ended_lock);
	INIT_LIST_HEAD(&queue->given_turn);
	INIT_LIST_HEAD(&queue->ended);
	irq_poll_init(&queue->reply_softirq, RBLK_POLL_BUDGET, rblkt_reply_softirq);
	INIT_WORK(&queue->reply_work, rblkt_reply_work);
	queue->reply_wq = conn->params.encrypts ? rblkt_cipher_wq : rblkt_io_wq;
	init_waitqueue_head(&queue->idle);
	for (i = 0; i < config.depth; i++)
		queue->commands[i].queue = queue;
}

struct rblkt_queue *rblkt_queue_create(struct rblkt_conn *conn, u16 index)
{
	size_t commands_size = array_size(conn->params.limits.depth, sizeof(struct rblkt_command));
	int vector, node = rblk_qp_group_node(&conn->group);
	struct rblkt_queue *queue = kzalloc_node(sizeof(*queue), GFP_KERNEL, node);
	struct rblk_keying keying = rblkt_keying(conn, RBLK_QUEUE_IO, index);

	if (!queue)
		return NULL;
	queue->commands = kvzalloc_node(commands_size, GFP_KERNEL, node);
	if (!queue->commands)
		goto free_queue;
	if (conn->params.encrypts && rblk_ciphers_create(&queue->ciphers, &keying))
		goto destroy_ciphers;
	vector = ida_alloc(&rblkt_vectors, GFP_KERNEL);
	if (vector < 0)
		goto destroy_ciphers;
	rblkt_queue_init(queue, conn, vector);
	if (rblk_protection_of(conn->key, conn->features) >= RBLK_PROTECTION_SIGNED)
		rblk_signer_start(&queue->fabric.signer, &keying);
	return queue;

destroy_ciphers:
	rblk_ciphers_destroy(&queue->ciphers);
	kvfree(queue->commands);
free_queue:
	kfree(queue);
	return NULL;
}

void rblkt_queue_accept(struct rblkt_queue *queue, const struct rblk_connect_request *request)
{
	rblk_queue_accept(&queue->fabric, request);
}

/* Once the QP group has failed. Afterwards no more work is queued for the disk. */
void rblkt_queue_halt(struct rblkt_queue *queue)
{
	spin_lock_irq(&queue->ended_lock);
	queue->stopping = true;
	spin_unlock_irq(&queue->ended_lock);
	irq_poll_disable(&queue->reply_softirq);
	/* Whoever takes the lock after this sees the failure. */
	spin_lock_bh(&queue->lock);
	spin_unlock_bh(&queue->lock);
	cancel_work_sync(&queue->move_work);
	rblk_queue_begin_stop(&queue->fabric);
}

/* Lets go of the adapter, once it has halted. Bios may remain. */
void rblkt_queue_close(struct rblkt_queue *queue)
{
	rblk_queue_stop(&queue->fabric);
	rblkt_turns_cancel(queue);
	rblk_queue_close(&queue->fabric);
	ida_free(&rblkt_vectors, queue->fabric.config.vector);
}

static bool rblkt_queue_idle(struct rblkt_queue *queue)
{
	bool idle;

	spin_lock_irq(&queue->ended_lock);
	idle = queue->nr_ended == queue->nr_submitted;
	spin_unlock_irq(&queue->ended_lock);
	return idle;
}

/* Once it has halted, drops what has not reached the disk, and waits for what has. */
void rblkt_queue_settle(struct rblkt_queue *queue)
{
	cancel_work_sync(&queue->reply_work);
	cancel_work_sync(&queue->submit_work);
	wait_event_idle(queue->idle, rblkt_queue_idle(queue));
}

/* Once it is both closed and settled. */
void rblkt_queue_destroy(struct rblkt_queue *queue)
{
	rblk_queue_free(&queue->fabric);
	rblk_ciphers_destroy(&queue->ciphers);
	kvfree(queue->commands);
	kfree(queue);
}
