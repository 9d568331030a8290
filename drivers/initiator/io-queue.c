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
#include "encryption.h"
#include "hctx.h"
#include "io.h"
#include "path.h"
#include "request.h"
#include "tag.h"
#include "volume.h"

/* So that a reply's data lands in the cache of a CPU that asked for it. */
static bool rblk_io_is_near(const struct rblk_queue *fabric, unsigned int cpu)
{
	const struct rblk_hctx *hctx = container_of(fabric, struct rblk_io_queue, fabric)->hctx;
	const struct rblk_hctxs *hctxs = &hctx->volume->hctxs;

	return hctxs->all + hctxs->of_cpu[cpu] == hctx;
}

static const struct rblk_queue_ops rblk_io_ops = {
	.received	= rblk_io_received,
	.sent		= rblk_io_sent,
	.lock		= rblk_io_lock,
	.unlock		= rblk_io_send_and_unlock,
	.is_near	= rblk_io_is_near,
};

static struct rblk_queue_config rblk_io_queue_config(struct rblk_conn *conn, unsigned int index)
{
	/* Spread over all volumes' queues. */
	static atomic_t next_vector;
	const struct rblk_limits *limits = &conn->limits;
	bool polled = index >= rblk_interrupt_queues(conn->volume, limits->queues);
	struct rblk_queue_config config = {
		.ops		= &rblk_io_ops,
		.poll_context	= polled ? IB_POLL_DIRECT : IB_POLL_SOFTIRQ,
		.vector		= polled ? 0 : atomic_fetch_inc(&next_vector),
		.depth		= limits->depth,
		.send_size	= sizeof(struct rblk_wire_command),
		.shape		= { sizeof(struct rblk_wire_completion), RBLK_MAX_ENTRIES,
				    limits->max_payload },
		.checksum	= rblk_volume_checksums(conn->volume),
		.ack_timeout	= RBLK_IO_ACK_TIMEOUT,
		.counts_credits	= rblk_conn_has(conn, RBLK_FEATURE_CREDITS),
		.max_mr_length	= limits->max_io,
		.stash		= &conn->stash,
	};

	if (conn->volume->encrypts) {
		/* Unbound, so that the cipher can have another CPU than the program that reads. */
		config.poll_context = IB_POLL_UNBOUND_WORKQUEUE;
		config.shape.envelope_size = sizeof(struct rblk_wire_envelope);
		config.max_rw_length = limits->max_io;
		config.whole_rws = true;
	}
	return config;
}

struct rblk_io_queue *rblk_io_queue_alloc(struct rblk_conn *conn, unsigned int index)
{
	const struct rblk_queue_config config = rblk_io_queue_config(conn, index);
	const struct rblk_keying keying = {
		.key		= conn->control.key,
		.greeting	= &conn->control.greeting,
		.end		= RBLK_INITIATOR,
		.kind		= RBLK_QUEUE_IO,
		.index		= index,
	};
	struct rblk_io_queue *queue;

	queue = kvzalloc_node(struct_size(queue, tags, config.depth),
			      GFP_KERNEL, rblk_qp_group_node(&conn->group));
	if (!queue)
		return NULL;
	if (conn->volume->encrypts) {
		queue->encryption = rblk_encryption_create(&keying);
		if (!queue->encryption) {
			kvfree(queue);
			return NULL;
		}
	}
	INIT_LIST_HEAD(&queue->ready);
	INIT_LIST_HEAD(&queue->to_invalidate);
	INIT_LIST_HEAD(&queue->finished);
	INIT_LIST_HEAD(&queue->unkept);
	INIT_LIST_HEAD(&queue->sharers);
	queue->hctx = &conn->volume->hctxs.all[index];
	queue->tally = &queue->hctx->tallies[conn->path->slot];
	queue->has_cache = rblk_disk_flag(&conn->attached.disk, RBLK_DISK_WRITE_CACHE);
	queue->marks_unstable = config.checksum && rblk_conn_has(conn, RBLK_FEATURE_UNSTABLE);
	queue->gathers = rblk_conn_has(conn, RBLK_FEATURE_GATHER);
	rblk_queue_init(&queue->fabric, &conn->group, &config);
	if (rblk_conn_protection(conn) >= RBLK_PROTECTION_SIGNED)
		rblk_signer_start(&queue->fabric.signer, &keying);
	return queue;
}

/* Adds what was outstanding to @requests, once all of the connection's queues have stopped. */
void rblk_io_queue_take_back(struct rblk_io_queue *queue, struct list_head *requests)
{
	unsigned int i;

	rblk_queue_unmap_mrs(&queue->fabric);
	for (i = 0; i < queue->fabric.config.depth; i++) {
		struct rblk_tag *tag = &queue->tags[i];

		rblk_tag_drop_copy(tag, queue->hctx->volume->copy);
		if (rblk_tag_busy(tag) && tag->rq) {
			struct rblk_request *request = blk_mq_rq_to_pdu(tag->rq);

			request->fence = NULL;
			list_add_tail(&request->entry, requests);
		}
	}
	/* Requests that found no room are in blk-mq still, and must go elsewhere. */
	if (queue->starved)
		blk_mq_run_hw_queue(queue->starved, true);
}

/* Once it is closed. @stash gets its buffers, unless it is NULL. */
void rblk_io_queue_free(struct rblk_io_queue *queue, struct rblk_stash *stash)
{
	queue->fabric.config.stash = stash;
	rblk_queue_free(&queue->fabric);
	rblk_encryption_destroy(queue->encryption);
	kvfree(queue);
}
