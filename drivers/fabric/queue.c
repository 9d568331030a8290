// SPDX-License-Identifier: GPL-2.0
/*
 * A queue's life: its start, its errors, and its end in three steps.
 *
 *   rblk_queue_stop()   no callback runs
 *   rblk_queue_close()  the adapter is let go
 *   rblk_queue_free()   the memory is let go
 *
 * MRs that are in use are unmapped between the first two. The owner can put off
 * the last while it still uses a buffer, without delaying the adapter's removal.
 */
#include "adapter.h"
#include "chore.h"
#include "cq.h"
#include "mr.h"
#include "pages.h"
#include "qp.h"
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
	/* iWARP flushes a refused connection first, and says why afterwards. */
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
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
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

/* Makes the queue ready to connect, with its first receives posted. */
int rblk_queue_create(struct rblk_queue *queue)
{
	struct rblk_qp_group *group = queue->group;
	int err;

	err = rblk_adapter_bind(group, queue->cm_id->device);
	if (err)
		return err;

	err = rblk_qp_create(queue) ?: rblk_queue_restock(queue) ?: rblk_send_create(queue) ?:
	      rblk_area_create(queue) ?: rblk_recv_create(queue);
	queue->built = true;
	if (err)
		return rblk_qp_group_fail(group, err,
					  "cannot make a queue on %s: %pe",
					  dev_name(&group->device->dev),
					  ERR_PTR(err));
	return 0;
}

static void rblk_queue_stop_chore(struct rblk_chore *chore)
{
	struct rblk_queue *queue = container_of(chore, struct rblk_queue, stop);

	rblk_qp_disconnect(queue);
	rblk_cq_drain(queue);
	rblk_supplier_stop(queue);
	rblk_qp_end_transfers(queue);
}

/**
 * rblk_queue_begin_stop() - let a queue stop while the caller turns to the next
 * @queue: as for rblk_queue_stop(), which must follow
 *
 * Context: Process context. Does not wait.
 */
void rblk_queue_begin_stop(struct rblk_queue *queue)
{
	if (queue->qp)
		rblk_chore_start(&queue->stop, rblk_queue_stop_chore, RBLK_CHORE_URGENT);
}
EXPORT_SYMBOL_GPL(rblk_queue_begin_stop);

/**
 * rblk_queue_stop() - disconnect and drain: the first step of a queue's end
 * @queue: its QP group has failed, and the owner has seen out any call of its own that
 *	could still post or poll
 *
 * Afterwards no callback runs. Send contexts that were in flight are not released, and
 * the pages of MRs come back by rblk_queue_unmap_mrs().
 *
 * Context: Process context, once for each queue. Waits for the callbacks, so no lock
 *	that they take may be held.
 */
void rblk_queue_stop(struct rblk_queue *queue)
{
	rblk_queue_begin_stop(queue);
	rblk_chore_finish(&queue->stop);
}
EXPORT_SYMBOL_GPL(rblk_queue_stop);

/**
 * rblk_queue_forget_peer() - for a dead queue that is to stay open for long
 * @queue: stopped, and one that connected rather than accepted
 *
 * Until its disconnection is answered, ib_cm remembers the number of the peer's QP. If the
 * peer's adapter gives that number to a new QP, ib_cm silently rejects that one as stale.
 *
 * Context: Process context, but not a handler of rdma_cm's.
 */
void rblk_queue_forget_peer(struct rblk_queue *queue)
{
	if (!queue->qp || !rblk_qp_is_ours(queue))
		return;
	rdma_destroy_id(queue->cm_id);
	queue->cm_id = NULL;
}
EXPORT_SYMBOL_GPL(rblk_queue_forget_peer);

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
	rblk_mrs_begin_close(queue);
	rblk_rws_unmap(queue);
	if (queue->qp)
		rblk_qp_destroy(queue);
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
	memzero_explicit(&queue->signer, sizeof(queue->signer));
}
EXPORT_SYMBOL_GPL(rblk_queue_free);
