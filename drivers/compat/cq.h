/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two things that ib_core's CQ API (drivers/infiniband/core/cq.c, as of Linux
 * 6.12) lacks. Only here does rblk touch what ib_core keeps in a struct ib_cq.
 */
#ifndef RBLK_COMPAT_CQ_H
#define RBLK_COMPAT_CQ_H

#include <linux/rcupdate.h>
#include <rdma/ib_verbs.h>

/*
 * A gap: __ib_alloc_cq() gives every IB_POLL_DIRECT CQ the handler
 * ib_cq_completion_direct(), which only warns. So
 *
 *  - a user that polls cannot arm the CQ and sleep when it runs dry, and
 *  - an adapter's reset warns, since mlx4_ib_handle_catas_error() and
 *    mlx5_ib_handle_internal_error() call the handlers even of unarmed CQs.
 *
 * ib_create_cq() takes a handler, but leaves poll_ctx at IB_POLL_SOFTIRQ with no
 * irq_poll set up. ib_drain_qp() then no longer polls the CQ, and after a reset
 * handle_drain_completion() of mlx4 and mlx5 works on that irq_poll.
 *
 * Call this before the CQ has a QP. It can go once ib_alloc_cq() takes a handler.
 */
static inline void rblk_cq_set_direct_handler(struct ib_cq *cq, ib_comp_handler handler)
{
	cq->comp_handler = handler;
}

/*
 * A race: ib_free_cq() can free an IB_POLL_SOFTIRQ CQ under its own handler.
 *
 *   ib_poll_handler()              ib_free_cq()
 *     irq_poll_complete()
 *                                    irq_poll_disable() returns
 *                                    kfree(cq)
 *     ib_req_notify_cq(cq)
 *     irq_poll_sched(&cq->iop)
 *
 * The handler runs in softirq, so a grace period outlasts it, provided that it
 * cannot start again. Only irq_poll_disable() ensures that.
 *
 * The two calls are apart so that one grace period can serve many CQs. They can
 * go once ib_free_cq() waits for ib_poll_handler() to return.
 */

/* For a CQ whose QP is drained. Returns the cookie for rblk_cq_softirq_wait(). */
static inline unsigned long rblk_cq_softirq_stop(struct ib_cq *cq)
{
	irq_poll_disable(&cq->iop);
	return get_state_synchronize_rcu();
}

/* Must come between the destruction of that QP and ib_free_cq(). */
static inline void rblk_cq_softirq_wait(struct ib_cq *cq, unsigned long cookie)
{
	cond_synchronize_rcu(cookie);
	/* ib_free_cq() would wait for ever to disable it again. */
	irq_poll_enable(&cq->iop);
}

#endif
