// SPDX-License-Identifier: GPL-2.0
/*
 * Queue slots, kept as mlx4 and mlx5 keep them. Soft-RoCE rounds a queue up,
 * and frees a slot as soon as its work is done; here that takes a completion.
 */
#include "strict.h"

static struct strict_slot *strict_ring_slot(const struct strict_ring *ring, u64 number)
{
	return &ring->slots[do_div(number, ring->size)];
}

/* Frees the slots of all work requests that were posted before number @end. */
void strict_ring_retire(struct strict_ring *ring, u64 end)
{
	unsigned long flags;

	spin_lock_irqsave(&strict_lock, flags);
	for (; ring->retired < min(end, ring->posted); ring->retired++) {
		struct strict_slot *slot = strict_ring_slot(ring, ring->retired);

		while (slot->nr_uses)
			list_del(&slot->uses[--slot->nr_uses].entry);
	}
	spin_unlock_irqrestore(&strict_lock, flags);
}

static void strict_slot_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct strict_slot *slot = container_of(wc->wr_cqe, struct strict_slot, cqe);

	/* First, since the slot may be taken again at once. */
	wc->wr_cqe = slot->owner;
	strict_ring_retire(slot->ring, slot->number + 1);
	if (wc->status == IB_WC_SUCCESS && (wc->wc_flags & IB_WC_WITH_INVALIDATE))
		strict_rkey_close(strict_queue_of(cq)->pd, wc->ex.invalidate_rkey);
	wc->wr_cqe->done(cq, wc);
}

bool strict_ring_has_room(struct strict_ring *ring)
{
	unsigned long flags;
	bool room;

	spin_lock_irqsave(&strict_lock, flags);
	room = ring->posted - ring->retired < ring->size;
	spin_unlock_irqrestore(&strict_lock, flags);
	return room;
}

/* The ring must have room. The fabric layer posts to it from one place at a time. */
struct strict_slot *strict_ring_take(struct strict_ring *ring, struct ib_cqe *owner)
{
	struct strict_slot *slot;
	unsigned long flags;

	spin_lock_irqsave(&strict_lock, flags);
	slot = strict_ring_slot(ring, ring->posted);
	slot->number = ring->posted++;
	slot->owner = owner;
	spin_unlock_irqrestore(&strict_lock, flags);
	return slot;
}

int strict_ring_create(struct strict_ring *ring, u32 size, u32 max_sges)
{
	size_t i;

	ring->slots = kvcalloc(size, sizeof(*ring->slots), GFP_KERNEL);
	ring->uses = kvcalloc(size, max_sges * sizeof(*ring->uses), GFP_KERNEL);
	if (!ring->slots || !ring->uses)
		return -ENOMEM;

	ring->size = size;
	ring->max_sges = max_sges;
	for (i = 0; i < size; i++) {
		ring->slots[i].cqe.done = strict_slot_done;
		ring->slots[i].ring = ring;
		ring->slots[i].uses = &ring->uses[i * max_sges];
	}
	return 0;
}

void strict_ring_free(struct strict_ring *ring)
{
	strict_ring_retire(ring, U64_MAX);
	kvfree(ring->slots);
	kvfree(ring->uses);
}
