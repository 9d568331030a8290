// SPDX-License-Identifier: GPL-2.0
/*
 * A queue's QP: its states, its timers, and what it lets the peer do.
 *
 * rdma_cm opens every QP that it manages to RDMA WRITEs, and on Omni-Path such a QP
 * reaches all of the kernel's memory by rkey 0. So we manage ours, except on iWARP.
 * There the data of our own READs arrives as if it were written.
 */
#include "cq.h"
#include "limits.h"
#include "qp.h"

static void rblk_qp_event(struct ib_event *event, void *context)
{
	struct rblk_queue *queue = context;

	switch (event->event) {
	case IB_EVENT_COMM_EST:
		/* Only the end that accepts waits for this, and the other may have no id left. */
		if (!queue->route_resolved)
			rdma_notify(queue->cm_id, event->event);
		break;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		rblk_qp_group_fail(queue->group, -ECONNRESET,
				   "the connection broke: %s",
				   ib_event_msg(event->event));
		break;
	default:
		break;
	}
}

/*
 * siw lends the pages of an unsignalled work request to TCP, which may still
 * need them after later ones have completed. It copies a signalled one.
 */
static enum ib_sig_type rblk_signal_type(const struct rblk_queue *queue)
{
	struct ib_device *device = queue->group->device;

	if (ib_uses_virt_dma(device) &&
	    rdma_protocol_iwarp(device, queue->cm_id->port_num))
		return IB_SIGNAL_ALL_WR;
	return IB_SIGNAL_REQ_WR;
}

/* Of the attributes that are set here, each state takes those that rdma_cm's mask names. */
static int rblk_qp_move(struct rblk_queue *queue, enum ib_qp_state state,
			const struct rdma_conn_param *param)
{
	struct rdma_cm_id *cm_id = queue->cm_id;
	struct ib_qp_attr attr = { .qp_state = state };
	int mask, err;

	err = rdma_init_qp_attr(cm_id, &attr, &mask);
	if (err)
		return err;

	attr.qp_access_flags = queue->config.max_mr_length ?
			       IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE : 0;
	attr.max_dest_rd_atomic = param->responder_resources;
	attr.max_rd_atomic = param->initiator_depth;
	/* We allow no RNR retry. A peer that retries all the same should not wait 655 ms. */
	attr.min_rnr_timer = IB_RNR_TIMER_000_64;
	/* On InfiniBand the subnet manager has said how long a packet can take. */
	if (!rdma_protocol_ib(cm_id->device, cm_id->port_num))
		attr.timeout = queue->config.ack_timeout;
	return ib_modify_qp(queue->qp, &attr, mask);
}

static int rblk_qp_create_ours(struct rblk_queue *queue, struct ib_qp_init_attr *attr)
{
	static const struct rdma_conn_param unconnected;
	struct ib_qp *qp = ib_create_qp(queue->group->pd, attr);
	int err;

	if (IS_ERR(qp))
		return PTR_ERR(qp);
	queue->qp = qp;
	err = rblk_qp_move(queue, IB_QPS_INIT, &unconnected);
	if (err) {
		ib_destroy_qp(qp);
		queue->qp = NULL;
	}
	return err;
}

/* With its CQ. Receives can be posted afterwards. */
int rblk_qp_create(struct rblk_queue *queue)
{
	struct ib_qp_init_attr attr = {
		.event_handler	= rblk_qp_event,
		.qp_context	= queue,
		.sq_sig_type	= rblk_signal_type(queue),
		.qp_type	= IB_QPT_RC,
		.port_num	= queue->cm_id->port_num,
	};
	unsigned int nr_cqes;
	int err;

	rblk_queue_size(queue, &attr.cap, &nr_cqes);
	err = rblk_cq_create(queue, nr_cqes);
	if (err)
		return err;

	attr.send_cq = queue->cq;
	attr.recv_cq = queue->cq;
	if (rblk_qp_is_ours(queue)) {
		err = rblk_qp_create_ours(queue, &attr);
	} else {
		err = rdma_create_qp(queue->cm_id, queue->group->pd, &attr);
		queue->qp = queue->cm_id->qp;
	}
	/* Only what comes unasked, since no attribute says how much may be asked for. */
	queue->send.max_inline = attr.cap.max_inline_data;
	return err;
}

/* For one that is ours, between the peer's request or reply and our rdma_accept(). */
int rblk_qp_start(struct rblk_queue *queue, const struct rdma_conn_param *param)
{
	/* INIT once more, since only now is the partition known for certain. */
	return rblk_qp_move(queue, IB_QPS_INIT, param) ?:
	       rblk_qp_move(queue, IB_QPS_RTR, param) ?:
	       rblk_qp_move(queue, IB_QPS_RTS, param);
}

/* An iWARP adapter may flush its queues while the end of the TCP connection is still to come. */
void rblk_qp_disconnect(struct rblk_queue *queue)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	if (!rblk_qp_is_ours(queue) || ib_modify_qp(queue->qp, &attr, IB_QP_STATE))
		WRITE_ONCE(queue->group->rkeys_linger, true);
	rdma_disconnect(queue->cm_id);
}

/*
 * Omni-Path's TID RDMA puts packets straight into the pages of a transfer that has begun,
 * whatever the QP's state or the rkey's. Only a reset ends that, and it must follow the drain.
 */
void rblk_qp_end_transfers(struct rblk_queue *queue)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };

	if (rdma_cap_opa_mad(queue->cm_id->device, queue->cm_id->port_num))
		WARN_ON_ONCE(ib_modify_qp(queue->qp, &attr, IB_QP_STATE));
}

void rblk_qp_destroy(struct rblk_queue *queue)
{
	if (!queue->cm_id || rblk_qp_is_ours(queue))
		ib_destroy_qp(queue->qp);
	else
		rdma_destroy_qp(queue->cm_id);
}
