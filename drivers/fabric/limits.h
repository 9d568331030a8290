/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_LIMITS_H
#define RBLK_FABRIC_LIMITS_H

#include <rblk/fabric.h>

#define RBLK_MAX_SEND_SGES	16
#define RBLK_REPOST_BATCH	4

bool rblk_adapter_usable(struct ib_device *device);
void rblk_queue_size(const struct rblk_queue *queue, struct ib_qp_cap *cap,
		     unsigned int *nr_cqes);
unsigned int rblk_send_ring_size(unsigned int depth);
unsigned int rblk_recv_ring_size(unsigned int depth);
unsigned int rblk_send_sges(const struct rblk_queue *queue);

/* Less in a shallow queue, which then needs fewer messages. */
static inline unsigned int rblk_signal_interval(unsigned int depth)
{
	return clamp(depth, 8U, 16U);
}

/* What follows the payload in the largest message. */
static inline u32 rblk_tail_size(const struct rblk_queue_config *config, u32 entry_size)
{
	return config->shape.max_entries * entry_size + sizeof(struct rblk_wire_trailer);
}

#endif
