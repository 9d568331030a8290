/* SPDX-License-Identifier: GPL-2.0 */
/* Whose commands go next to the disks that a group of exports shares. */
#ifndef RBLKT_SCHED_H
#define RBLKT_SCHED_H

#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include <common/text.h>

struct rblkt_command;
struct rblkt_export;
struct rblkt_queue;

enum rblkt_rank {
	RBLKT_URGENT,		/* real-time, on an export with priority */
	RBLKT_ORDINARY,
	RBLKT_NR_RANKS,
};

/* One attachment's commands of one rank. Under the scheduler's lock. */
struct rblkt_flow {
	struct list_head entry;		/* in its contest, while it is active */
	struct list_head throttled;
	u64 running;			/* cost of the commands that have their turn */
	u64 served_ns;			/* when it last got one */
};

/* The flows of one rank. */
struct rblkt_contest {
	struct list_head flows;
	unsigned int nr_flows;
	unsigned int nr_running;	/* flows with a command that has its turn */
	unsigned int nr_at_disk;	/* commands */
	u64 done;			/* cost that has ended in this period */
	u64 done_before;		/* and in the last */
};

/* Freed when the last export of its disk group stops. */
struct rblkt_sched {
	/* Changed under rblkt_lock. */
	struct list_head entry;
	char name[RBLK_NAME_SIZE];
	unsigned int nr_exports;
	unsigned int nr_with_priority;	/* while 0, commands pass it by */

	spinlock_t lock;		/* guards the rest */
	struct rblkt_contest contests[RBLKT_NR_RANKS];
	u64 now_ns;
	u64 period_began_ns;
	u64 urgent_ns;			/* when an urgent command last ran */
	s64 allowance_ns;		/* for which ordinary ones may run beside those */
	bool allowance_spent;		/* and not yet full again */
	struct delayed_work tick;
};

int rblkt_sched_join(struct rblkt_export *export, struct rblk_reason *why);
void rblkt_sched_leave(struct rblkt_export *export);
void rblkt_flows_init(struct rblkt_flow flows[RBLKT_NR_RANKS]);
bool rblkt_flows_throttle_any(const struct rblkt_flow flows[RBLKT_NR_RANKS]);
bool rblkt_turn_ask(struct rblkt_command *command);
void rblkt_turn_at_disk(struct rblkt_command *command);
void rblkt_turn_end(struct rblkt_command *command);
void rblkt_turns_cancel(struct rblkt_queue *queue);

#endif
