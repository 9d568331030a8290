// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's queues, from connection to teardown. There is one way down:
 * whoever wants the connection ended, or finds it broken, fails its QP group.
 */
#include <linux/device.h>
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/socket.h>

#include <common/convert.h>
#include <common/spec.h>
#include <common/text.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "control.h"
#include "fence.h"
#include "hctx.h"
#include "heartbeat.h"
#include "io.h"
#include "path.h"
#include "reserve.h"
#include "volume.h"

static void rblk_conn_failed(struct rblk_qp_group *group)
{
	rblk_path_kick(container_of(group, struct rblk_conn, group)->path);
}

/* In case it is the volume's reserve. */
static void rblk_conn_losing_adapter(struct rblk_qp_group *group)
{
	struct rblk_conn *conn = container_of(group, struct rblk_conn, group);

	rblk_reserve_kick(conn->volume);
}

struct rblk_conn *rblk_conn_alloc(struct rblk_path *path)
{
	struct rblk_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return NULL;
	conn->fence = rblk_fence_alloc();
	if (!conn->fence) {
		kfree(conn);
		return NULL;
	}
	conn->path = path;
	conn->volume = path->volume;
	rblk_qp_group_init(&conn->group, rblk_conn_failed);
	conn->group.on_removal = rblk_conn_losing_adapter;
	conn->group.tos = path->volume->spec.tos;
	rblk_control_setup(&conn->control, &conn->group, &path->ends, NULL);
	conn->control.fabric.config.stash = &path->stash;
	rblk_heartbeat_init(conn);
	return conn;
}

/* As it becomes its path's, so that no change of key can miss it. */
void rblk_conn_take_keys(struct rblk_conn *conn)
{
	lockdep_assert_held(&conn->volume->lock);

	conn->keys = rblk_keys_get(&conn->volume->keys);
	conn->control.key = conn->keys.present;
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
	int err;

	if (!queue)
		return rblk_qp_group_fail(&conn->group, -ENOMEM, "out of memory");
	conn->queues[conn->nr_queues++] = queue;

	/* From the control queue's address, so as to stay on its adapter. */
	rblk_address_set_port(&source, 0);
	rblk_queue_proof(conn->keys.present, &conn->control.greeting, request.index,
			 conn->attached.proof, request.proof);
	err = rblk_queue_connect(&queue->fabric, &source, &conn->path->ends.target, &request,
				 deadline, deadline);
	queue->fabric.config.stash = NULL;
	return err;
}

int rblk_conn_connect_io(struct rblk_conn *conn, unsigned long deadline)
{
	unsigned long before = current->flags & PF_MEMALLOC;
	unsigned int i;
	int err = 0;

	if (!rblk_volume_admitted(conn->volume))
		rblk_hctxs_place(conn->volume, conn->limits.queues);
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
	/* What is left was only borrowed. */
	if (!err)
		rblk_stash_empty(&conn->stash);
	return err;
}

/* For a REVOKED answer, to an ATTACH or to a heartbeat. */
int rblk_conn_fail_revoked(struct rblk_conn *conn, const struct rblk_wire_held *held)
{
	char holder[RBLK_NAME_SIZE];

	if (le32_to_cpu(held->cause) == RBLK_CAUSE_DISK_WRITTEN)
		return rblk_qp_group_fail(&conn->group, -EKEYREVOKED,
					  "the disk was written or replaced while its export was stopped; unmount and detach the volume");
	if (le32_to_cpu(held->cause) == RBLK_CAUSE_BANNED)
		return rblk_qp_group_fail(&conn->group, -EKEYREVOKED,
					  "%pISpc has fenced this host; unmount and detach the volume",
					  &conn->path->ends.target);
	rblk_name_from_wire(holder, held->host_name);
	if (*holder)
		return rblk_qp_group_fail(&conn->group, -EKEYREVOKED,
					  "the export now belongs to %s; unmount and detach the volume",
					  holder);
	if (!conn->path->connects)
		return rblk_qp_group_fail(&conn->group, -EKEYREVOKED,
					  "%pISpc has evicted this attachment, or has no record of it; if the export has moved there, give it the state file",
					  &conn->path->ends.target);
	if (READ_ONCE(conn->volume->replay.saw_shared) && !rblk_volume_read_only(conn->volume))
		return rblk_qp_group_fail(&conn->group, -EKEYREVOKED,
					  "%pISpc has evicted this attachment, as it does if the other writers go on while one is away; unmount and detach the volume",
					  &conn->path->ends.target);
	return rblk_qp_group_fail(&conn->group, -EKEYREVOKED,
				  "%pISpc has evicted this attachment, or has no record of it; unmount and detach the volume",
				  &conn->path->ends.target);
}

int rblk_conn_fail_shrunk(struct rblk_conn *conn, u64 sectors, u64 before)
{
	return rblk_qp_group_fail(&conn->group, -ERANGE,
				  "the disk has shrunk from %llu to %llu bytes; grow it back, or detach the volume",
				  before << SECTOR_SHIFT, sectors << SECTOR_SHIFT);
}

/* Gives the export back, for all paths, and fails the connection. */
void rblk_conn_take_leave(struct rblk_conn *conn)
{
	rblk_control_detach(&conn->control, jiffies + RBLK_DETACH_PATIENCE);
	rblk_qp_group_fail(&conn->group, -ESHUTDOWN, "detached");
}

/* Lists a failed connection's requests, once the target cannot reach their pages. */
void rblk_conn_drain(struct rblk_conn *conn, struct list_head *requests)
{
	unsigned int i;

	rblk_hctxs_leave(conn);
	rblk_heartbeat_stop(conn);
	for (i = 0; i < conn->nr_queues; i++)
		rblk_queue_begin_stop(&conn->queues[i]->fabric);
	rblk_queue_stop(&conn->control.fabric);
	for (i = 0; i < conn->nr_queues; i++)
		rblk_queue_stop(&conn->queues[i]->fabric);
	for (i = 0; i < conn->nr_queues; i++)
		rblk_io_queue_take_back(conn->queues[i], requests);
}

/* After rblk_conn_drain(). From here on it needs nothing of its path. */
void rblk_conn_end_control(struct rblk_conn *conn)
{
	unsigned int i;

	/* It may be bound to another adapter, whose removal we would not hear of. */
	if (conn->nr_queues && !conn->queues[conn->nr_queues - 1]->fabric.qp)
		rblk_queue_close(&conn->queues[conn->nr_queues - 1]->fabric);
	rblk_queue_close(&conn->control.fabric);
	rblk_queue_free(&conn->control.fabric);
	for (i = 0; i < conn->nr_queues; i++)
		rblk_queue_forget_peer(&conn->queues[i]->fabric);
}

/* For a drained connection that is to be kept. The drain may have destroyed some. */
void rblk_conn_renew_mrs(struct rblk_conn *conn)
{
	unsigned int i;

	for (i = 0; i < conn->nr_queues && !conn->closed; i++)
		if (conn->queues[i]->fabric.qp && rblk_queue_restock(&conn->queues[i]->fabric))
			return;
}

/* Ends one of a drained connection's I/O queues, if any is left. @stash may be NULL. */
void rblk_conn_drop_queue(struct rblk_conn *conn, struct rblk_stash *stash)
{
	struct rblk_io_queue *queue;

	if (!conn->nr_queues)
		return;
	queue = conn->queues[--conn->nr_queues];
	if (!conn->closed)
		rblk_queue_close(&queue->fabric);
	rblk_io_queue_free(queue, stash);
}

/* Lets go of the adapter, once it is drained and its control queue has gone. */
void rblk_conn_close(struct rblk_conn *conn)
{
	unsigned int i;

	if (conn->closed)
		return;
	conn->closed = true;
	for (i = 0; i < conn->nr_queues; i++)
		rblk_queue_close(&conn->queues[i]->fabric);
	rblk_qp_group_release(&conn->group);
}

/* Frees its reserve too. It may be NULL, or never have connected. */
void rblk_conn_free(struct rblk_conn *conn)
{
	while (conn) {
		struct rblk_conn *next = conn->reserve;

		rblk_conn_close(conn);
		while (conn->nr_queues)
			rblk_conn_drop_queue(conn, NULL);
		rblk_stash_empty(&conn->stash);
		rblk_fence_free(conn->fence);
		rblk_keys_put(&conn->keys);
		kfree_sensitive(conn);
		conn = next;
	}
}
