// SPDX-License-Identifier: GPL-2.0
/*
 * A registered command's memory, and its data's way over the wire.
 *
 * It usually gets memory for all of its data. When none can be borrowed, it goes in
 * pieces through the little that its queue owns, from the wire to the disk or the other
 * way. So no queue waits for memory that another's hung disk is keeping.
 */
#include <linux/sched/mm.h>

#include <rblk/fabric.h>

#include "io.h"
#include "loans.h"

static u64 rblkt_piece_address(const struct rblkt_command *command)
{
	return le64_to_cpu(command->wire.address) + command->offset;
}

static void rblkt_await_wire(struct rblkt_command *command)
{
	if (unlikely(command->turn.state == RBLKT_TURN_AT_DISK))
		rblkt_turn_off_disk(command);
	rblkt_change_state(command, RBLKT_AWAITING_WIRE);
	list_add_tail(&command->entry, &command->queue->awaiting_wire);
}

static void rblkt_start_piece(struct rblkt_command *command, u32 offset)
{
	struct rblk_rw *rw = command->rw;

	command->offset = offset;
	rblk_rw_select(&command->queue->fabric, rw,
		       min(rw->room, le32_to_cpu(command->wire.length) - offset));
	if (command->wire.op == RBLK_OP_WRITE)
		rblkt_await_wire(command);
	else
		rblkt_to_disk(command);
}

/* In order of arrival, so that small ones cannot starve a large one. */
void rblkt_start_registered(struct rblkt_queue *queue)
{
	struct rblkt_command *command, *next;

	if (rblkt_loans_overdrawn(&queue->fabric))
		rblk_rw_shed(&queue->fabric);
	list_for_each_entry_safe(command, next, &queue->awaiting_memory, entry) {
		command->rw = rblk_rw_get(&queue->fabric, le32_to_cpu(command->wire.length));
		if (!command->rw)
			return;
		command->rw->user = command;
		command->rehearsing = rblkt_needs_rehearsal(command);
		rblkt_end_wait(command);
		rblkt_start_piece(command, 0);
	}
}

/* For one whose piece the disk has done well. Returns false if it only needs its reply. */
bool rblkt_continue_registered(struct rblkt_command *command)
{
	if (unlikely(!rblkt_at_last_piece(command))) {
		if (command->wire.op == RBLK_OP_WRITE)
			rblkt_start_piece(command, command->offset + command->rw->length);
		else
			rblkt_await_wire(command);
		return true;
	}
	if (likely(!command->rehearsing))
		return false;
	command->rehearsing = false;
	rblkt_start_piece(command, 0);
	return true;
}

/* Sends a read's last piece ahead of its reply. The rw then outlives the command. */
void rblkt_push_with_reply(struct rblkt_command *command)
{
	command->rw->user = NULL;
	rblk_rw_push(&command->queue->fabric, command->rw, rblkt_piece_address(command),
		     le32_to_cpu(command->wire.rkey));
}

void rblkt_rw_moved(struct rblk_queue *fabric, struct rblk_rw *rw)
{
	struct rblkt_command *command = rw->user;

	if (!command)
		rblk_rw_put(fabric, rw);
	else if (command->wire.op == RBLK_OP_WRITE)
		rblkt_to_disk(command);
	else
		rblkt_start_piece(command, command->offset + rw->length);
}

static void rblkt_map_write(struct rblkt_command *command)
{
	int err = rblk_rw_map(&command->queue->fabric, command->rw, rblkt_piece_address(command),
			      le32_to_cpu(command->wire.rkey));

	if (unlikely(err))
		command->status = rblk_rw_may_work_later(err) ? RBLK_STATUS_AGAIN :
				  RBLK_STATUS_IO_ERROR;
}

static void rblkt_move(struct rblkt_command *command)
{
	struct rblk_queue *fabric = &command->queue->fabric;

	if (unlikely(command->status != RBLK_STATUS_OK)) {
		rblk_rw_unreserve(fabric);
		rblkt_await_reply(command);
	} else if (command->wire.op == RBLK_OP_WRITE) {
		rblk_rw_pull(fabric, command->rw);
	} else {
		rblk_rw_push_alone(fabric, command->rw, rblkt_piece_address(command),
				   le32_to_cpu(command->wire.rkey));
	}
}

/* A worker, since rdma_rw allocates. It does so without the queue's lock. */
void rblkt_move_work(struct work_struct *work)
{
	struct rblkt_queue *queue = container_of(work, struct rblkt_queue, move_work);
	unsigned int noio = memalloc_noio_save();
	struct rblkt_command *command, *next;
	LIST_HEAD(batch);

	spin_lock_bh(&queue->lock);
	list_for_each_entry_safe(command, next, &queue->awaiting_wire, entry) {
		if (!rblk_rw_reserve(&queue->fabric))
			break;
		rblkt_change_state(command, RBLKT_MOVING);
		list_move_tail(&command->entry, &batch);
	}
	spin_unlock_bh(&queue->lock);

	list_for_each_entry(command, &batch, entry)
		if (command->wire.op == RBLK_OP_WRITE)
			rblkt_map_write(command);

	rblkt_lock_for_event(&queue->fabric);
	list_for_each_entry_safe(command, next, &batch, entry)
		rblkt_move(command);
	rblkt_advance_and_unlock(&queue->fabric);
	memalloc_noio_restore(noio);
}
