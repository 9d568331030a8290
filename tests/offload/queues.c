// SPDX-License-Identifier: GPL-2.0
/* What the card's driver does for each I/O. All of it is counted. */
#include "card.h"
#include "meter.h"

static void card_ring_doorbell(struct card_qp *qp)
{
	u64 now = hw_enter();

	meter_counts[METER_DOORBELLS]++;
	engine_run(qp, now);
	hw_leave();
}

static struct card_wqe *card_next_wqe(struct card_wq *wq)
{
	if (wq->posted - READ_ONCE(wq->freed) == wq->size)
		return NULL;
	return card_wqe_at(wq, wq->posted);
}

static int card_set_sges(const struct card_wq *wq, struct card_wqe *wqe, const struct ib_sge *sges,
			 u32 count)
{
	u32 i;

	if (count > wq->max_sges)
		return -EINVAL;
	wqe->nr_sges = count;
	wqe->length = 0;
	for (i = 0; i < count; i++) {
		wqe->sges[i] = sges[i];
		wqe->length += sges[i].length;
	}
	return 0;
}

/* As on mlx5, these addresses are the CPU's. */
static int card_set_inline(const struct card_wq *wq, struct card_wqe *wqe,
			   const struct ib_send_wr *wr)
{
	const struct ib_sge *sge;

	wqe->length = 0;
	for (sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++) {
		if (sge->length > wq->stride - sizeof(*wqe) - wqe->length)
			return -ENOMEM;
		memcpy((void *)wqe->sges + wqe->length, (void *)(uintptr_t)sge->addr, sge->length);
		wqe->length += sge->length;
	}
	return 0;
}

static void card_set_region(struct card_wqe *wqe, const struct ib_reg_wr *wr)
{
	wqe->region.key = wr->key;
	wqe->region.access = wr->access;
	wqe->region.iova = wr->mr->iova;
	wqe->region.length = wr->mr->length;
	wqe->region.page_size = wr->mr->page_size;
}

static int card_build_send(struct card_qp *qp, const struct ib_send_wr *wr)
{
	struct card_wqe *wqe = card_next_wqe(&qp->sq);

	if (!wqe)
		return -ENOMEM;
	wqe->wr_cqe = wr->wr_cqe;
	wqe->opcode = wr->opcode;
	wqe->flags = wr->send_flags;
	wqe->invalidate_key = wr->ex.invalidate_rkey;

	switch (wr->opcode) {
	case IB_WR_REG_MR:
		card_set_region(wqe, reg_wr(wr));
		return 0;
	case IB_WR_LOCAL_INV:
		return 0;
	case IB_WR_RDMA_READ:
		wqe->flags &= ~IB_SEND_INLINE;
		fallthrough;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		wqe->remote.addr = rdma_wr(wr)->remote_addr;
		wqe->remote.lkey = rdma_wr(wr)->rkey;
		break;
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
	case IB_WR_SEND_WITH_INV:
		if (qp->ib.qp_type == IB_QPT_GSI)
			wqe->ah = container_of(ud_wr(wr)->ah, struct card_ah, ib);
		break;
	default:
		return -EOPNOTSUPP;
	}
	if (wqe->flags & IB_SEND_INLINE)
		return card_set_inline(&qp->sq, wqe, wr);
	return card_set_sges(&qp->sq, wqe, wr->sg_list, wr->num_sge);
}

int card_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct card_qp *qp = to_card_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (; wr; wr = wr->next) {
		err = card_build_send(qp, wr);
		if (err) {
			*bad = wr;
			break;
		}
		qp->sq.posted++;
	}
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	card_ring_doorbell(qp);
	return err;
}

int card_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct card_qp *qp = to_card_qp(ibqp);
	unsigned long flags;
	bool must_flush;
	int err = 0;

	spin_lock_irqsave(&qp->rq.lock, flags);
	for (; wr; wr = wr->next) {
		struct card_wqe *wqe = card_next_wqe(&qp->rq);

		err = wqe ? card_set_sges(&qp->rq, wqe, wr->sg_list, wr->num_sge) : -ENOMEM;
		if (err) {
			*bad = wr;
			break;
		}
		wqe->wr_cqe = wr->wr_cqe;
		qp->rq.posted++;
	}
	must_flush = READ_ONCE(qp->state) == IB_QPS_ERR;
	spin_unlock_irqrestore(&qp->rq.lock, flags);
	if (must_flush)
		card_ring_doorbell(qp);
	return err;
}

static void card_read_cqe(const struct card_cqe *cqe, struct ib_wc *wc)
{
	*wc = (struct ib_wc) {
		.wr_cqe		= card_wqe_at(cqe->wq, cqe->index)->wr_cqe,
		.status		= cqe->status,
		.opcode		= cqe->opcode,
		.byte_len	= cqe->length,
		.qp		= &cqe->qp->ib,
		.ex.imm_data	= cqe->immediate,
		.wc_flags	= cqe->flags,
		.port_num	= CARD_PORT,
	};
	if (cqe->flags & IB_WC_GRH) {
		wc->src_qp = CARD_GSI_QPN;
		wc->network_hdr_type = RDMA_NETWORK_IPV6;
	}
	WRITE_ONCE(cqe->wq->freed, cqe->index + 1);
}

int card_poll_cq(struct ib_cq *ibcq, int most, struct ib_wc *wcs)
{
	struct card_cq *cq = to_card_cq(ibcq);
	unsigned long flags;
	int found = 0;
	u64 now;

	spin_lock_irqsave(&cq->lock, flags);
	now = hw_now();
	while (found < most && cq->polled != cq->written && card_cqe_at(cq, cq->polled)->due <= now)
		card_read_cqe(card_cqe_at(cq, cq->polled++), &wcs[found++]);
	meter_counts[METER_COMPLETIONS] += found;
	spin_unlock_irqrestore(&cq->lock, flags);
	return found;
}

/* Like mlx5 it reports no missed completion, but interrupts for it. */
int card_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	struct card_cq *cq = to_card_cq(ibcq);
	unsigned long flags;
	bool is_empty;

	if (!(notify & IB_CQ_NEXT_COMP))
		return -EOPNOTSUPP;

	spin_lock_irqsave(&cq->lock, flags);
	cq->is_armed = true;
	is_empty = cq->polled == cq->written;
	spin_unlock_irqrestore(&cq->lock, flags);
	if (!is_empty) {
		hw_enter();
		engine_plan_interrupt(cq);
		hw_leave();
	}
	return 0;
}

void card_interrupt(struct hw_interrupt *interrupt)
{
	struct card_cq *cq = container_of(interrupt, struct card_cq, interrupt);
	bool was_armed;

	spin_lock(&cq->lock);
	was_armed = cq->is_armed;
	cq->is_armed = false;
	spin_unlock(&cq->lock);

	meter_counts[METER_INTERRUPTS]++;
	if (was_armed)
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

static int card_set_page(struct ib_mr *ibmr, u64 address)
{
	struct card_mr *mr = to_card_mr(ibmr);

	if (mr->nr_pages == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->nr_pages++] = address;
	return 0;
}

int card_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents, unsigned int *offset)
{
	to_card_mr(ibmr)->nr_pages = 0;
	return ib_sg_to_pages(ibmr, sg, nents, offset, card_set_page);
}
