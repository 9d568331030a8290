// SPDX-License-Identifier: GPL-2.0
/*
 * Counts what an RDMA device's users ask of it, for a guest with one CPU and one
 * device that serves both ends. What is polled in softirq counts as the
 * initiator's, so it must have no poll_queues.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

enum verb_count {
	VERB_WORK_REQUESTS,
	VERB_DOORBELLS,
	VERB_RECV_DOORBELLS,
	VERB_COMPLETIONS,
	VERB_REGISTRATIONS,
	VERB_NR_COUNTS,
};

static unsigned long node[VERB_NR_COUNTS], target[VERB_NR_COUNTS];
module_param_array(node, ulong, NULL, 0444);
module_param_array(target, ulong, NULL, 0444);

static typeof_member(struct ib_device, ops) original;

static unsigned long *counts_of(const struct ib_cq *cq)
{
	return cq->poll_ctx == IB_POLL_SOFTIRQ ? node : target;
}

static int count_send(struct ib_qp *qp, const struct ib_send_wr *first,
		      const struct ib_send_wr **bad)
{
	unsigned long *counts = counts_of(qp->recv_cq);
	const struct ib_send_wr *wr;

	counts[VERB_DOORBELLS]++;
	for (wr = first; wr; wr = wr->next) {
		counts[VERB_WORK_REQUESTS]++;
		counts[VERB_REGISTRATIONS] += wr->opcode == IB_WR_REG_MR;
	}
	return original.post_send(qp, first, bad);
}

static int count_recv(struct ib_qp *qp, const struct ib_recv_wr *first,
		      const struct ib_recv_wr **bad)
{
	counts_of(qp->recv_cq)[VERB_RECV_DOORBELLS]++;
	return original.post_recv(qp, first, bad);
}

static int count_completions(struct ib_cq *cq, int most, struct ib_wc *wcs)
{
	int found = original.poll_cq(cq, most, wcs);

	counts_of(cq)[VERB_COMPLETIONS] += max(found, 0);
	return found;
}

static int counter_add(struct ib_device *device)
{
	original = device->ops;
	device->ops.post_send = count_send;
	device->ops.post_recv = count_recv;
	device->ops.poll_cq = count_completions;
	return 0;
}

static struct ib_client counter_client = {
	.name	= "verb-counter",
	.add	= counter_add,
};

/* It has no exit, since a call may be under way. */
static int __init counter_init(void)
{
	return ib_register_client(&counter_client);
}
module_init(counter_init);

MODULE_DESCRIPTION("Counter of RDMA verbs, for rblk's benchmark");
MODULE_LICENSE("GPL");
