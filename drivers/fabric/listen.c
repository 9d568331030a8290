// SPDX-License-Identifier: GPL-2.0
/*
 * The accepting end. A listener takes a port on every address of one family,
 * so it follows adapters and addresses as they come and go.
 */
#include <net/net_namespace.h>
#include <rdma/ib_cm.h>

#include "qp.h"
#include "queue.h"

static void rblk_reject(struct rdma_cm_id *cm_id,
			enum rblk_reject_reason reason)
{
	struct rblk_wire_reject reject = {
		.magic		= cpu_to_le32(RBLK_MAGIC),
		.version_min	= cpu_to_le16(RBLK_VERSION_MIN),
		.version_max	= cpu_to_le16(RBLK_VERSION_MAX),
		.reason		= cpu_to_le16(reason),
	};

	rdma_reject(cm_id, &reject, sizeof(reject), IB_CM_REJ_CONSUMER_DEFINED);
}

static enum rblk_reject_reason
rblk_request_parse(struct rblk_connect_request *request,
		   const struct rdma_conn_param *param)
{
	enum rblk_reject_reason reason;

	reason = rblk_parse_connect(param->private_data, param->private_data_len,
				    &request->wire, &request->version);
	if (reason)
		return reason;

	request->read_depth =
		min_t(int, param->initiator_depth,
		      request->cm_id->device->attrs.max_qp_init_rd_atom);
	/* An RDMA READ would wait for ever. */
	if (le16_to_cpu(request->wire.kind) == RBLK_QUEUE_IO && !request->read_depth)
		return RBLK_REJECT_MALFORMED;
	return 0;
}

static int rblk_listener_event(struct rdma_cm_id *cm_id,
			       struct rdma_cm_event *event)
{
	struct rblk_connect_request request = { .cm_id = cm_id };
	struct rblk_listener *listener = cm_id->context;
	enum rblk_reject_reason reason;

	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;

	reason = rblk_request_parse(&request, &event->param.conn) ?:
		 listener->on_request(&request);
	if (!reason)
		return 0;

	/* The id is a new one, and an error has the core destroy it. */
	rblk_reject(cm_id, reason);
	return -ECONNREFUSED;
}

/* Before an accept, no event is good news. */
static int rblk_request_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	struct rblk_qp_group *group = cm_id->context;

	if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL)
		rblk_qp_group_fail(group, -ENODEV, "the RDMA device was removed");
	else
		rblk_qp_group_fail(group, -ECONNRESET, "a request to connect was withdrawn: %s",
				   rdma_event_msg(event->event));
	return 0;
}

/**
 * rblk_request_keep() - put off the answer to a request, so that others can be heard
 * @request: may be copied; one copy must go to rblk_queue_accept() or
 *	rblk_request_reject()
 * @group: fails if the peer gives up or the adapter leaves, whose removal then waits for
 *	the answer
 *
 * Context: Only from on_request(), which must then return 0.
 */
void rblk_request_keep(const struct rblk_connect_request *request, struct rblk_qp_group *group)
{
	request->cm_id->context = group;
	request->cm_id->event_handler = rblk_request_event;
}
EXPORT_SYMBOL_GPL(rblk_request_keep);

/**
 * rblk_request_reject() - refuse a request that was kept
 * @request: its id is destroyed
 * @reason: for the peer
 *
 * Context: Process context. Waits for on_request(), so no lock that it takes may be
 *	held.
 */
void rblk_request_reject(const struct rblk_connect_request *request,
			 enum rblk_reject_reason reason)
{
	rblk_reject(request->cm_id, reason);
	rdma_destroy_id(request->cm_id);
}
EXPORT_SYMBOL_GPL(rblk_request_reject);

/**
 * rblk_queue_accept() - build a queue and accept a peer's request with it
 * @queue: as rblk_queue_init() left it
 * @request: kept for the queue's QP group; its id now belongs to the queue, whatever
 *	happens
 *
 * An error fails the QP group. A message can arrive before this returns.
 *
 * Context: Process context, for one queue of a group at a time. Allocates with
 *	GFP_KERNEL. Waits for on_request(), so no lock that it takes may be held.
 */
void rblk_queue_accept(struct rblk_queue *queue,
		       const struct rblk_connect_request *request)
{
	struct rblk_wire_accept accept = {
		.magic		= cpu_to_le32(RBLK_MAGIC),
		.version	= cpu_to_le16(request->version),
	};
	/* No responder resources: the peer reads nothing of ours. */
	struct rdma_conn_param param = {
		.private_data		= &accept,
		.private_data_len	= sizeof(accept),
		.initiator_depth	= request->read_depth,
		.flow_control		= 1,
	};
	int err;

	queue->cm_id = request->cm_id;
	if (rblk_queue_create(queue)) {
		rblk_reject(queue->cm_id, RBLK_REJECT_NO_RESOURCES);
		return;
	}
	if (rblk_qp_group_error(queue->group)) {
		rblk_reject(queue->cm_id, RBLK_REJECT_NO_EPOCH);
		return;
	}

	param.qp_num = queue->qp->qp_num;
	err = rblk_qp_is_ours(queue) ? rblk_qp_start(queue, &param) : 0;
	if (err) {
		rblk_qp_group_fail(queue->group, err, "cannot start a queue: %pe", ERR_PTR(err));
		rblk_reject(queue->cm_id, RBLK_REJECT_NO_RESOURCES);
		return;
	}

	/* Not during the build: an event would wait for it, in a worker that all ids share. */
	rdma_lock_handler(queue->cm_id);
	queue->cm_id->context = queue;
	queue->cm_id->event_handler = rblk_queue_cm_event;
	err = rdma_accept(queue->cm_id, &param);
	rdma_unlock_handler(queue->cm_id);
	if (err)
		rblk_qp_group_fail(queue->group, err, "cannot accept: %pe", ERR_PTR(err));
	else
		queue->group->nr_accepted++;
}
EXPORT_SYMBOL_GPL(rblk_queue_accept);

/**
 * rblk_listen() - take requests on every address of a family, in the initial namespace
 * @listener: its on_request() is set, and can be called before this returns
 * @family: AF_INET or AF_INET6; neither covers the other
 * @port: in the CPU's byte order
 *
 * Context: Process context.
 * Return: 0, -EADDRINUSE if the port is taken, or another error of rdma_cm's.
 */
int rblk_listen(struct rblk_listener *listener, sa_family_t family, u16 port)
{
	struct sockaddr_storage any = { .ss_family = family };
	struct rdma_cm_id *cm_id;
	int err;

	cm_id = rdma_create_id(&init_net, rblk_listener_event, listener,
			       RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(cm_id))
		return PTR_ERR(cm_id);

	rblk_address_set_port(&any, port);
	err = rdma_set_afonly(cm_id, 1) ?:
	      rdma_bind_addr(cm_id, (struct sockaddr *)&any) ?:
	      rdma_listen(cm_id, SOMAXCONN);
	if (err) {
		rdma_destroy_id(cm_id);
		/* That is how rdma_cm reports a clash with a wildcard. */
		return err == -EADDRNOTAVAIL ? -EADDRINUSE : err;
	}
	listener->cm_id = cm_id;
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_listen);

/**
 * rblk_unlisten() - stop taking requests; accepted queues live on
 * @listener: listening; it may be freed afterwards
 *
 * Context: Process context. Waits for on_request(), so no lock that it takes may be
 *	held.
 */
void rblk_unlisten(struct rblk_listener *listener)
{
	rdma_destroy_id(listener->cm_id);
}
EXPORT_SYMBOL_GPL(rblk_unlisten);
