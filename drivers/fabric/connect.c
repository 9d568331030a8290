// SPDX-License-Identifier: GPL-2.0
/* The connecting end. Each step that can fail has words of its own. */
#include <net/net_namespace.h>
#include <rdma/ib_cm.h>

#include "adapter.h"
#include "qp.h"
#include "queue.h"

#define RBLK_RETRY_COUNT	7

static const struct sockaddr_storage *rblk_peer(const struct rblk_queue *queue)
{
	return &queue->cm_id->route.addr.dst_addr;
}

static int rblk_address_failed(struct rblk_queue *queue,
			       const struct sockaddr_storage *target, int err)
{
	switch (err) {
	case -ENODEV:
	case -EADDRNOTAVAIL:
		return rblk_qp_group_fail(queue->group, -ENODEV,
					  "no RDMA device on this host leads to %pISc",
					  target);
	case -ENETUNREACH:
		return rblk_qp_group_fail(queue->group, err,
					  "this host has no route to %pISc",
					  target);
	case -ETIME:
	case -ETIMEDOUT:
	case -ENODATA:
	case -EHOSTUNREACH:
		return rblk_qp_group_fail(queue->group, -EHOSTUNREACH,
					  "nothing answers at %pISc; check the address and the cable",
					  target);
	default:
		return rblk_qp_group_fail(queue->group, err,
					  "cannot resolve %pISc: %pe", target,
					  ERR_PTR(err));
	}
}

/* What the address was resolved to. A peer must speak the same. */
static const char *rblk_transport(const struct rdma_cm_id *cm_id)
{
	const struct ib_gid_attr *gid = cm_id->route.addr.dev_addr.sgid_attr;

	if (rdma_protocol_iwarp(cm_id->device, cm_id->port_num))
		return "iWARP";
	if (!rdma_protocol_roce(cm_id->device, cm_id->port_num))
		return "InfiniBand";
	return gid && gid->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP ? "RoCE v2" : "RoCE v1";
}

static int rblk_route_failed(struct rblk_queue *queue, int err)
{
	return rblk_qp_group_fail_as(queue->group, RBLK_REASON_NO_FABRIC_PATH, -ENETUNREACH,
				     "the fabric has no path from %s (%s) to %pISc: %pe",
				     dev_name(&queue->cm_id->device->dev),
				     rblk_transport(queue->cm_id), rblk_peer(queue), ERR_PTR(err));
}

static int rblk_connect_unanswered(struct rblk_queue *queue)
{
	return rblk_qp_group_fail_as(queue->group, RBLK_REASON_RDMA_UNANSWERED, -ETIMEDOUT,
				     "%pISc does not answer RDMA connection requests from %s (%s); check its RDMA device, and that the network passes RDMA",
				     rblk_peer(queue), dev_name(&queue->cm_id->device->dev),
				     rblk_transport(queue->cm_id));
}

static int rblk_nobody_listens(struct rblk_queue *queue)
{
	return rblk_qp_group_fail(queue->group, -ECONNREFUSED,
				  "no rblk target is listening on %pISpc", rblk_peer(queue));
}

static void rblk_connect_rejected(struct rblk_queue *queue,
				  struct rdma_cm_event *event)
{
	const struct sockaddr_storage *peer = rblk_peer(queue);
	struct rblk_wire_reject reject = {};
	const void *data;
	u8 length;

	/* Our QP has the number of one whose end it missed, as after a crash or an outage. */
	if (event->status == IB_CM_REJ_STALE_CONN) {
		rblk_qp_group_fail_as(queue->group, RBLK_REASON_STALE_QP, -ECONNREFUSED,
				      "%pISpc has yet to end an earlier connection", peer);
		return;
	}

	data = rdma_consumer_reject_data(queue->cm_id, event, &length);
	if (!rblk_parse_reject(data, length, &reject)) {
		/* iWARP gives an errno, and for a closed port no more. */
		if (!data && event->status > 0 &&
		    event->status != IB_CM_REJ_INVALID_SERVICE_ID) {
			rblk_qp_group_fail(queue->group, -ECONNREFUSED,
					   "%pISpc refused the connection: %s", peer,
					   rdma_reject_msg(queue->cm_id, event->status));
			return;
		}
		reject.reason = cpu_to_le16(RBLK_REJECT_NOT_LISTENING);
	}

	switch (le16_to_cpu(reject.reason)) {
	case RBLK_REJECT_NOT_LISTENING:
		rblk_nobody_listens(queue);
		break;
	case RBLK_REJECT_VERSION:
		rblk_qp_group_fail(queue->group, -EPROTONOSUPPORT,
				   "%pISpc speaks protocol versions %u to %u, and this host %u to %u",
				   peer, le16_to_cpu(reject.version_min),
				   le16_to_cpu(reject.version_max),
				   RBLK_VERSION_MIN, RBLK_VERSION_MAX);
		break;
	case RBLK_REJECT_NO_RESOURCES:
		rblk_qp_group_fail(queue->group, -ENOBUFS,
				   "%pISpc has no room for another connection; see its kernel log",
				   peer);
		break;
	case RBLK_REJECT_NO_EPOCH:
		rblk_qp_group_fail(queue->group, -ECONNRESET,
				   "%pISpc has ended this connection", peer);
		break;
	default:
		rblk_qp_group_fail(queue->group, -EPROTO,
				   "%pISpc refused the connection, for reason %u",
				   peer, le16_to_cpu(reject.reason));
		break;
	}
}

static int rblk_connect_event(struct rdma_cm_id *cm_id,
			      struct rdma_cm_event *event)
{
	struct rblk_queue *queue = cm_id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		rblk_qp_group_signal(queue->group, &queue->address_resolved);
		return 0;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		rblk_qp_group_signal(queue->group, &queue->route_resolved);
		return 0;
	case RDMA_CM_EVENT_ADDR_ERROR:
		rblk_address_failed(queue, rblk_peer(queue), event->status);
		return 0;
	case RDMA_CM_EVENT_ROUTE_ERROR:
		rblk_route_failed(queue, event->status);
		return 0;
	case RDMA_CM_EVENT_UNREACHABLE:
		rblk_connect_unanswered(queue);
		return 0;
	case RDMA_CM_EVENT_REJECTED:
		/* A target that has not yet seen the RTU can hang up only by a reject. */
		if (queue->established)
			return rblk_queue_cm_event(cm_id, event);
		rblk_connect_rejected(queue, event);
		return 0;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
	case RDMA_CM_EVENT_ESTABLISHED:
		if (rblk_parse_accept(event->param.conn.private_data,
				      event->param.conn.private_data_len))
			return rblk_queue_cm_event(cm_id, event);
		rblk_qp_group_fail_as(queue->group, RBLK_REASON_NOT_A_TARGET, -EPROTO,
				      "%pISpc is not an rblk target",
				      rblk_peer(queue));
		return 0;
	default:
		return rblk_queue_cm_event(cm_id, event);
	}
}

static unsigned long rblk_ms_until(unsigned long deadline)
{
	return jiffies_to_msecs(max_t(long, (long)(deadline - jiffies), 1));
}

/*
 * ib_core misses an ARP reply that comes before it has queued the request, and finds
 * it only in a last look at the timeout. So that must come before our own deadline.
 */
static unsigned long rblk_address_timeout_ms(unsigned long deadline)
{
	unsigned long ms = rblk_ms_until(deadline);

	return ms - ms / 4;
}

static int rblk_resolve_address(struct rblk_queue *queue, const struct sockaddr_storage *source,
				const struct sockaddr_storage *target, unsigned long deadline)
{
	int err = rdma_resolve_addr(queue->cm_id, (struct sockaddr *)source,
				    (const struct sockaddr *)target,
				    rblk_address_timeout_ms(deadline)) ?:
		  rblk_qp_group_wait(queue->group, &queue->address_resolved, deadline);

	return err ? rblk_address_failed(queue, target, err) : 0;
}

static int rblk_await_route(struct rblk_queue *queue, unsigned long deadline)
{
	int err = rdma_resolve_route(queue->cm_id, rblk_ms_until(deadline)) ?:
		  rblk_qp_group_wait(queue->group, &queue->route_resolved, deadline);

	return err ? rblk_route_failed(queue, err) : 0;
}

/*
 * ib_sa asks the subnet manager ten times within the timeout, and drops a later answer.
 * A short one would flood a manager that is slow because it has just taken over.
 */
static int rblk_resolve_route(struct rblk_queue *queue, unsigned long *deadline,
			      unsigned long route_deadline)
{
	struct rdma_cm_id *cm_id = queue->cm_id;
	unsigned long asked = jiffies;
	int err;

	/* The request carries it to the other end, except on iWARP. */
	if (queue->group->tos != RBLK_DEFAULT_TOS)
		rdma_set_service_type(cm_id, (int)queue->group->tos);
	if (!rdma_protocol_ib(cm_id->device, cm_id->port_num) ||
	    !time_after(route_deadline, *deadline))
		return rblk_await_route(queue, *deadline);

	err = rblk_await_route(queue, route_deadline);
	*deadline += jiffies - asked;
	return err;
}

/* Not in the handler, which could run beside the QP's destruction. */
static int rblk_confirm(struct rblk_queue *queue, const struct rdma_conn_param *param)
{
	int err = rblk_qp_start(queue, param);

	rdma_lock_handler(queue->cm_id);
	if (!err)
		err = rdma_accept(queue->cm_id, NULL);
	rdma_unlock_handler(queue->cm_id);
	if (err)
		return rblk_qp_group_fail(queue->group, -ECONNRESET,
					  "the connection broke as it was made: %pe", ERR_PTR(err));
	return 0;
}

static int rblk_establish(struct rblk_queue *queue,
			  const struct rblk_wire_connect *request,
			  unsigned long deadline)
{
	const struct ib_device_attr *attrs = &queue->group->device->attrs;
	/* No RNR retry: with credits, a missing receive is a fault. */
	struct rdma_conn_param param = {
		.private_data		= request,
		.private_data_len	= sizeof(*request),
		.responder_resources	= min_t(int, attrs->max_qp_rd_atom, U8_MAX),
		.flow_control		= 1,
		.retry_count		= RBLK_RETRY_COUNT,
		.qp_num			= queue->qp->qp_num,
	};
	int err;

	err = rdma_connect(queue->cm_id, &param);
	/* siw makes its TCP connection within the call. */
	if (err == -ECONNREFUSED)
		return rblk_nobody_listens(queue);
	if (err == -ETIMEDOUT || err == -EHOSTUNREACH)
		return rblk_connect_unanswered(queue);
	if (err)
		return rblk_qp_group_fail(queue->group, err,
					  "cannot connect to %pISpc: %pe",
					  rblk_peer(queue), ERR_PTR(err));
	if (rblk_qp_group_wait(queue->group, &queue->established, deadline))
		return rblk_connect_unanswered(queue);
	return rblk_qp_is_ours(queue) ? rblk_confirm(queue, &param) : 0;
}

/**
 * rblk_queue_connect() - build a queue and connect it to a listener
 * @queue: as rblk_queue_init() left it
 * @source: the local address to use, or NULL to follow the route
 * @target: where the target listens
 * @request: filled in from its kind onwards; the rest is set here
 * @deadline: in jiffies
 * @route_deadline: if it is later, a subnet manager has until then to give the route, and
 *	@deadline is put off by the time that it takes
 *
 * The first queue of a QP group chooses the adapter, and the group fails if another is
 * routed elsewhere. Whatever the result, the owner must end the queue.
 *
 * Context: Process context, for one queue of a group at a time. Allocates with
 *	GFP_KERNEL, so a caller on the I/O path needs a NOIO scope. A fatal signal ends
 *	its waits.
 * Return: 0, or the error that has failed the QP group.
 */
int rblk_queue_connect(struct rblk_queue *queue,
		       const struct sockaddr_storage *source,
		       const struct sockaddr_storage *target,
		       struct rblk_wire_connect *request,
		       unsigned long deadline, unsigned long route_deadline)
{
	struct rdma_cm_id *cm_id;

	if (!rblk_have_adapter())
		return rblk_qp_group_fail(queue->group, -ENODEV,
					  "this host has no RDMA device; load the adapter's driver, or add a Soft-RoCE link");

	cm_id = rdma_create_id(&init_net, rblk_connect_event, queue,
			       RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(cm_id))
		return rblk_qp_group_fail(queue->group, PTR_ERR(cm_id),
					  "cannot make a connection: %pe", cm_id);
	queue->cm_id = cm_id;

	request->magic = cpu_to_le32(RBLK_MAGIC);
	request->version_min = cpu_to_le16(RBLK_VERSION_MIN);
	request->version_max = cpu_to_le16(RBLK_VERSION_MAX);
	return rblk_resolve_address(queue, source, target, deadline) ?:
	       rblk_resolve_route(queue, &deadline, route_deadline) ?:
	       rblk_queue_create(queue) ?:
	       rblk_establish(queue, request, deadline);
}
EXPORT_SYMBOL_GPL(rblk_queue_connect);
