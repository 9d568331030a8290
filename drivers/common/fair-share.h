/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How queues share memory that cannot be taken back, since a disk may keep it for ever.
 * The more a queue and its export have, the more they must leave free. So a lone queue
 * can have half, a lone export two thirds, and whoever comes next a share of the rest.
 */
#ifndef RBLK_COMMON_FAIR_SHARE_H
#define RBLK_COMMON_FAIR_SHARE_H

#include <common/shim.h>

/* In bytes. */
struct rblkt_holdings {
	u64 queue;
	u64 export;	/* with @queue */
	u64 free;	/* what nobody has */
};

static inline bool rblkt_within_share(const struct rblkt_holdings *now, u64 more)
{
	return more <= now->free && now->queue + now->export + 2 * more <= 2 * (now->free - more);
}

/* As others borrow, a share shrinks. The margin keeps two queues from trading chunks. */
static inline bool rblkt_beyond_share(const struct rblkt_holdings *now)
{
	return now->queue + now->export > 2 * now->free + now->queue / 4;
}

#endif
