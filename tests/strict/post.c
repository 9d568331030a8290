// SPDX-License-Identifier: GPL-2.0
/*
 * Work requests. Each is checked, given a slot, and posted by itself as a copy
 * whose completion goes to that slot first.
 */
#include "strict.h"

union strict_send_wr {
	struct ib_send_wr wr;
	struct ib_rdma_wr rdma;
	struct ib_reg_wr reg;
};

static unsigned int reads, widest_read, inline_sends;
module_param(inline_sends, uint, 0444);
MODULE_PARM_DESC(inline_sends, "Counts the messages that were sent inline");
module_param(reads, uint, 0444);
MODULE_PARM_DESC(reads, "Counts RDMA READs");
module_param(widest_read, uint, 0444);
MODULE_PARM_DESC(widest_read, "Counts the SGEs of the RDMA READ that had most");

static bool strict_slot_use(struct strict_slot *slot, u64 dma, u32 length,
			    enum dma_data_direction direction)
{
	if (!strict_bounce_use(&slot->uses[slot->nr_uses], dma, length, direction))
		return false;
	slot->nr_uses++;
	return true;
}

static bool strict_slot_use_sges(struct strict_slot *slot, const struct ib_qp *qp,
				 const struct ib_sge *sges, int count,
				 enum dma_data_direction direction)
{
	const struct ib_sge *sge;

	if (strict_broken(count <= slot->ring->max_sges, "%d SGEs on a queue made for %u",
			  count, slot->ring->max_sges))
		return false;

	for (sge = sges; sge < sges + count; sge++) {
		/* Only the start of an MR is a DMA address. */
		u32 length = sge->lkey == qp->pd->local_dma_lkey ? sge->length : 1;

		/* Mellanox's adapters take it for 2 GiB. */
		if (strict_broken(sge->length, "an SGE of no length") ||
		    !strict_slot_use(slot, sge->addr, length, direction))
			return false;
	}
	return true;
}

static bool strict_check_read(const struct ib_qp *qp, const struct ib_send_wr *wr)
{
	int most = qp->device->attrs.max_sge_rd;
	unsigned long flags;

	spin_lock_irqsave(&strict_lock, flags);
	reads++;
	widest_read = max_t(unsigned int, widest_read, wr->num_sge);
	spin_unlock_irqrestore(&strict_lock, flags);
	return !strict_broken(wr->num_sge <= most, "a READ of %d SGEs, where %d is the most",
			      wr->num_sge, most);
}

/* The adapter's driver reads an inline SGE through the CPU, so it must not be mapped. */
static bool strict_check_inline(const struct ib_send_wr *wr)
{
	const struct ib_sge *sge = wr->sg_list;
	unsigned long flags;

	spin_lock_irqsave(&strict_lock, flags);
	inline_sends++;
	spin_unlock_irqrestore(&strict_lock, flags);
	return !strict_broken(wr->num_sge == 1 && sge->length <= strict_max_inline(),
			      "%u bytes inline, where %u is the most", sge->length,
			      strict_max_inline()) &&
	       !strict_broken(PageSlab(virt_to_head_page((void *)(uintptr_t)sge->addr)),
			      "a bounce buffer's address was sent inline");
}

static void strict_damage_data(const struct ib_sge *sges, int count)
{
	if (count && strict_strikes(&strict_flip_data)) {
		sges += strict_pick(count);
		strict_flip(sges->addr, sges->length);
	}
}

/* The last SGE of a message has its entries, and any others its payload. */
static void strict_damage_message(const struct ib_qp *qp, const struct ib_send_wr *wr)
{
	const struct rblk_queue *queue = qp->qp_context;
	const struct ib_sge *sge;

	if (queue->config.send_size == sizeof(struct rblk_wire_control))
		return;
	strict_damage_data(wr->sg_list, wr->num_sge - 1);
	if (strict_strikes(&strict_flip_entry)) {
		sge = &wr->sg_list[wr->num_sge - 1];
		strict_flip(sge->addr, sge->length);
	}
}

static bool strict_register(struct strict_slot *slot, const struct ib_reg_wr *wr)
{
	enum dma_data_direction direction = wr->access & IB_ACCESS_LOCAL_WRITE ?
					    DMA_FROM_DEVICE : DMA_TO_DEVICE;

	strict_rkey_open(wr, direction);
	return strict_slot_use(slot, wr->mr->iova, 1, direction);
}

/* Copies @wr, and claims its memory for @slot. False if it breaks a rule. */
static bool strict_prepare_send(const struct ib_qp *qp, const struct ib_send_wr *wr,
				struct strict_slot *slot, union strict_send_wr *copy)
{
	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_INV:
		copy->wr = *wr;
		if (wr->send_flags & IB_SEND_INLINE ? !strict_check_inline(wr) :
		    !strict_slot_use_sges(slot, qp, wr->sg_list, wr->num_sge, DMA_TO_DEVICE))
			return false;
		strict_damage_message(qp, wr);
		return true;
	case IB_WR_RDMA_WRITE:
		copy->rdma = *rdma_wr(wr);
		if (!strict_slot_use_sges(slot, qp, wr->sg_list, wr->num_sge, DMA_TO_DEVICE))
			return false;
		strict_damage_data(wr->sg_list, wr->num_sge);
		return true;
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_READ_WITH_INV:
		copy->rdma = *rdma_wr(wr);
		return strict_check_read(qp, wr) &&
		       strict_slot_use_sges(slot, qp, wr->sg_list, wr->num_sge, DMA_FROM_DEVICE);
	case IB_WR_REG_MR:
		copy->reg = *reg_wr(wr);
		return strict_register(slot, reg_wr(wr));
	case IB_WR_LOCAL_INV:
		copy->wr = *wr;
		strict_rkey_close(qp->pd, wr->ex.invalidate_rkey);
		return true;
	default:
		return !strict_broken(false, "opcode %d is not on every adapter", wr->opcode);
	}
}

static int strict_post_one_send(struct ib_qp *qp, const struct ib_send_wr *wr)
{
	struct strict_ring *ring = &strict_queue_of(qp->send_cq)->send;
	union strict_send_wr copy;
	struct strict_slot *slot;

	if (strict_strikes(&strict_fail_post_send))
		return -EIO;
	if (strict_broken(strict_ring_has_room(ring), "the send queue of %u is full", ring->size))
		return -ENOMEM;
	slot = strict_ring_take(ring, wr->wr_cqe);
	if (!strict_prepare_send(qp, wr, slot, &copy))
		return -EINVAL;

	copy.wr.next = NULL;
	copy.wr.wr_cqe = &slot->cqe;
	return ib_post_send(qp, &copy.wr, NULL);
}

int strict_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	while (wr) {
		/* Its completion may free it. */
		const struct ib_send_wr *next = wr->next;
		int err = strict_post_one_send(qp, wr);

		if (err) {
			if (bad_wr)
				*bad_wr = wr;
			return err;
		}
		wr = next;
	}
	return 0;
}

static int strict_post_one_recv(struct ib_qp *qp, const struct ib_recv_wr *wr)
{
	struct strict_ring *ring = &strict_queue_of(qp->recv_cq)->recv;
	struct ib_recv_wr copy = *wr;
	struct strict_slot *slot;

	if (strict_strikes(&strict_fail_post_recv))
		return -EIO;
	if (strict_broken(strict_ring_has_room(ring), "the receive queue of %u is full",
			  ring->size))
		return -ENOMEM;
	slot = strict_ring_take(ring, wr->wr_cqe);
	if (!strict_slot_use_sges(slot, qp, wr->sg_list, wr->num_sge, DMA_FROM_DEVICE))
		return -EINVAL;

	copy.next = NULL;
	copy.wr_cqe = &slot->cqe;
	return ib_post_recv(qp, &copy, NULL);
}

int strict_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	while (wr) {
		const struct ib_recv_wr *next = wr->next;
		int err = strict_post_one_recv(qp, wr);

		if (err) {
			if (bad_wr)
				*bad_wr = wr;
			return err;
		}
		wr = next;
	}
	return 0;
}
