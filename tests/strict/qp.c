// SPDX-License-Identifier: GPL-2.0
/* What a QP is given as it connects: the peer's access to it, and its timer. */
#include "strict.h"

static unsigned long remote_access;
module_param(remote_access, ulong, 0444);
MODULE_PARM_DESC(remote_access, "The IB_ACCESS_* flags that any QP has had when it was drained");

static unsigned long ack_timeouts;
module_param(ack_timeouts, ulong, 0444);
MODULE_PARM_DESC(ack_timeouts, "A bit for each ACK timeout that a QP has had then");

static unsigned int resend_late;
module_param(resend_late, uint, 0444);
MODULE_PARM_DESC(resend_late, "Double each ACK timeout so many times; an adapter may do it twice");

int strict_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_TIMEOUT)
		attr->timeout += resend_late;
	if (attr->qp_state == IB_QPS_ERR)
		strict_delay_command();
	return ib_modify_qp(qp, attr, mask);
}

static bool strict_query_qp(struct ib_qp *qp, struct ib_qp_attr *attr)
{
	struct ib_qp_init_attr init_attr;

	return !rdma_protocol_iwarp(qp->device, 1) &&
	       !ib_query_qp(qp, attr, IB_QP_STATE | IB_QP_ACCESS_FLAGS | IB_QP_TIMEOUT, &init_attr);
}

/* Before the peer is told that it may send. */
void strict_check_access(const struct rdma_cm_id *cm_id)
{
	const struct rblk_queue *queue = cm_id->context;
	struct ib_qp_attr attr = {};

	if (!strict_query_qp(queue->qp, &attr))
		return;
	strict_broken(!cm_id->qp, "rdma_cm will open a QP to RDMA WRITEs");
	strict_broken(queue->config.max_mr_length || !attr.qp_access_flags,
		      "a QP with no MRs grants the access %#x", attr.qp_access_flags);
}

void strict_note_qp(struct ib_qp *qp)
{
	struct ib_qp_attr attr = {};

	if (!strict_query_qp(qp, &attr))
		return;
	set_mask_bits(&remote_access, 0, attr.qp_access_flags);
	if (attr.timeout)
		set_bit(attr.timeout, &ack_timeouts);
}
