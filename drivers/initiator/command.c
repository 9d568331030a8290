// SPDX-License-Identifier: GPL-2.0
/*
 * A request into a command, in three steps. It takes room for its data under the hctx's
 * lock, is copied or mapped without that, and joins a message under the lock again.
 */
#include <linux/blk-mq.h>
#include <linux/scatterlist.h>

#include <common/attached.h>
#include <common/convert.h>
#include <common/spec.h>
#include <compat/blk-mq.h>
#include <rblk/fabric.h>

#include "copy.h"
#include "encryption.h"
#include "hctx.h"
#include "io.h"
#include "journal.h"
#include "payload.h"
#include "request.h"
#include "stats.h"
#include "tag.h"
#include "trace.h"
#include "volume.h"

int rblk_wire_op(const struct request *rq)
{
	switch (req_op(rq)) {
	case REQ_OP_READ:
		return RBLK_OP_READ;
	case REQ_OP_WRITE:
		return RBLK_OP_WRITE;
	case REQ_OP_FLUSH:
		return RBLK_OP_FLUSH;
	case REQ_OP_DISCARD:
		return RBLK_OP_DISCARD;
	case REQ_OP_WRITE_ZEROES:
		return RBLK_OP_WRITE_ZEROES;
	default:
		return -EOPNOTSUPP;
	}
}

/* Those that say what it does, wherever its data is and whatever the cache. */
u8 rblk_wire_flags(const struct request *rq)
{
	bool keeps_blocks = req_op(rq) == REQ_OP_WRITE_ZEROES && (rq->cmd_flags & REQ_NOUNMAP);

	return keeps_blocks ? RBLK_COMMAND_NO_UNMAP : 0;
}

static enum rblk_route rblk_choose_route(const struct rblk_io_queue *queue,
					 const struct request *rq)
{
	if ((req_op(rq) != REQ_OP_READ && req_op(rq) != REQ_OP_WRITE) ||
	    !blk_rq_bytes(rq))
		return RBLK_NO_DATA;
	if (blk_rq_bytes(rq) > queue->hctx->volume->limits.max_inline)
		return RBLK_REGISTERED;
	return req_op(rq) == REQ_OP_READ ? RBLK_IN_REPLY : RBLK_IN_COMMAND;
}

/* Under the hctx's lock. With its bounce, if it has one. */
void rblk_give_mr_back(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	if (tag->bounce)
		rblk_rw_put(&queue->fabric, tag->bounce);
	rblk_mr_put(&queue->fabric, tag->mr);
	tag->bounce = NULL;
	tag->mr = NULL;
}

/* Likewise, and returns as rblk_take_room() does. */
bool rblk_take_mr(struct rblk_io_queue *queue, struct rblk_tag *tag, u32 length)
{
	tag->mr = rblk_mr_get(&queue->fabric);
	if (!tag->mr || !queue->encryption)
		return tag->mr;

	tag->bounce = rblk_rw_get(&queue->fabric, length);
	if (tag->bounce)
		rblk_rw_select(&queue->fabric, tag->bounce, length);
	else
		rblk_give_mr_back(queue, tag);
	return tag->mr;
}

/* Under the hctx's lock. Returns false if there is none until the queue's next event. */
bool rblk_take_room(struct rblk_io_queue *queue, struct rblk_tag *tag, struct request *rq)
{
	tag->route = rblk_choose_route(queue, rq);
	tag->checksum = 0;
	if (tag->route == RBLK_IN_COMMAND) {
		tag->send_buf = rblk_send_buf_get(&queue->fabric, blk_rq_bytes(rq));
		return tag->send_buf;
	}
	return tag->route != RBLK_REGISTERED || rblk_take_mr(queue, tag, blk_rq_bytes(rq));
}

/* Copied, so that the SEND needs no signal and a resend no request. */
static enum rblk_status rblk_fill_send_buf(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	struct rblk_send_buf *send_buf = tag->send_buf;

	if (queue->encryption)
		return rblk_encrypt_payload(queue, tag);
	rblk_copy_payload(tag->rq, send_buf->data);
	if (queue->fabric.config.checksum)
		tag->checksum = rblk_checksum(send_buf->data, send_buf->length);
	return RBLK_STATUS_OK;
}

/* For a registered READ or WRITE that has its MR. With a bounce, @sg is the MR's table. */
enum rblk_status rblk_map_data(struct rblk_io_queue *queue, struct rblk_tag *tag,
			       struct scatterlist *sg, int nents)
{
	bool is_write = tag->op == RBLK_OP_WRITE;
	int err;

	if (tag->bounce) {
		if (is_write && rblk_encrypt_to_bounce(queue, tag) != RBLK_STATUS_OK)
			return RBLK_STATUS_AGAIN;
		sg = rblk_rw_list(tag->bounce);
		nents = sg_nents(sg);
	}
	if (queue->fabric.config.checksum && is_write)
		tag->checksum = rblk_checksum_sg(sg, nents);
	tag->mr->user = tag;
	tag->mr->ctx.release = rblk_io_rkey_work_done;
	err = rblk_mr_map(&queue->fabric, tag->mr, sg, nents,
			  is_write ? DMA_TO_DEVICE : DMA_FROM_DEVICE);
	if (likely(!err))
		return RBLK_STATUS_OK;
	rblk_tag_drop_copy(tag, queue->hctx->volume->copy);
	return err == -ENOMEM ? RBLK_STATUS_AGAIN : RBLK_STATUS_IO_ERROR;
}

static enum rblk_status rblk_fill_mr(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(tag->rq);
	struct rblk_volume *volume = queue->hctx->volume;
	struct scatterlist *sg = tag->mr->table;
	struct request *rq = tag->rq;
	int nents;

	if (unlikely(request->damaged && volume->copy)) {
		sg = rblk_copy_sg(volume->copy);
		nents = rblk_copy_take(volume->copy, rq);
		if (!nents)
			return RBLK_STATUS_AGAIN;
		tag->copied = true;
	} else {
		nents = rblk_rq_map_sg(rq, sg);
	}
	return rblk_map_data(queue, tag, sg, nents);
}

/* Without the lock. One that fails has only the room that it took. */
enum rblk_status rblk_fill(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	if (tag->route == RBLK_REGISTERED)
		return rblk_fill_mr(queue, tag);
	if (tag->route == RBLK_IN_COMMAND)
		return rblk_fill_send_buf(queue, tag);
	return RBLK_STATUS_OK;
}

/* Whether the target must make a write durable before it answers. */
static bool rblk_needs_fua(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	if (!rblk_volume_caches(queue->hctx->volume))
		return queue->has_cache;
	tag->keeping = rblk_choose_keeping(queue, tag->rq);
	if (tag->keeping == RBLK_KEEP_COUNT || tag->keeping == RBLK_KEEP_COPY)
		return false;
	return queue->has_cache || (tag->rq->cmd_flags & REQ_FUA);
}

static void rblk_describe_request(struct rblk_io_queue *queue, struct rblk_tag *tag,
				  struct rblk_wire_command *command)
{
	struct request *rq = tag->rq;
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);

	*command = (struct rblk_wire_command) {
		.op		= tag->op,
		.tag		= cpu_to_le16(rq->tag),
		.priority	= cpu_to_le16(req_get_ioprio(rq)),
	};
	if (tag->op == RBLK_OP_FLUSH) {
		request->covers = rblk_journal_position(&queue->hctx->volume->journal);
		return;
	}

	command->sector = cpu_to_le64(blk_rq_pos(rq));
	command->length = cpu_to_le32(blk_rq_bytes(rq));
	if (tag->op == RBLK_OP_READ)
		return;
	command->checksum = tag->checksum;
	command->flags = rblk_wire_flags(rq) | (rblk_needs_fua(queue, tag) ? RBLK_COMMAND_FUA : 0);
	if (tag->route == RBLK_REGISTERED && queue->marks_unstable && !tag->copied)
		command->flags |= RBLK_COMMAND_UNSTABLE;
}

static const struct rblk_wire_command *rblk_add_command(struct rblk_io_queue *queue,
							struct rblk_tag *tag)
{
	struct rblk_wire_command *command = rblk_send_entry(&queue->fabric);

	if (likely(tag->rq))
		rblk_describe_request(queue, tag, command);
	else
		rblk_describe_errand(queue, tag, command);
	if (tag->route == RBLK_REGISTERED) {
		command->flags |= RBLK_COMMAND_REGISTERED;
		command->rkey = cpu_to_le32(tag->mr->wr.key);
		command->address = cpu_to_le64(tag->mr->wr.mr->iova);
	}
	if (queue->encryption)
		*rblk_send_envelope(&queue->fabric) =
			tag->op == RBLK_OP_WRITE ? tag->envelope : (struct rblk_wire_envelope) {};
	return command;
}

/* Under the hctx's lock. Puts ready tags into messages, while there is room and credit. */
void rblk_send_ready(struct rblk_io_queue *queue)
{
	struct rblk_queue *fabric = &queue->fabric;
	const struct rblk_wire_command *command;
	struct rblk_tag *tag, *next;

	list_for_each_entry_safe(tag, next, &queue->ready, entry) {
		u32 payload = tag->route == RBLK_IN_COMMAND ? tag->send_buf->length : 0;

		if (unlikely(!rblk_send_prepare(fabric, payload)))
			return;
		list_del(&tag->entry);
		if (payload) {
			rblk_send_add_buf(fabric, tag->send_buf);
		} else if (tag->route == RBLK_REGISTERED) {
			rblk_mr_expose(fabric, tag->mr);
			queue->tally->stats[RBLK_STAT_REGISTRATIONS]++;
		}
		command = rblk_add_command(queue, tag);
		trace_rblk_command(queue, command);
		queue->tally->stats[RBLK_STAT_COMMANDS]++;
		rblk_tag_start(tag);
	}
}
