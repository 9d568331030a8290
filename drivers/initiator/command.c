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

#include "cache.h"
#include "copy.h"
#include "hctx.h"
#include "io.h"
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

/* Under the hctx's lock. Returns false if there is none until the queue's next event. */
bool rblk_take_room(struct rblk_io_queue *queue, struct rblk_tag *tag, struct request *rq)
{
	tag->route = rblk_choose_route(queue, rq);
	tag->checksum = 0;
	if (tag->route == RBLK_IN_COMMAND) {
		tag->send_buf = rblk_send_buf_get(&queue->fabric, blk_rq_bytes(rq));
		return tag->send_buf;
	}
	if (tag->route == RBLK_REGISTERED) {
		tag->mr = rblk_mr_get(&queue->fabric);
		return tag->mr;
	}
	return true;
}

/* Copied, so that the SEND needs no signal and a resend no request. */
static void rblk_fill_send_buf(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	struct rblk_send_buf *send_buf = tag->send_buf;

	rblk_copy_payload(tag->rq, send_buf->data);
	if (queue->fabric.config.checksum)
		tag->checksum = rblk_checksum(send_buf->data, send_buf->length);
}

static enum rblk_status rblk_fill_mr(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(tag->rq);
	struct rblk_volume *volume = queue->hctx->volume;
	struct scatterlist *sg = tag->mr->table;
	struct request *rq = tag->rq;
	int nents, err;

	if (unlikely(request->damaged && volume->copy)) {
		sg = rblk_copy_sg(volume->copy);
		nents = rblk_copy_take(volume->copy, rq);
		if (!nents)
			return RBLK_STATUS_AGAIN;
		tag->copied = true;
	} else {
		nents = rblk_rq_map_sg(rq, sg);
	}

	if (queue->fabric.config.checksum && req_op(rq) == REQ_OP_WRITE)
		tag->checksum = rblk_checksum_sg(sg, nents);
	tag->mr->user = tag;
	tag->mr->ctx.release = rblk_io_rkey_work_done;
	err = rblk_mr_map(&queue->fabric, tag->mr, sg, nents, rq_dma_dir(rq));
	if (likely(!err))
		return RBLK_STATUS_OK;
	rblk_tag_drop_copy(tag, volume->copy);
	return err == -ENOMEM ? RBLK_STATUS_AGAIN : RBLK_STATUS_IO_ERROR;
}

/* Without the lock. Only a registered request can fail, and it then has only its MR. */
enum rblk_status rblk_fill(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	if (tag->route == RBLK_REGISTERED)
		return rblk_fill_mr(queue, tag);
	if (tag->route == RBLK_IN_COMMAND)
		rblk_fill_send_buf(queue, tag);
	return RBLK_STATUS_OK;
}

/* A volume that was attached with no cache gets no flush, should one appear. */
static bool rblk_may_cache(const struct rblk_io_queue *queue, const struct request *rq)
{
	const struct rblk_volume *volume = queue->hctx->volume;

	return queue->has_cache && op_is_write(req_op(rq)) && !(rq->cmd_flags & REQ_FUA) &&
	       rblk_disk_flag(&volume->geometry, RBLK_DISK_WRITE_CACHE) &&
	       READ_ONCE(volume->spec.policy.cache_loss) == RBLK_CACHE_LOSS_FAIL;
}

static const struct rblk_wire_command *
rblk_add_command(struct rblk_io_queue *queue, const struct rblk_tag *tag, struct request *rq)
{
	struct rblk_wire_command *command = rblk_send_entry(&queue->fabric);
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	enum rblk_op op = rblk_wire_op(rq);

	*command = (struct rblk_wire_command) {
		.op		= op,
		.tag		= cpu_to_le16(rq->tag),
		.priority	= cpu_to_le16(req_get_ioprio(rq)),
	};
	if (op == RBLK_OP_FLUSH) {
		request->covers = rblk_cache_writes(queue->hctx->volume);
		return command;
	}

	command->sector = cpu_to_le64(blk_rq_pos(rq));
	command->length = cpu_to_le32(blk_rq_bytes(rq));
	command->checksum = tag->checksum;
	if ((op == RBLK_OP_WRITE && (rq->cmd_flags & REQ_FUA)) ||
	    (op != RBLK_OP_READ && queue->has_cache && !tag->cached))
		command->flags |= RBLK_COMMAND_FUA;
	if (op == RBLK_OP_WRITE_ZEROES && (rq->cmd_flags & REQ_NOUNMAP))
		command->flags |= RBLK_COMMAND_NO_UNMAP;
	if (tag->route == RBLK_REGISTERED) {
		command->flags |= RBLK_COMMAND_REGISTERED;
		if (queue->marks_unstable && op == RBLK_OP_WRITE && !tag->copied)
			command->flags |= RBLK_COMMAND_UNSTABLE;
		command->rkey = cpu_to_le32(tag->mr->wr.key);
		command->address = cpu_to_le64(tag->mr->wr.mr->iova);
	}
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
		tag->cached = rblk_may_cache(queue, tag->rq);
		command = rblk_add_command(queue, tag, tag->rq);
		trace_rblk_command(queue, command);
		queue->tally->stats[RBLK_STAT_COMMANDS]++;
		rblk_tag_start(tag);
	}
}
