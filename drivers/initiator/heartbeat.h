/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_HEARTBEAT_H
#define RBLK_HEARTBEAT_H

#include <linux/atomic.h>
#include <linux/workqueue.h>

#include <common/silence.h>
#include <common/spec.h>

struct rblk_conn;

/* Signs of life from a volume's target. Each connection's heartbeat adds to them, with no lock. */
struct rblk_signs {
	atomic_t counts[RBLK_MAX_PATHS];	/* by slot */
	unsigned long latest;		/* in jiffies */
};

/* Part of a connection. All of it is @work's own. */
struct rblk_heartbeat {
	struct delayed_work work;
	struct rblk_silence silence;

	/* As of the last beat. */
	u64 replies;
	unsigned int own_signs;
	unsigned int other_signs;
};

static inline unsigned long rblk_signs_latest(const struct rblk_signs *signs)
{
	return READ_ONCE(signs->latest);
}

void rblk_heartbeat_init(struct rblk_conn *conn);
void rblk_heartbeat_start(struct rblk_conn *conn);
void rblk_heartbeat_stop(struct rblk_conn *conn);

#endif
