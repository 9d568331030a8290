/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_REQUEST_H
#define RBLK_REQUEST_H

#include <linux/types.h>

struct rblk_fence;

/*
 * What a request keeps from one connection to the next: blk-mq's PDU. It belongs to
 * whoever has the request, and is under the volume's lock while that is parked.
 */
struct rblk_request {
	struct list_head entry;		/* while it is parked */
	unsigned long since;		/* its first dispatch, in jiffies */
	struct rblk_fence *fence;	/* to be done before it is sent again */
	unsigned int damaged;		/* how often its data has arrived damaged */
	unsigned int failed_flushes;
	u64 covers;			/* for a flush: the journal's position as it was sent */
};

#endif
