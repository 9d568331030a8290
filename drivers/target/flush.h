/* SPDX-License-Identifier: GPL-2.0 */
/* Judging flushes, across all of an export's queues. */
#ifndef RBLKT_FLUSH_H
#define RBLKT_FLUSH_H

#include <linux/list.h>
#include <linux/spinlock.h>

struct rblkt_command;

/* Part of its export. */
struct rblkt_flushes {
	spinlock_t lock;		/* guards the rest */
	u64 latest;			/* the number of the last to begin */
	struct list_head running;	/* in that order */
	struct list_head ended;		/* and not yet judged */
};

void rblkt_flushes_init(struct rblkt_flushes *flushes);
void rblkt_flush_begin(struct rblkt_command *command);
void rblkt_flush_end(struct rblkt_command *command);

#endif
