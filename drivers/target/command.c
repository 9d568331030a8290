// SPDX-License-Identifier: GPL-2.0
/*
 * A command's way through a queue, under the queue's lock or its loan:
 *
 *   small write       the disk reads it from the receive buffer
 *   small read        awaits a send buffer, which the disk fills and the reply sends
 *   registered write  awaits a buffer, then an RDMA READ, then the disk
 *   registered read   awaits a buffer, then the disk; an RDMA WRITE leads the reply
 *
 * Before any of that it may await its turn; see sched.c. io.h lists its states.
 * Nothing that a command waits for depends on a later message from the host.
 */
#include <linux/blkdev.h>

#include <common/convert.h>
#include <common/validate.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "disk.h"
#include "export.h"
#include "io.h"
#include "pool.h"
#include "sched.h"
#include "trace.h"

/* The disk's time starts here, since a full disk stalls submit_bio() for earlier commands. */
static void rblkt_to_disk(struct rblkt_command *command)
{
	command->since_ns = command->queue->now_ns;
	if (rblkt_has_turn(command))
		rblkt_turn_at_disk(command);
	rblkt_change_state(command, RBLKT_SUBMITTING);
	llist_add(&command->submission, &command->queue->to_submit);
}

static void rblkt_await_reply(struct rblkt_command *command)
{
	rblkt_change_state(command, RBLKT_AWAITING_REPLY);
	list_add_tail(&command->entry, &command->queue->awaiting_reply);
}

static void rblkt_end_wait(struct rblkt_command *command)
{
	list_del(&command->entry);
	command->queued_time_ns = command->queue->now_ns - command->since_ns;
}

static void rblkt_set_data(struct rblkt_command *command, void *data)
{
	bvec_set_page(&command->vec, virt_to_page(data),
		      le32_to_cpu(command->wire.length), offset_in_page(data));
}

static void rblkt_verify_write(struct rblkt_command *command, __le32 checksum)
{
	if (likely(checksum == command->wire.checksum))
		return;
	command->status = RBLK_STATUS_DAMAGED;
	if (!(command->wire.flags & RBLK_COMMAND_UNSTABLE))
		rblkt_count_damage(rblkt_queue_conn(command->queue));
}

static enum rblk_status rblkt_rw_status(int err)
{
	return rblk_rw_may_work_later(err) ? RBLK_STATUS_AGAIN : RBLK_STATUS_IO_ERROR;
}

static void rblkt_start(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;

	if (rblkt_registered(&command->wire)) {
		rblkt_change_state(command, RBLKT_AWAITING_BUFFER);
		list_add_tail(&command->entry, &queue->awaiting_buffer);
	} else if (command->wire.op == RBLK_OP_READ) {
		rblkt_change_state(command, RBLKT_AWAITING_SEND_BUF);
		list_add_tail(&command->entry, &queue->awaiting_send_buf);
	} else {
		rblkt_to_disk(command);
	}
}

void rblkt_resume_throttled(struct list_head *commands)
{
	struct rblkt_command *command, *next;

	list_for_each_entry_safe(command, next, commands, entry) {
		rblkt_end_wait(command);
		rblkt_start(command);
	}
}

static enum rblk_status rblkt_judge(const struct rblkt_params *params,
				    const struct rblk_wire_command *wire)
{
	struct block_device *bdev = params->export->disk.bdev;

	if (unlikely(rblkt_disk_gone(params->export)))
		return RBLK_STATUS_IO_ERROR;
	/* The block layer would only warn, and write. */
	if (unlikely(bdev_read_only(bdev)) && rblkt_writes(wire))
		return RBLK_STATUS_READ_ONLY;
	return rblkt_check_command(params, wire, bdev_nr_sectors(bdev));
}

static void rblkt_begin(struct rblkt_command *command,
			const struct rblk_frame *frame, u32 offset)
{
	const struct rblk_wire_command *wire = &command->wire;
	struct rblkt_queue *queue = command->queue;
	const struct rblkt_params *params = queue->params;
	u32 length = rblkt_payload_length(wire);

	queue->nr_busy++;
	command->since_ns = queue->now_ns;
	command->queued_time_ns = 0;
	command->disk_time_ns = 0;
	command->status = rblkt_judge(params, wire);
	if (params->checksum && length && command->status == RBLK_STATUS_OK)
		rblkt_verify_write(command, rblk_checksum(frame->payload + offset, length));
	trace_rblk_target_command(command);

	/* A reader has nothing to flush. */
	if (unlikely(command->status != RBLK_STATUS_OK ||
		     (wire->op == RBLK_OP_FLUSH && params->read_only))) {
		rblkt_await_reply(command);
		return;
	}
	if (length) {
		command->recv = frame->recv;
		rblk_recv_get(frame->recv);
		rblkt_set_data(command, frame->payload + offset);
	}
	if (!READ_ONCE(params->export->sched->nr_with_priority) || rblkt_turn_ask(command))
		rblkt_start(command);
}

/* Returns what is wrong with the message, or NULL. */
const char *rblkt_take_commands(struct rblkt_queue *queue,
				const struct rblk_frame *frame)
{
	const struct rblk_wire_command *wires = frame->entries;
	const char *fault;
	u32 offset = 0;
	unsigned int i;

	fault = rblkt_check_message(queue->params, wires, frame->nr_entries, frame->payload_length);
	if (unlikely(fault))
		return fault;

	for (i = 0; i < frame->nr_entries; i++) {
		u16 tag = le16_to_cpu(wires[i].tag);

		if (unlikely(!rblkt_in_state(queue->commands[tag], RBLKT_FREE)))
			return "a tag that is in use";
		queue->commands[tag]->wire = wires[i];
		rblkt_begin(queue->commands[tag], frame, offset);
		offset += rblkt_payload_length(&wires[i]);
	}
	return NULL;
}

static void rblkt_put_buffer(struct rblkt_queue *queue,
			     struct rblkt_buffer *buffer)
{
	rblkt_pool_empty(&queue->pool, buffer);
	list_add(&buffer->entry, &queue->free_buffers);
}

static __le32 rblkt_buffer_checksum(struct rblkt_buffer *buffer)
{
	return rblk_checksum_sg(buffer->rw.sg, buffer->rw.nents);
}

void rblkt_rw_done(struct rblk_queue *fabric, struct rblk_send_ctx *ctx)
{
	struct rblkt_buffer *buffer = container_of(ctx, struct rblkt_buffer, rw.ctx);
	struct rblkt_queue *queue = container_of(fabric, struct rblkt_queue, fabric);
	struct rblkt_command *write = buffer->filling;

	rblk_rw_unmap(fabric, &buffer->rw);
	if (!write) {
		rblkt_put_buffer(queue, buffer);
		return;
	}
	if (queue->params->checksum)
		rblkt_verify_write(write, rblkt_buffer_checksum(buffer));
	if (likely(write->status == RBLK_STATUS_OK))
		rblkt_to_disk(write);
	else
		rblkt_await_reply(write);
}

static void rblkt_start_small_reads(struct rblkt_queue *queue)
{
	struct rblkt_command *command, *next;

	list_for_each_entry_safe(command, next, &queue->awaiting_send_buf, entry) {
		command->send_buf = rblk_send_buf_get(&queue->fabric,
						      le32_to_cpu(command->wire.length));
		if (!command->send_buf)
			return;
		rblkt_end_wait(command);
		rblkt_set_data(command, command->send_buf->data);
		rblkt_to_disk(command);
	}
}

static void rblkt_fetch(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;
	int err;

	rblkt_change_state(command, RBLKT_FETCHING);
	command->buffer->filling = command;
	err = rblk_rw_pull(&queue->fabric, &command->buffer->rw,
			   le64_to_cpu(command->wire.address),
			   le32_to_cpu(command->wire.rkey));
	if (likely(!err))
		return;
	command->status = rblkt_rw_status(err);
	rblkt_await_reply(command);
}

/* In order of arrival, so that small ones cannot starve a large one. */
static void rblkt_start_registered(struct rblkt_queue *queue)
{
	struct rblkt_command *command, *next;
	struct rblkt_buffer *buffer;

	list_for_each_entry_safe(command, next, &queue->awaiting_buffer, entry) {
		buffer = list_first_entry_or_null(&queue->free_buffers,
						  struct rblkt_buffer, entry);
		if (!buffer || !rblkt_pool_fill(&queue->pool, buffer,
						le32_to_cpu(command->wire.length)))
			return;
		list_del(&buffer->entry);
		rblkt_end_wait(command);
		buffer->filling = NULL;
		command->buffer = buffer;
		if (command->wire.op == RBLK_OP_WRITE)
			rblkt_fetch(command);
		else
			rblkt_to_disk(command);
	}
}

/* Before the data is handed to the adapter. */
static __le32 rblkt_read_checksum(const struct rblkt_command *command)
{
	if (!command->queue->params->checksum || command->wire.op != RBLK_OP_READ ||
	    command->status != RBLK_STATUS_OK)
		return 0;
	if (command->send_buf)
		return rblk_checksum(command->send_buf->data, command->send_buf->length);
	return rblkt_buffer_checksum(command->buffer);
}

static bool rblkt_push(struct rblkt_command *command)
{
	int err = rblk_rw_push(&command->queue->fabric, &command->buffer->rw,
			       le64_to_cpu(command->wire.address),
			       le32_to_cpu(command->wire.rkey));

	if (unlikely(err))
		command->status = rblkt_rw_status(err);
	return !err;
}

/* Sends what a read has got; after a failure that would be stale data. */
static void rblkt_part_with_data(struct rblkt_command *command)
{
	bool deliver = command->wire.op == RBLK_OP_READ &&
		       command->status == RBLK_STATUS_OK;
	struct rblk_queue *fabric = &command->queue->fabric;

	if (command->recv) {
		rblk_recv_put(fabric, command->recv);
	} else if (command->send_buf) {
		if (deliver)
			rblk_send_add_buf(fabric, command->send_buf);
		else
			rblk_send_buf_put(fabric, command->send_buf);
	} else if (command->buffer) {
		if (!deliver || !rblkt_push(command))
			rblkt_put_buffer(command->queue, command->buffer);
	}
	command->recv = NULL;
	command->send_buf = NULL;
	command->buffer = NULL;
}

/* The block layer takes FUA only on a write. */
static bool rblkt_needs_flush(const struct rblkt_command *command)
{
	return (command->wire.op == RBLK_OP_DISCARD || command->wire.op == RBLK_OP_WRITE_ZEROES) &&
	       rblkt_durable(command);
}

static void rblkt_become_flush(struct rblkt_command *command)
{
	command->wire = (struct rblk_wire_command) {
		.op		= RBLK_OP_FLUSH,
		.tag		= command->wire.tag,
		.priority	= command->wire.priority,
	};
	list_del(&command->entry);
	rblkt_to_disk(command);
}

/* Returns false if the send side has no room until the next sent(). */
static bool rblkt_reply(struct rblkt_command *command)
{
	struct rblk_queue *fabric = &command->queue->fabric;
	struct rblk_wire_completion *completion;
	__le32 checksum;

	if (!rblk_send_prepare(fabric, command->send_buf ? command->send_buf->length : 0))
		return false;
	checksum = rblkt_read_checksum(command);
	/* This returns the receive, before the host learns of its tag. */
	rblkt_part_with_data(command);

	completion = rblk_send_entry(fabric);
	*completion = (struct rblk_wire_completion) {
		.tag		= command->wire.tag,
		.status		= cpu_to_le16(command->status),
		.checksum	= checksum,
		.disk_time_ns	= cpu_to_le64(command->disk_time_ns),
		.queued_time_ns	= cpu_to_le64(command->queued_time_ns),
	};
	trace_rblk_target_reply(command);
	if (rblkt_registered(&command->wire))
		rblk_send_invalidate(fabric, le32_to_cpu(command->wire.rkey));
	rblkt_change_state(command, RBLKT_FREE);
	command->queue->nr_busy--;
	return true;
}

/* Returns whether there was room for all. */
static bool rblkt_send_replies(struct rblkt_queue *queue)
{
	struct rblkt_command *command, *next;

	list_for_each_entry_safe(command, next, &queue->awaiting_reply, entry) {
		if (unlikely(rblkt_needs_flush(command) && command->status == RBLK_STATUS_OK))
			rblkt_become_flush(command);
		else if (rblkt_reply(command))
			list_del(&command->entry);
		else
			return false;
	}
	return true;
}

/* Any context, for the command that the queue is lent to. False leaves it to a worker. */
bool rblkt_reply_at_once(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;

	/* Neither rdma_rw nor the crypto API is for an interrupt. */
	if ((command->wire.op == RBLK_OP_READ && rblkt_registered(&command->wire)) ||
	    queue->params->checksum)
		return false;
	if (rblkt_has_turn(command) || rblkt_needs_flush(command) ||
	    rblk_qp_group_error(queue->fabric.group) || !rblkt_reply(command))
		return false;
	rblk_send_flush(&queue->fabric);
	return true;
}

/* All at once, since a reply can wait long for a host that is slow to take it. */
static void rblkt_end_turns(struct rblkt_queue *queue)
{
	struct rblkt_command *command;

	list_for_each_entry(command, &queue->awaiting_reply, entry)
		if (rblkt_has_turn(command))
			rblkt_turn_end(command);
}

/* Moves every command on as far as it can go, with one doorbell. */
void rblkt_advance(struct rblkt_queue *queue)
{
	bool room;

	lockdep_assert_held(&queue->lock);

	do {
		rblkt_end_turns(queue);
		room = rblkt_send_replies(queue);
		rblkt_start_small_reads(queue);
		rblkt_start_registered(queue);
	} while (unlikely(room && !list_empty(&queue->awaiting_reply)));
	rblk_send_flush(&queue->fabric);
}
