/* SPDX-License-Identifier: GPL-2.0 */
/* Whose commands go next to the disks that a group of exports shares. */
#ifndef RBLKT_SCHED_H
#define RBLKT_SCHED_H

#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include <common/sched-policy.h>
#include <common/text.h>

struct rblkt_command;
struct rblkt_export;
struct rblkt_queue;

/* One attachment's commands of one rank. Part of it, but under the scheduler's lock. */
struct rblkt_flow {
	struct list_head entry;		/* among the rivals, or empty */
	struct list_head throttled;
	struct rblkt_share share;
};

/* Freed when the last export of its disk group stops. */
struct rblkt_sched {
	/* Changed under rblkt_lock. */
	struct hlist_node entry;
	char name[RBLK_NAME_SIZE];
	unsigned int nr_exports;
	unsigned int nr_with_priority;	/* while 0, commands pass it by */

	spinlock_t lock;		/* guards the rest */
	struct rblkt_policy policy;
	struct list_head rivals[RBLKT_NR_RANKS];	/* the flows that were lately active */
	struct delayed_work tick;
};

int rblkt_sched_join(struct rblkt_export *export, struct rblk_reason *why);
void rblkt_sched_leave(struct rblkt_export *export);
void rblkt_flows_init(struct rblkt_flow flows[RBLKT_NR_RANKS]);
bool rblkt_flows_throttle_any(const struct rblkt_flow flows[RBLKT_NR_RANKS]);

/* Under the lock of the command's queue. */
bool rblkt_turn_ask(struct rblkt_command *command);
void rblkt_turn_at_disk(struct rblkt_command *command);
void rblkt_turn_off_disk(struct rblkt_command *command);
void rblkt_turn_end(struct rblkt_command *command);

void rblkt_turns_cancel(struct rblkt_queue *queue);

#endif
