// SPDX-License-Identifier: GPL-2.0
/*
 * A queue's life: its queue pair, its errors, and its end in three steps.
 *
 *   rblk_queue_stop()   no callback runs, and the peer can reach nothing
 *   rblk_queue_close()  the adapter is let go
 *   rblk_queue_free()   the memory is let go
 *
 * MRs that are in use are destroyed between the first two. The owner can put off
 * the last while it still uses a buffer, without delaying the adapter's removal.
 */
#include "adapter.h"
#include "cq.h"
#include "limits.h"
#include "pages.h"
#include "queue.h"
#include "recv.h"
#include "rw.h"
#include "send.h"
#include "send-buf.h"
#include "stock.h"
#include "supply.h"

/**
 * rblk_queue_init() - prepare a queue for rblk_queue_connect() or rblk_queue_accept()
 * @queue: zeroed
 * @group: must outlive the queue
 * @config: copied
 *
 * Nothing is allocated yet.
 */
void rblk_queue_init(struct rblk_queue *queue, struct rblk_qp_group *group,
		     const struct rblk_queue_config *config)
{
	queue->group = group;
	queue->config = *config;
	queue->patience = RBLK_PAGES_PATIENCE;
	rblk_recv_init(queue);
	rblk_stocks_init(queue);
	rblk_supplier_init(queue);
}
EXPORT_SYMBOL_GPL(rblk_queue_init);

/* Once the QP group has failed, even a good completion is not acted upon. */
bool rblk_completed_well(struct rblk_queue *queue, const struct ib_wc *wc)
{
	if (unlikely(rblk_qp_group_error(queue->group)))
		return false;
	if (likely(wc->status == IB_WC_SUCCESS))
		return true;
	/* rdma_cm flushes a refused connection first, and says why afterwards. */
	if (wc->status == IB_WC_WR_FLUSH_ERR && !READ_ONCE(queue->established))
		return false;

	rblk_qp_group_fail(queue->group, -ECONNRESET, "the connection broke: %s",
			   ib_wc_status_msg(wc->status));
	return false;
}

/* The events that mean the same to both ends of a connection. */
int rblk_queue_cm_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	struct rblk_queue *queue = cm_id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_ESTABLISHED:
		rblk_qp_group_signal(queue->group, &queue->established);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		rblk_qp_group_fail(queue->group, -ECONNRESET,
				   "the peer closed the connection");
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		rblk_qp_group_fail(queue->group, -ENODEV,
				   "the RDMA device was removed");
		break;
	default:
		rblk_qp_group_fail(queue->group, -ECONNRESET,
				   "the connection broke: %s",
				   rdma_event_msg(event->event));
		break;
	}
	/* The id is the owner's to destroy. */
	return 0;
}

static void rblk_queue_qp_event(struct ib_event *event, void *context)
{
	struct rblk_queue *queue = context;

	switch (event->event) {
	case IB_EVENT_COMM_EST:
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

static int rblk_queue_create_qp(struct rblk_queue *queue)
{
	struct ib_qp_init_attr attr = {
		.event_handler	= rblk_queue_qp_event,
		.qp_context	= queue,
		.sq_sig_type	= rblk_signal_type(queue),
		.qp_type	= IB_QPT_RC,
	};
	unsigned int nr_cqes;
	int err;

	rblk_queue_size(queue, &attr.cap, &nr_cqes);
	err = rblk_cq_create(queue, nr_cqes);
	if (err)
		return err;

	attr.send_cq = queue->cq;
	attr.recv_cq = queue->cq;
	err = rdma_create_qp(queue->cm_id, queue->group->pd, &attr);
	if (err)
		return err;
	queue->qp = queue->cm_id->qp;
	/* Only what comes unasked, since no attribute says how much may be asked for. */
	queue->send.max_inline = attr.cap.max_inline_data;
	return 0;
}

/*
 * Credits leave no SEND without a receive, and we allow no RNR retry. A peer
 * that retries all the same should not wait the default of 655 ms to do so.
 */
static int rblk_queue_set_timers(struct rblk_queue *queue)
{
	return rdma_set_ack_timeout(queue->cm_id, queue->config.ack_timeout) ?:
	       rdma_set_min_rnr_timer(queue->cm_id, IB_RNR_TIMER_000_64);
}

/* Makes the queue ready to connect, with its first receives posted. */
int rblk_queue_create(struct rblk_queue *queue)
{
	struct rblk_qp_group *group = queue->group;
	int err;

	err = rblk_adapter_bind(group, queue->cm_id->device);
	if (err)
		return err;

	err = rblk_queue_set_timers(queue) ?: rblk_queue_create_qp(queue) ?:
	      rblk_queue_restock(queue) ?: rblk_send_create(queue) ?: rblk_area_create(queue) ?:
	      rblk_recv_create(queue);
	queue->built = true;
	if (err)
		return rblk_qp_group_fail(group, err,
					  "cannot make a queue on %s: %pe",
					  dev_name(&group->device->dev),
					  ERR_PTR(err));
	return 0;
}

/**
 * rblk_queue_stop() - disconnect and drain: the first step of a queue's end
 * @queue: its QP group has failed, and the owner has seen out any call of its own that
 *	could still post or poll
 *
 * Afterwards no callback runs, and the peer can reach nothing. Send contexts that were
 * in flight are not released: the owner destroys the MRs that it has taken.
 *
 * Context: Process context, once for each queue. Waits for the callbacks, so no lock
 *	that they take may be held.
 */
void rblk_queue_stop(struct rblk_queue *queue)
{
	if (!queue->qp)
		return;
	rdma_disconnect(queue->cm_id);
	rblk_cq_drain(queue);
	rblk_supplier_stop(queue);
}
EXPORT_SYMBOL_GPL(rblk_queue_stop);

/**
 * rblk_queue_close() - free what the queue has of the adapter: the second step
 * @queue: stopped, with its QP group not yet released
 *
 * To close it again does nothing.
 *
 * Context: Process context, but not a handler of rdma_cm's. May wait for an RCU grace
 *	period, which serves all the queues that were stopped before it.
 */
void rblk_queue_close(struct rblk_queue *queue)
{
	rblk_rws_unmap(queue);
	if (queue->qp)
		rdma_destroy_qp(queue->cm_id);
	if (queue->cq)
		rblk_cq_free(queue);
	rblk_stocks_close(queue);
	rblk_send_unmap(queue);
	if (queue->cm_id)
		rdma_destroy_id(queue->cm_id);
	queue->qp = NULL;
	queue->cq = NULL;
	queue->cm_id = NULL;
}
EXPORT_SYMBOL_GPL(rblk_queue_close);

/**
 * rblk_queue_free() - free or stash the queue's buffers: the last step
 * @queue: closed; nothing uses a payload, a send buffer or an rw of it any more
 *
 * Context: Process context, once for each queue. The QP group may have been released.
 */
void rblk_queue_free(struct rblk_queue *queue)
{
	rblk_stocks_free(queue);
	rblk_recv_free(queue);
	rblk_area_free(queue);
	rblk_send_free(queue);
}
EXPORT_SYMBOL_GPL(rblk_queue_free);
