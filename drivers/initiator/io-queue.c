// SPDX-License-Identifier: GPL-2.0
/* Making an I/O queue with its tags, and taking it apart. */
#include <linux/atomic.h>
#include <linux/blk-mq.h>
#include <linux/list.h>
#include <linux/slab.h>

#include <common/attached.h>
#include <common/convert.h>
#include <common/spec.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "hctx.h"
#include "io.h"
#include "path.h"
#include "request.h"
#include "tag.h"
#include "volume.h"

struct rblk_io_queue *rblk_io_queue_alloc(struct rblk_conn *conn, unsigned int index)
{
	/* Spread over all volumes' queues. */
	static atomic_t next_vector;
	const struct rblk_limits *limits = &conn->limits;
	bool polled = index >= rblk_interrupt_queues(conn->volume, limits->queues);
	const struct rblk_queue_config config = {
		.ops		= &rblk_io_ops,
		.poll_context	= polled ? IB_POLL_DIRECT : IB_POLL_SOFTIRQ,
		.vector		= polled ? 0 : atomic_fetch_inc(&next_vector),
		.depth		= limits->depth,
		.send_size	= sizeof(struct rblk_wire_command),
		.shape		= { sizeof(struct rblk_wire_completion), RBLK_MAX_ENTRIES,
				    limits->max_payload },
		.checksum	= conn->volume->spec.checksum,
		.ack_timeout	= RBLK_IO_ACK_TIMEOUT,
		.send_buf_room	= limits->depth * RBLK_SEND_BUF_ROOM_PER_TAG,
		.nr_mrs		= limits->depth,
		.stash		= &conn->stash,
	};
	struct rblk_io_queue *queue;

	queue = kvzalloc_node(struct_size(queue, tags, limits->depth),
			      GFP_KERNEL, rblk_qp_group_node(&conn->group));
	if (!queue)
		return NULL;
	INIT_LIST_HEAD(&queue->finished);
	queue->hctx = &conn->volume->hctxs.all[index];
	queue->tally = &queue->hctx->tallies[conn->path->slot];
	queue->has_cache = rblk_disk_flag(&conn->attached.disk, RBLK_DISK_WRITE_CACHE);
	queue->marks_unstable = config.checksum && rblk_conn_has(conn, RBLK_FEATURE_UNSTABLE);
	rblk_queue_init(&queue->fabric, &conn->group, &config);
	return queue;
}

/* For each tag that has none. */
int rblk_io_queue_create_mrs(struct rblk_io_queue *queue, u32 max_io)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < queue->fabric.config.depth && !err; i++) {
		struct rblk_mr *mr = &queue->tags[i].mr;

		mr->ctx.release = rblk_io_rkey_work_done;
		if (!mr->wr.mr)
			err = rblk_mr_create(&queue->fabric, mr, max_io);
	}
	return err;
}

/* Adds what was outstanding to @requests, once the queue has stopped. */
void rblk_io_queue_take_back(struct rblk_io_queue *queue, struct list_head *requests)
{
	unsigned int i;

	for (i = 0; i < queue->fabric.config.depth; i++) {
		struct rblk_tag *tag = &queue->tags[i];

		/* Only an MR that is mapped can have a valid rkey. */
		if (tag->mr.sg)
			rblk_mr_destroy(&queue->fabric, &tag->mr);
		rblk_tag_drop_copy(tag, queue->hctx->volume->copy);
		if (rblk_tag_busy(tag)) {
			struct rblk_request *request = blk_mq_rq_to_pdu(tag->rq);

			request->fence = NULL;
			list_add_tail(&request->entry, requests);
		}
	}
	/* Requests that found no room are in blk-mq still, and must go elsewhere. */
	if (queue->starved)
		blk_mq_run_hw_queue(queue->starved, true);
}

/* Lets go of the adapter. */
void rblk_io_queue_close(struct rblk_io_queue *queue)
{
	unsigned int i;

	for (i = 0; i < queue->fabric.config.depth; i++)
		rblk_mr_destroy(&queue->fabric, &queue->tags[i].mr);
	rblk_queue_close(&queue->fabric);
}

/* Once it is closed. @stash gets its buffers, unless it is NULL. */
void rblk_io_queue_free(struct rblk_io_queue *queue, struct rblk_stash *stash)
{
	queue->fabric.config.stash = stash;
	rblk_queue_free(&queue->fabric);
	kvfree(queue);
}
