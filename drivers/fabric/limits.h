/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_LIMITS_H
#define RBLK_FABRIC_LIMITS_H

#include <rblk/fabric.h>

#define RBLK_MAX_SEND_SGES	16
#define RBLK_REPOST_BATCH	4

bool rblk_adapter_usable(struct ib_device *device);
void rblk_queue_size(const struct rblk_queue *queue, struct ib_qp_cap *cap,
		     unsigned int *nr_cqes);
unsigned int rblk_rws_on_wire(const struct rblk_queue *queue);
unsigned int rblk_send_sges(const struct rblk_queue *queue);

/* Less in a shallow queue, which then needs fewer messages. */
static inline unsigned int rblk_signal_interval(unsigned int depth)
{
	return clamp(depth, 8U, RBLK_MAX_MESSAGES / 2);
}

/* Messages go on being sent while a whole interval awaits its completion. */
static inline unsigned int rblk_send_ring_size(unsigned int depth)
{
	return 2 * rblk_signal_interval(depth);
}

/* If tags are the credits: one for each, beside those that wait to be reposted together. */
static inline unsigned int rblk_fixed_receives(unsigned int depth)
{
	return depth + RBLK_REPOST_BATCH - 1;
}

/* What follows the payload in the largest message. */
static inline u32 rblk_tail_size(const struct rblk_queue_config *config, u32 entry_size)
{
	return config->shape.max_entries * (entry_size + config->shape.envelope_size) +
	       sizeof(struct rblk_wire_trailer) + sizeof(struct rblk_wire_mac);
}

#endif
