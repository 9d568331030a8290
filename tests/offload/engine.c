// SPDX-License-Identifier: GPL-2.0
/*
 * What the card itself does: it checks keys, moves data and writes completions. It
 * never retries, so a SEND that finds no receive, or no peer, fails at once.
 */
#include <linux/io.h>

#include "card.h"

#define ENGINE_FLIGHT_NS	2000	/* one way */
#define ENGINE_REQUEST_NS	50
#define ENGINE_GBITS		100

/* A place in the memory that a work request names */
struct engine_cursor {
	const struct ib_pd *pd;
	int access;			/* that it needs */
	const struct ib_sge *sge;
	u32 offset;
	void *plain;			/* if set, in place of the first three */
	enum ib_wc_status fault;	/* what the sender is told if it is refused */
};

static struct card_mr *engine_find_mr(const struct ib_pd *pd, u32 key)
{
	struct card_mr *mr = xa_load(&card_mrs, key >> CARD_KEY_TAG_BITS);

	return mr && mr->ib.pd == pd ? mr : NULL;
}

/* Returns the bus address, and cuts @length to what is in one piece there; or 0. */
static u64 engine_translate(const struct card_mr *mr, u64 address, u32 *length)
{
	u64 offset = address - mr->iova;
	u32 within;

	if (!mr->page_size)
		return address;
	if (offset > mr->length || *length > mr->length - offset)
		return 0;
	offset += mr->iova % mr->page_size;
	if (offset / mr->page_size >= mr->nr_pages)
		return 0;
	within = offset % mr->page_size;
	*length = min(*length, mr->page_size - within);
	return mr->pages[offset / mr->page_size] + within;
}

/* Returns where the cursor is, and cuts @length to what is in one piece there; or NULL. */
static void *engine_reach(struct engine_cursor *cursor, u32 *length)
{
	const struct card_mr *mr;
	u64 address;
	u32 piece;

	if (cursor->plain)
		return cursor->plain + cursor->offset;

	while (cursor->offset == cursor->sge->length) {
		cursor->sge++;
		cursor->offset = 0;
	}
	mr = engine_find_mr(cursor->pd, cursor->sge->lkey);
	if (!mr || !mr->is_valid || mr->key != cursor->sge->lkey || cursor->access & ~mr->access)
		return NULL;
	piece = cursor->sge->length - cursor->offset;
	address = engine_translate(mr, cursor->sge->addr + cursor->offset, &piece);
	if (!address || !pfn_valid(PHYS_PFN(address)) || !pfn_valid(PHYS_PFN(address + piece - 1)))
		return NULL;
	*length = min(*length, piece);
	return phys_to_virt(address);
}

/* Both cursors must have @length bytes before them. */
static enum ib_wc_status engine_copy(struct engine_cursor *to, struct engine_cursor *from,
				     u32 length)
{
	while (length) {
		u32 piece = length;
		const void *source = engine_reach(from, &piece);
		void *sink = engine_reach(to, &piece);

		if (!source)
			return from->fault;
		if (!sink)
			return to->fault;
		memcpy(sink, source, piece);
		from->offset += piece;
		to->offset += piece;
		length -= piece;
	}
	return IB_WC_SUCCESS;
}

static struct engine_cursor engine_local(const struct card_qp *qp, struct card_wqe *wqe, int access)
{
	return (struct engine_cursor) {
		.pd	= qp->ib.pd,
		.access	= access,
		.sge	= wqe->sges,
		.plain	= wqe->flags & IB_SEND_INLINE ? wqe->sges : NULL,
		.fault	= IB_WC_LOC_PROT_ERR,
	};
}

void engine_plan_interrupt(struct card_cq *cq)
{
	spin_lock(&cq->lock);
	if (cq->is_armed && cq->polled != cq->written)
		hw_interrupt_at(&cq->interrupt, card_cqe_at(cq, cq->polled)->due);
	spin_unlock(&cq->lock);
}

/* For the next work request of that queue, whose completions keep their order */
static void engine_complete(struct card_qp *qp, struct card_wq *wq, struct card_cqe *cqe)
{
	struct card_cq *cq = to_card_cq(wq == &qp->sq ? qp->ib.send_cq : qp->ib.recv_cq);
	u32 at;

	cqe->qp = qp;
	cqe->wq = wq;
	cqe->index = wq->executed++;
	cqe->due = max(cqe->due, wq->last_due);
	wq->last_due = cqe->due;

	spin_lock(&cq->lock);
	if (!WARN_ONCE(cq->written - cq->polled == cq->size, "offload: a CQ overflowed\n")) {
		at = cq->written++;
		for (; at != cq->polled && card_cqe_at(cq, at - 1)->due > cqe->due; at--)
			*card_cqe_at(cq, at) = *card_cqe_at(cq, at - 1);
		*card_cqe_at(cq, at) = *cqe;
	}
	spin_unlock(&cq->lock);
	engine_plan_interrupt(cq);
}

void engine_forget_qp(struct card_cq *cq, const struct card_qp *qp)
{
	u32 at, kept;

	spin_lock(&cq->lock);
	kept = cq->polled;
	for (at = cq->polled; at != cq->written; at++)
		if (card_cqe_at(cq, at)->qp != qp)
			*card_cqe_at(cq, kept++) = *card_cqe_at(cq, at);
	cq->written = kept;
	spin_unlock(&cq->lock);
}

static struct card_wqe *engine_next_wqe(struct card_wq *wq)
{
	bool is_empty;

	spin_lock(&wq->lock);
	is_empty = wq->executed == wq->posted;
	spin_unlock(&wq->lock);
	return is_empty ? NULL : card_wqe_at(wq, wq->executed);
}

static void engine_flush(struct card_qp *qp, struct card_wq *wq, u64 now)
{
	while (engine_next_wqe(wq))
		engine_complete(qp, wq, &(struct card_cqe) {
			.due = now,
			.status = IB_WC_WR_FLUSH_ERR,
		});
}

static void engine_fail(struct card_qp *qp, u64 now)
{
	WRITE_ONCE(qp->state, IB_QPS_ERR);
	engine_flush(qp, &qp->sq, now);
	engine_flush(qp, &qp->rq, now);
}

/* Returns when the last byte arrives. */
static u64 engine_transmit(struct card_qp *sender, u32 length, u64 now)
{
	sender->sending_until = max(sender->sending_until, now) + ENGINE_REQUEST_NS +
				(u64)length * BITS_PER_BYTE / ENGINE_GBITS;
	return sender->sending_until + ENGINE_FLIGHT_NS;
}

static bool engine_invalidate(const struct ib_pd *pd, u32 key)
{
	struct card_mr *mr = engine_find_mr(pd, key);

	if (!mr || !mr->max_pages || (mr->is_valid && mr->key != key))
		return false;
	mr->is_valid = false;
	return true;
}

static bool engine_register(const struct ib_pd *pd, const struct card_wqe *wqe)
{
	struct card_mr *mr = engine_find_mr(pd, wqe->region.key);

	if (!mr || mr->is_valid || !wqe->region.page_size)
		return false;
	mr->is_valid = true;
	mr->key = wqe->region.key;
	mr->access = wqe->region.access;
	mr->iova = wqe->region.iova;
	mr->length = wqe->region.length;
	mr->page_size = wqe->region.page_size;
	return true;
}

/* ib_cm takes the two addresses from this, whichever kind they are. */
static enum ib_wc_status engine_write_grh(struct engine_cursor *to, const struct card_ah *ah)
{
	struct ib_grh grh = { .sgid = ah->source, .dgid = ah->destination };

	return engine_copy(to, &(struct engine_cursor) { .plain = &grh }, sizeof(grh));
}

static enum ib_wc_status engine_send(struct card_qp *qp, struct card_qp *peer, struct card_wqe *wqe,
				     u64 arrival)
{
	struct card_cqe cqe = { .due = arrival, .opcode = IB_WC_RECV, .length = wqe->length };
	struct card_wqe *receive = engine_next_wqe(&peer->rq);
	struct engine_cursor from = engine_local(qp, wqe, 0), to;
	bool is_datagram = qp->ib.qp_type == IB_QPT_GSI;
	enum ib_wc_status status = IB_WC_SUCCESS;

	if (!receive)
		return is_datagram ? IB_WC_SUCCESS : IB_WC_RNR_RETRY_EXC_ERR;
	if (is_datagram) {
		cqe.length += sizeof(struct ib_grh);
		cqe.flags = IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
	}
	if (cqe.length > receive->length)
		return IB_WC_REM_INV_REQ_ERR;

	to = engine_local(peer, receive, IB_ACCESS_LOCAL_WRITE);
	to.fault = IB_WC_REM_OP_ERR;
	if (is_datagram)
		status = engine_write_grh(&to, wqe->ah);
	if (!status)
		status = engine_copy(&to, &from, wqe->length);
	if (status)
		return status;

	if (wqe->opcode == IB_WR_SEND_WITH_INV) {
		if (!engine_invalidate(peer->ib.pd, wqe->invalidate_key))
			return IB_WC_REM_ACCESS_ERR;
		cqe.flags = IB_WC_WITH_INVALIDATE;
		cqe.invalidated_key = wqe->invalidate_key;
	} else if (wqe->opcode == IB_WR_SEND_WITH_IMM) {
		cqe.flags = IB_WC_WITH_IMM;
		cqe.immediate = wqe->immediate;
	}
	engine_complete(peer, &peer->rq, &cqe);
	return IB_WC_SUCCESS;
}

static enum ib_wc_status engine_rdma(struct card_qp *qp, struct card_qp *peer, struct card_wqe *wqe)
{
	bool is_read = wqe->opcode == IB_WR_RDMA_READ;
	struct engine_cursor local = engine_local(qp, wqe, is_read ? IB_ACCESS_LOCAL_WRITE : 0);
	struct engine_cursor remote = {
		.pd	= peer->ib.pd,
		.access	= is_read ? IB_ACCESS_REMOTE_READ : IB_ACCESS_REMOTE_WRITE,
		.sge	= &wqe->remote,
		.fault	= IB_WC_REM_ACCESS_ERR,
	};

	if (remote.access & ~peer->access)
		return IB_WC_REM_ACCESS_ERR;
	wqe->remote.length = wqe->length;
	return is_read ? engine_copy(&local, &remote, wqe->length) :
			 engine_copy(&remote, &local, wqe->length);
}

static enum ib_wc_status engine_deliver_immediate(struct card_qp *peer, const struct card_wqe *wqe,
						  u64 arrival)
{
	if (!engine_next_wqe(&peer->rq))
		return IB_WC_RNR_RETRY_EXC_ERR;
	engine_complete(peer, &peer->rq, &(struct card_cqe) {
		.due = arrival,
		.opcode = IB_WC_RECV_RDMA_WITH_IMM,
		.flags = IB_WC_WITH_IMM,
		.length = wqe->length,
		.immediate = wqe->immediate,
	});
	return IB_WC_SUCCESS;
}

static struct card_qp *engine_find_peer(struct card_qp *qp)
{
	struct card_qp *peer;

	if (qp->ib.qp_type == IB_QPT_GSI)
		return qp;
	peer = xa_load(&card_qps, qp->peer_qpn);
	if (!peer || peer->peer_qpn != qp->ib.qp_num)
		return NULL;
	return peer->state == IB_QPS_RTR || peer->state == IB_QPS_RTS ? peer : NULL;
}

/* A work request that goes over the wire. @cqe->due comes in as the present. */
static void engine_exchange(struct card_qp *qp, struct card_wqe *wqe, struct card_cqe *cqe)
{
	struct card_qp *peer = engine_find_peer(qp);
	bool is_read = wqe->opcode == IB_WR_RDMA_READ;
	u64 arrival = engine_transmit(qp, is_read ? 0 : wqe->length, cqe->due);

	cqe->due = arrival + ENGINE_FLIGHT_NS;
	cqe->length = wqe->length;
	if (!peer) {
		cqe->status = IB_WC_RETRY_EXC_ERR;
		return;
	}

	if (is_read) {
		cqe->opcode = IB_WC_RDMA_READ;
		cqe->status = engine_rdma(qp, peer, wqe);
		cqe->due = engine_transmit(peer, wqe->length, arrival);
	} else if (wqe->opcode == IB_WR_RDMA_WRITE || wqe->opcode == IB_WR_RDMA_WRITE_WITH_IMM) {
		cqe->opcode = IB_WC_RDMA_WRITE;
		cqe->status = engine_rdma(qp, peer, wqe);
		if (!cqe->status && wqe->opcode == IB_WR_RDMA_WRITE_WITH_IMM)
			cqe->status = engine_deliver_immediate(peer, wqe, arrival);
	} else {
		cqe->opcode = IB_WC_SEND;
		cqe->status = engine_send(qp, peer, wqe, arrival);
	}

	/* A responder that refuses a request fails too. */
	if (peer != qp && (cqe->status == IB_WC_REM_ACCESS_ERR || cqe->status == IB_WC_REM_OP_ERR ||
			   cqe->status == IB_WC_REM_INV_REQ_ERR))
		engine_fail(peer, arrival);
}

static void engine_execute(struct card_qp *qp, struct card_wqe *wqe, u64 now)
{
	struct card_cqe cqe = { .due = now };

	if (wqe->opcode == IB_WR_REG_MR || wqe->opcode == IB_WR_LOCAL_INV) {
		bool registers = wqe->opcode == IB_WR_REG_MR;

		cqe.due += ENGINE_FLIGHT_NS;
		cqe.opcode = registers ? IB_WC_REG_MR : IB_WC_LOCAL_INV;
		if (registers ? !engine_register(qp->ib.pd, wqe) :
				!engine_invalidate(qp->ib.pd, wqe->invalidate_key))
			cqe.status = IB_WC_MW_BIND_ERR;
	} else {
		engine_exchange(qp, wqe, &cqe);
	}

	if (cqe.status || qp->signals_all || wqe->flags & IB_SEND_SIGNALED) {
		engine_complete(qp, &qp->sq, &cqe);
	} else {
		qp->sq.executed++;
		qp->sq.last_due = max(qp->sq.last_due, cqe.due);
	}
	if (cqe.status)
		engine_fail(qp, cqe.due);
}

void engine_run(struct card_qp *qp, u64 now)
{
	struct card_wqe *wqe;

	while (qp->state == IB_QPS_RTS && (wqe = engine_next_wqe(&qp->sq)))
		engine_execute(qp, wqe, now);
	if (qp->state == IB_QPS_ERR)
		engine_fail(qp, now);
}
