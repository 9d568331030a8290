// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's queues, from connection to teardown. There is one way down:
 * whoever wants the connection ended, or finds it broken, fails its QP group.
 */
#include "initiator.h"

static void rblk_conn_failed(struct rblk_qp_group *group)
{
	rblk_path_kick(container_of(group, struct rblk_conn, group)->path);
}

/* In case it is the volume's reserve. */
static void rblk_conn_losing_adapter(struct rblk_qp_group *group)
{
	struct rblk_conn *conn = container_of(group, struct rblk_conn, group);

	queue_work(rblk_path_wq, &conn->volume->reserve_work);
}

struct rblk_conn *rblk_conn_alloc(struct rblk_path *path)
{
	struct rblk_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return NULL;
	conn->fence = kzalloc(sizeof(*conn->fence), GFP_KERNEL);
	if (!conn->fence) {
		kfree(conn);
		return NULL;
	}
	conn->path = path;
	conn->volume = path->volume;
	rblk_qp_group_init(&conn->group, rblk_conn_failed);
	conn->group.on_removal = rblk_conn_losing_adapter;
	conn->group.tos = path->volume->spec.tos;
	rblk_control_setup(&conn->control, &conn->group, &path->ends, path->volume->key);
	conn->control.fabric.config.stash = &path->stash;
	rblk_heartbeat_init(conn);
	return conn;
}

static struct rblk_io_queue *rblk_io_queue_alloc(struct rblk_conn *conn,
						 unsigned int index)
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
		.nr_mrs	= limits->depth,
		.stash		= &conn->stash,
	};
	struct rblk_io_queue *queue;

	queue = kvzalloc_node(struct_size(queue, tags, limits->depth),
			      GFP_KERNEL, rblk_qp_group_node(&conn->group));
	if (!queue)
		return NULL;
	INIT_LIST_HEAD(&queue->finished);
	queue->hctx = &conn->volume->hctxs[index];
	queue->stats = queue->hctx->stats[conn->path->slot];
	queue->has_cache = rblk_disk_flag(&conn->attached.disk, RBLK_DISK_WRITE_CACHE);
	queue->marks_unstable = config.checksum && rblk_conn_has(conn, RBLK_FEATURE_UNSTABLE);
	rblk_queue_init(&queue->fabric, &conn->group, &config);
	return queue;
}

static int rblk_io_queue_connect(struct rblk_conn *conn, unsigned int index,
				 unsigned long deadline)
{
	struct sockaddr_storage source =
		conn->control.fabric.cm_id->route.addr.src_addr;
	struct rblk_io_queue *queue = rblk_io_queue_alloc(conn, index);
	struct rblk_wire_connect request = {
		.kind	= cpu_to_le16(RBLK_QUEUE_IO),
		.index	= cpu_to_le16(index),
		.epoch	= conn->attached.epoch,
	};
	unsigned int i;

	if (!queue)
		return rblk_qp_group_fail(&conn->group, -ENOMEM, "out of memory");
	conn->queues[conn->nr_queues++] = queue;

	for (i = 0; i < conn->limits.depth; i++) {
		struct rblk_mr *mr = &queue->tags[i].mr;
		int err;

		mr->ctx.release = rblk_io_rkey_work_done;
		err = rblk_mr_create(&queue->fabric, mr, conn->limits.max_io);
		if (err)
			return rblk_qp_group_fail(&conn->group, err,
						  "%s has too few memory regions; lower queues= or depth=",
						  dev_name(&conn->group.device->dev));
	}

	/* From the control queue's address, so as to stay on its adapter. */
	rblk_address_set_port(&source, 0);
	rblk_queue_proof(conn->volume->key, &conn->control.greeting, request.index,
			 conn->attached.proof, request.proof);
	return rblk_queue_connect(&queue->fabric, &source, &conn->path->ends.target,
				  &request, deadline);
}

int rblk_conn_connect_io(struct rblk_conn *conn, unsigned long deadline)
{
	unsigned long before = current->flags & PF_MEMALLOC;
	unsigned int i;
	int err = 0;

	rblk_reserve_take(conn);
	for (i = 0; i < conn->limits.queues && !err; i++) {
		/* A whole queue is too much to take from the kernel's reserve. */
		if (!rblk_reserve_make_way(conn))
			current_restore_flags(0, PF_MEMALLOC);
		err = rblk_io_queue_connect(conn, i, deadline);
		/* When all hosts return at once, to start again would only add work. */
		if (rblk_volume_admitted(conn->volume))
			deadline = rblk_volume_deadline(conn->volume);
	}
	current_restore_flags(before, PF_MEMALLOC);
	return err;
}

/* Gives the export back, for all paths, and fails the connection. */
void rblk_conn_take_leave(struct rblk_conn *conn)
{
	struct rblk_wire_control detach = { .op = cpu_to_le16(RBLK_CONTROL_DETACH) };

	/* The target answers by disconnecting. */
	rblk_control_call(&conn->control, &detach, 0, jiffies + RBLK_DETACH_PATIENCE);
	rblk_qp_group_fail(&conn->group, -ESHUTDOWN, "detached");
}

/* Lists a failed connection's requests, once the target cannot reach their pages. */
void rblk_conn_drain(struct rblk_conn *conn, struct list_head *requests)
{
	unsigned int i;

	rblk_hctxs_leave(conn);
	cancel_delayed_work_sync(&conn->heartbeat.work);
	rblk_queue_stop(&conn->control.fabric);
	for (i = 0; i < conn->nr_queues; i++)
		rblk_queue_stop(&conn->queues[i]->fabric);
	for (i = 0; i < conn->nr_queues; i++)
		rblk_io_take_back(conn->queues[i], requests);
}

/* After rblk_conn_drain(). From here on it needs nothing of its path. */
void rblk_conn_end_control(struct rblk_conn *conn)
{
	/* It may be bound to another adapter, whose removal we would not hear of. */
	if (conn->nr_queues && !conn->queues[conn->nr_queues - 1]->fabric.qp)
		rblk_queue_close(&conn->queues[conn->nr_queues - 1]->fabric);
	rblk_queue_close(&conn->control.fabric);
	rblk_queue_free(&conn->control.fabric);
}

/* For a drained connection that is to be kept: in place of those that had to be destroyed. */
void rblk_conn_renew_mrs(struct rblk_conn *conn)
{
	unsigned int i, tag;

	for (i = 0; i < conn->nr_queues && !conn->closed; i++) {
		struct rblk_io_queue *queue = conn->queues[i];

		for (tag = 0; tag < conn->limits.depth; tag++)
			if (!queue->tags[tag].mr.wr.mr &&
			    rblk_mr_create(&queue->fabric, &queue->tags[tag].mr,
					   conn->limits.max_io))
				return;
	}
}

static void rblk_io_queue_close(struct rblk_io_queue *queue)
{
	unsigned int i;

	for (i = 0; i < queue->fabric.config.depth; i++)
		rblk_mr_destroy(&queue->fabric, &queue->tags[i].mr);
	rblk_queue_close(&queue->fabric);
}

/* Ends one of a drained connection's I/O queues, if it has any. @stash, if any, gets its buffers. */
void rblk_conn_drop_queue(struct rblk_conn *conn, struct rblk_stash *stash)
{
	struct rblk_io_queue *queue;

	if (!conn->nr_queues)
		return;
	queue = conn->queues[--conn->nr_queues];
	if (!conn->closed)
		rblk_io_queue_close(queue);
	queue->fabric.config.stash = stash;
	rblk_queue_free(&queue->fabric);
	kvfree(queue);
}

/* Lets go of the adapter, once it is drained and its control queue has gone. */
void rblk_conn_close(struct rblk_conn *conn)
{
	unsigned int i;

	if (conn->closed)
		return;
	conn->closed = true;
	for (i = 0; i < conn->nr_queues; i++)
		rblk_io_queue_close(conn->queues[i]);
	rblk_qp_group_release(&conn->group);
}

/* With its reserve. It may be NULL, or never have connected. */
void rblk_conn_free(struct rblk_conn *conn)
{
	while (conn) {
		struct rblk_conn *next = conn->reserve;

		rblk_conn_close(conn);
		while (conn->nr_queues)
			rblk_conn_drop_queue(conn, NULL);
		rblk_stash_empty(&conn->stash);
		kfree(conn->fence);
		kfree_sensitive(conn);
		conn = next;
	}
}
