// SPDX-License-Identifier: GPL-2.0
/*
 * A command's way through a queue, under the queue's lock:
 *
 *   small write       the disk reads it from the receive buffer; if it is encrypted,
 *                     it awaits a send buffer to be decrypted into
 *   small read        awaits a send buffer, which the disk fills and the reply sends
 *   registered write  awaits memory, then an RDMA READ, then the disk
 *   registered read   awaits memory, then the disk; an RDMA WRITE leads the reply
 *
 * Before any of that it may await its turn; see sched.c. io.h lists its states.
 * Only its reply can wait for a later message from the host, which brings credit.
 */
#include <linux/blkdev.h>

#include <common/convert.h>
#include <common/validate.h>
#include <compat/bdev.h>
#include <compat/bvec.h>
#include <rblk/fabric.h>

#include "attachment.h"
#include "conn.h"
#include "disk.h"
#include "export.h"
#include "io.h"
#include "sched.h"
#include "trace.h"

/* The disk's time starts here, since a full disk stalls submit_bio() for earlier commands. */
void rblkt_to_disk(struct rblkt_command *command)
{
	command->since_ns = command->queue->now_ns;
	if (rblkt_has_turn(command))
		rblkt_turn_at_disk(command);
	rblkt_change_state(command, RBLKT_SUBMITTING);
	llist_add(&command->submission, &command->queue->to_submit);
	command->queue->has_more_to_submit = true;
}

/* Its turn ends now, since a reply can wait long for a host that is slow to take it. */
static void rblkt_ready_for_reply(struct rblkt_command *command)
{
	if (rblkt_has_turn(command))
		rblkt_turn_end(command);
	rblkt_change_state(command, RBLKT_AWAITING_REPLY);
}

void rblkt_await_reply(struct rblkt_command *command)
{
	rblkt_ready_for_reply(command);
	list_add_tail(&command->entry, &command->queue->awaiting_reply);
}

void rblkt_end_wait(struct rblkt_command *command)
{
	list_del(&command->entry);
	command->queued_time_ns = command->queue->now_ns - command->since_ns;
}

static void rblkt_set_data(struct rblkt_command *command, void *data)
{
	command->nr_vecs = rblk_bvecs_set(command->vecs, data, le32_to_cpu(command->wire.length));
}

static void rblkt_start(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;

	if (rblkt_registered(&command->wire)) {
		rblkt_change_state(command, RBLKT_AWAITING_MEMORY);
		list_add_tail(&command->entry, &queue->awaiting_memory);
	} else if (command->wire.op == RBLK_OP_READ || (command->recv && queue->params->encrypts)) {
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

/* A flush always passes: it changes no data, and its failure would start a replay. */
static enum rblk_status rblkt_judge_restrained(u8 restraints, const struct rblk_wire_command *wire)
{
	if (wire->op == RBLK_OP_READ && (restraints & RBLKT_NO_READS))
		return RBLK_STATUS_RESERVED;
	if (!rblkt_writes(wire))
		return RBLK_STATUS_OK;
	return restraints & RBLKT_NO_WRITES ? RBLK_STATUS_RESERVED : RBLK_STATUS_AGAIN;
}

static enum rblk_status rblkt_judge(const struct rblkt_params *params,
				    const struct rblk_wire_command *wire)
{
	struct block_device *bdev = params->export->disk.bdev;
	u8 restraints = READ_ONCE(params->restraints);

	if (unlikely(rblkt_disk_gone(params->export)))
		return RBLK_STATUS_IO_ERROR;
	/* The block layer would only warn, and write. */
	if (unlikely(bdev_read_only(bdev)) && rblkt_writes(wire))
		return RBLK_STATUS_READ_ONLY;
	if (unlikely(restraints))
		return rblkt_check_command(params, wire, bdev_nr_sectors(bdev)) ?:
		       rblkt_judge_restrained(restraints, wire);
	return rblkt_check_command(params, wire, bdev_nr_sectors(bdev));
}

static void rblkt_begin(struct rblkt_command *command,
			const struct rblk_frame *frame, u32 offset)
{
	const struct rblk_wire_command *wire = &command->wire;
	struct rblkt_queue *queue = command->queue;
	const struct rblkt_params *params = queue->params;
	u32 length = rblkt_payload_length(wire);

	command->offset = 0;
	command->rehearsing = false;
	command->since_ns = queue->now_ns;
	command->queued_time_ns = 0;
	command->disk_time_ns = 0;
	command->status = rblkt_judge(params, wire);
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
		command->payload = frame->payload + offset;
		rblkt_set_data(command, command->payload);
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
		struct rblkt_command *command = &queue->commands[le16_to_cpu(wires[i].tag)];

		if (unlikely(!rblkt_in_state(command, RBLKT_FREE)))
			return "a tag that is in use";
		command->wire = wires[i];
		if (queue->params->encrypts)
			command->envelope = frame->envelopes[i];
		rblkt_begin(command, frame, offset);
		offset += rblkt_payload_length(&wires[i]);
	}
	return NULL;
}

static void rblkt_give_send_bufs(struct rblkt_queue *queue)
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

/* The block layer takes FUA only on a write. */
static bool rblkt_needs_flush(const struct rblkt_command *command)
{
	return (command->wire.op == RBLK_OP_DISCARD || command->wire.op == RBLK_OP_WRITE_ZEROES) &&
	       rblkt_durable(command);
}

static void rblkt_become_flush(struct rblkt_command *command)
{
	if (rblkt_has_turn(command))
		rblkt_turn_end(command);
	command->wire = (struct rblk_wire_command) {
		.op		= RBLK_OP_FLUSH,
		.tag		= command->wire.tag,
		.priority	= command->wire.priority,
	};
	rblkt_to_disk(command);
}

static void rblkt_part_with_data(struct rblkt_command *command)
{
	struct rblk_queue *fabric = &command->queue->fabric;

	if (command->recv)
		rblk_recv_put(fabric, command->recv);
	if (command->send_buf) {
		if (rblkt_delivers(command))
			rblk_send_add_buf(fabric, command->send_buf);
		else
			rblk_send_buf_put(fabric, command->send_buf);
	} else if (command->rw) {
		if (rblkt_delivers(command))
			rblkt_push_with_reply(command);
		else
			rblk_rw_put(fabric, command->rw);
	}
	command->recv = NULL;
	command->send_buf = NULL;
	command->rw = NULL;
}

static void rblkt_count(const struct rblkt_command *command)
{
	struct rblkt_tally __percpu *tally = command->queue->tally;
	u32 length = le32_to_cpu(command->wire.length);

	if (command->wire.op == RBLK_OP_READ) {
		this_cpu_inc(tally->reads);
		this_cpu_add(tally->read_bytes, length);
	} else if (command->wire.op == RBLK_OP_WRITE) {
		this_cpu_inc(tally->writes);
		this_cpu_add(tally->written_bytes, length);
	}
}

/* Returns false if the send side has no room until the next event. */
static bool rblkt_reply(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;
	struct rblk_queue *fabric = &queue->fabric;
	bool delivers = rblkt_delivers(command);
	struct rblk_wire_completion *completion;

	if (!rblk_send_prepare(fabric,
			       command->send_buf && delivers ? command->send_buf->length : 0) ||
	    (command->rw && delivers && !rblk_rw_reserve(fabric)))
		return false;
	/* This returns the receive, before the host learns of its tag. */
	rblkt_part_with_data(command);

	completion = rblk_send_entry(fabric);
	*completion = (struct rblk_wire_completion) {
		.tag		= command->wire.tag,
		.status		= cpu_to_le16(command->status),
		.checksum	= delivers ? command->read_checksum : 0,
		.disk_time_ns	= cpu_to_le64(command->disk_time_ns),
		.queued_time_ns	= cpu_to_le64(command->queued_time_ns),
	};
	if (queue->params->encrypts)
		*rblk_send_envelope(fabric) =
			delivers ? command->envelope : (struct rblk_wire_envelope) {};
	trace_rblk_target_reply(command);
	if (likely(command->status == RBLK_STATUS_OK))
		rblkt_count(command);
	if (rblkt_registered(&command->wire)) {
		rblk_send_invalidate(fabric, le32_to_cpu(command->wire.rkey));
		if (!queue->gathers)
			rblk_send_end_message(fabric);
	}
	rblkt_change_state(command, RBLKT_FREE);
	return true;
}

/* Replies now, unless there is no room or others are waiting for it. */
static void rblkt_finish(struct rblkt_command *command)
{
	struct list_head *waiting = &command->queue->awaiting_reply;

	rblkt_ready_for_reply(command);
	if (!list_empty(waiting) || !rblkt_reply(command))
		list_add_tail(&command->entry, waiting);
}

void rblkt_take_ended(struct list_head *commands)
{
	struct rblkt_command *command, *next;

	list_for_each_entry_safe(command, next, commands, entry) {
		bool well = command->status == RBLK_STATUS_OK;

		if (unlikely(rblkt_needs_flush(command)) && well)
			rblkt_become_flush(command);
		else if (!command->rw || !well || !rblkt_continue_registered(command))
			rblkt_finish(command);
	}
}

/* Moves every command on as far as it can go, with one doorbell. */
void rblkt_advance(struct rblkt_queue *queue)
{
	struct rblkt_command *command, *next;

	lockdep_assert_held(&queue->lock);

	list_for_each_entry_safe(command, next, &queue->awaiting_reply, entry) {
		if (!rblkt_reply(command))
			break;
		list_del(&command->entry);
	}
	rblkt_give_send_bufs(queue);
	if (!list_empty(&queue->awaiting_memory))
		rblkt_start_registered(queue);
	rblk_send_flush(&queue->fabric);
}
