// SPDX-License-Identifier: GPL-2.0
/*
 * The rkeys that are open to a peer. Their pages may be unmapped only once they are
 * invalid, or once no QP of their PD can work. On iWARP a drain does not show that.
 */
#include "strict.h"

/* Of the first bounce buffers of lists. Under strict_lock. */
static LIST_HEAD(strict_open_rkeys);

void strict_rkey_open(const struct ib_reg_wr *wr, enum dma_data_direction direction)
{
	struct strict_bounce *head = strict_bounce_find(wr->mr->iova, 1, direction);
	unsigned long flags;

	/* rdma_rw looks after its own. */
	if (!head || head->shadow)
		return;
	spin_lock_irqsave(&strict_lock, flags);
	head->pd = wr->mr->pd;
	head->rkey = wr->key;
	list_add_tail(&head->open_entry, &strict_open_rkeys);
	spin_unlock_irqrestore(&strict_lock, flags);
}

void strict_rkey_close(const struct ib_pd *pd, u32 rkey)
{
	struct strict_bounce *head;
	unsigned long flags;

	spin_lock_irqsave(&strict_lock, flags);
	list_for_each_entry(head, &strict_open_rkeys, open_entry) {
		if (head->pd == pd && head->rkey == rkey) {
			list_del(&head->open_entry);
			head->pd = NULL;
			break;
		}
	}
	spin_unlock_irqrestore(&strict_lock, flags);
}

void strict_rkey_check_unmap(struct strict_bounce *head)
{
	const struct ib_pd *pd = READ_ONCE(head->pd);

	if (!pd)
		return;
	strict_broken(!rdma_protocol_iwarp(pd->device, 1) && strict_pd_drained(pd),
		      "unmapped while the peer can reach it");
	strict_rkey_close(pd, head->rkey);
}
