// SPDX-License-Identifier: GPL-2.0
/* The adapter's objects, which can be refused and must be within its limits. */
#include <linux/delay.h>
#include <linux/xarray.h>

#include "strict.h"

/* By the address of their CQ, whose context is the fabric layer's. */
static DEFINE_XARRAY(strict_queues);

struct strict_queue *strict_queue_of(const struct ib_cq *cq)
{
	return xa_load(&strict_queues, (unsigned long)cq);
}

static bool strict_within(const char *what, u32 asked, u32 most)
{
	return !strict_broken(asked <= most, "asked for %u %s, where %u is the most",
			      asked, what, most);
}

struct rdma_cm_id *strict_create_id(struct net *net, rdma_cm_event_handler handler,
				    void *context, enum rdma_ucm_port_space space,
				    enum ib_qp_type type)
{
	if (strict_strikes(&strict_fail_alloc))
		return ERR_PTR(-ENOMEM);
	return rdma_create_id(net, handler, context, space, type);
}

static bool strict_check_depths(const struct rdma_cm_id *cm_id,
				const struct rdma_conn_param *param)
{
	const struct ib_device_attr *attrs = &cm_id->device->attrs;

	return strict_within("incoming READs", param->responder_resources, attrs->max_qp_rd_atom) &&
	       strict_within("outgoing READs", param->initiator_depth, attrs->max_qp_init_rd_atom);
}

int strict_connect(struct rdma_cm_id *cm_id, struct rdma_conn_param *param)
{
	return strict_check_depths(cm_id, param) ? rdma_connect(cm_id, param) : -EINVAL;
}

int strict_accept(struct rdma_cm_id *cm_id, struct rdma_conn_param *param)
{
	if (param && !strict_check_depths(cm_id, param))
		return -EINVAL;
	strict_check_access(cm_id);
	return rdma_accept(cm_id, param);
}

/* An adapter's interrupt delivers the flushed receives before the rejection is read. */
const void *strict_reject_data(struct rdma_cm_id *cm_id, struct rdma_cm_event *event, u8 *length)
{
	msleep(100);
	return rdma_consumer_reject_data(cm_id, event, length);
}

struct ib_pd *strict_alloc_pd(struct ib_device *device, unsigned int flags)
{
	/* A real adapter would take our addresses for the bus's. */
	if (!ib_uses_virt_dma(device))
		return ERR_PTR(-EOPNOTSUPP);
	strict_broken(current->flags & PF_MEMALLOC_NOIO,
		      "reclaim could start I/O under a lock that a reconnect needs");
	if (strict_strikes(&strict_fail_alloc))
		return ERR_PTR(-ENOMEM);
	return ib_alloc_pd(device, flags);
}

struct ib_mr *strict_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 pages)
{
	if (!strict_within("pages in an MR", pages, pd->device->attrs.max_fast_reg_page_list_len))
		return ERR_PTR(-EINVAL);
	if (strict_strikes(&strict_fail_alloc) || strict_strikes(&strict_fail_mr))
		return ERR_PTR(-ENOMEM);
	return ib_alloc_mr(pd, type, pages);
}

static unsigned int mrs_destroyed;
module_param(mrs_destroyed, uint, 0444);
MODULE_PARM_DESC(mrs_destroyed, "Counts the MRs that were destroyed");

int strict_dereg_mr(struct ib_mr *mr)
{
	strict_delay_destruction();
	strict_rkey_close(mr->pd, mr->rkey);
	spin_lock_irq(&strict_lock);
	mrs_destroyed++;
	spin_unlock_irq(&strict_lock);
	return ib_dereg_mr(mr);
}

static int strict_queue_create(const struct ib_cq *cq, u32 nr_cqes,
			       enum ib_poll_context poll_context)
{
	struct strict_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL);
	int err;

	if (!queue)
		return -ENOMEM;
	queue->nr_cqes = nr_cqes;
	queue->poll_context = poll_context;
	err = xa_insert(&strict_queues, (unsigned long)cq, queue, GFP_KERNEL);
	if (err)
		kfree(queue);
	return err;
}

static unsigned long vectors_used;
module_param(vectors_used, ulong, 0444);
MODULE_PARM_DESC(vectors_used, "A bit for each completion vector that a CQ has had");

struct ib_cq *strict_alloc_cq(struct ib_device *device, void *context, int nr_cqes,
			      int vector, enum ib_poll_context poll_context)
{
	struct ib_cq *cq;
	int err;

	if (!strict_within("CQEs", nr_cqes, device->attrs.max_cqe) ||
	    !strict_within("as its vector", vector, device->num_comp_vectors - 1))
		return ERR_PTR(-EINVAL);
	if (strict_strikes(&strict_fail_alloc))
		return ERR_PTR(-ENOMEM);

	set_bit(vector % BITS_PER_LONG, &vectors_used);
	cq = ib_alloc_cq(device, context, nr_cqes, vector, poll_context);
	if (IS_ERR(cq))
		return cq;
	err = strict_queue_create(cq, nr_cqes, poll_context);
	if (err) {
		ib_free_cq(cq);
		return ERR_PTR(err);
	}
	return cq;
}

void strict_free_cq(struct ib_cq *cq)
{
	struct strict_queue *queue = xa_erase(&strict_queues, (unsigned long)cq);

	strict_broken(queue->poll_context != IB_POLL_SOFTIRQ || !queue->drained ||
		      poll_state_synchronize_rcu(queue->drained_at),
		      "a CQ is freed while its handler may still be rearming it");
	ib_free_cq(cq);
	strict_ring_free(&queue->send);
	strict_ring_free(&queue->recv);
	kfree(queue);
}

static u32 strict_rw_mrs(const struct ib_device *device, const struct ib_qp_init_attr *attr)
{
	bool registers = device->attrs.max_sgl_rd || rdma_protocol_iwarp(device, attr->port_num);

	return registers ? attr->cap.max_rdma_ctxs : 0;
}

/* With what rdma_rw adds, which it would cut down to max_qp_wr without a word. */
static u32 strict_send_queue_size(const struct ib_device *device,
				  const struct ib_qp_init_attr *attr)
{
	return attr->cap.max_send_wr + attr->cap.max_rdma_ctxs + 2 * strict_rw_mrs(device, attr);
}

static unsigned int longest_send_queue;
module_param(longest_send_queue, uint, 0444);
MODULE_PARM_DESC(longest_send_queue, "Counts the slots of the send queue that had most");

static int strict_prepare_qp(struct ib_pd *pd, const struct ib_qp_init_attr *attr)
{
	const struct ib_device_attr *limits = &pd->device->attrs;
	struct strict_queue *queue = strict_queue_of(attr->send_cq);
	const struct ib_qp_cap *cap = &attr->cap;
	u32 sends = strict_send_queue_size(pd->device, attr);

	if (!strict_within("sends", sends, limits->max_qp_wr) ||
	    !strict_within("receives", cap->max_recv_wr, limits->max_qp_wr) ||
	    !strict_within("SGEs in a send", cap->max_send_sge, limits->max_send_sge) ||
	    !strict_within("SGEs in a receive", cap->max_recv_sge, limits->max_recv_sge) ||
	    !strict_within("work requests on its CQ", sends + cap->max_recv_wr, queue->nr_cqes))
		return -EINVAL;
	if (strict_strikes(&strict_fail_alloc))
		return -ENOMEM;

	spin_lock_irq(&strict_lock);
	longest_send_queue = max(longest_send_queue, sends);
	spin_unlock_irq(&strict_lock);
	return strict_ring_create(&queue->send, sends, cap->max_send_sge) ?:
	       strict_ring_create(&queue->recv, cap->max_recv_wr, cap->max_recv_sge);
}

static void strict_qp_created(const struct ib_pd *pd, struct ib_qp_init_attr *attr)
{
	struct strict_queue *queue = strict_queue_of(attr->send_cq);

	queue->pd = pd;
	queue->nr_rw_mrs = strict_rw_mrs(pd->device, attr);
	attr->cap.max_inline_data = min(attr->cap.max_inline_data, strict_max_inline());
}

struct ib_qp *strict_create_qp(struct ib_pd *pd, struct ib_qp_init_attr *attr)
{
	int err = strict_prepare_qp(pd, attr);
	struct ib_qp *qp = err ? ERR_PTR(err) : ib_create_qp(pd, attr);

	if (!IS_ERR(qp))
		strict_qp_created(pd, attr);
	return qp;
}

int strict_create_cm_qp(struct rdma_cm_id *cm_id, struct ib_pd *pd, struct ib_qp_init_attr *attr)
{
	int err = strict_prepare_qp(pd, attr) ?: rdma_create_qp(cm_id, pd, attr);

	if (!err)
		strict_qp_created(pd, attr);
	return err;
}

void strict_drain_qp(struct ib_qp *qp)
{
	struct strict_queue *queue = strict_queue_of(qp->send_cq);

	strict_broken(strict_ring_has_room(&queue->send) && strict_ring_has_room(&queue->recv),
		      "no slot is left for draining");
	strict_note_qp(qp);
	strict_delay_drain();
	ib_drain_sq(qp);
	strict_delay_drain();
	ib_drain_rq(qp);
	queue->drained = true;
	queue->drained_at = get_state_synchronize_rcu();
	strict_ring_retire(&queue->send, U64_MAX);
	strict_ring_retire(&queue->recv, U64_MAX);
}

static void strict_qp_going(const struct ib_qp *qp)
{
	struct strict_queue *queue = strict_queue_of(qp->send_cq);
	u32 i;

	for (i = 0; i < 1 + queue->nr_rw_mrs; i++)
		strict_delay_destruction();
	queue->pd = NULL;
}

int strict_destroy_qp(struct ib_qp *qp)
{
	strict_qp_going(qp);
	return ib_destroy_qp(qp);
}

void strict_destroy_cm_qp(struct rdma_cm_id *cm_id)
{
	strict_qp_going(cm_id->qp);
	rdma_destroy_qp(cm_id);
}

bool strict_pd_drained(const struct ib_pd *pd)
{
	const struct strict_queue *queue;
	unsigned long index;
	bool drained = true;

	xa_lock(&strict_queues);
	xa_for_each(&strict_queues, index, queue)
		if (queue->pd == pd && !queue->drained)
			drained = false;
	xa_unlock(&strict_queues);
	return drained;
}
