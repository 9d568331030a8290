// SPDX-License-Identifier: GPL-2.0
/*
 * Throttling the commands of a disk group, as common/sched-policy.c decides. A
 * command waits here before it takes any memory, which an urgent one might need.
 */
#include <linux/blkdev.h>
#include <linux/hashtable.h>
#include <linux/ktime.h>
#include <linux/slab.h>

#include <common/sched-policy.h>

#include "export.h"
#include "io.h"
#include "locks.h"
#include "main.h"
#include "sched.h"

#define RBLKT_TICK_MS		10

/* Under rblkt_lock. */
static DEFINE_HASHTABLE(rblkt_scheds, RBLKT_HASH_BITS);

static void rblkt_retire_if_idle(struct rblkt_sched *sched, enum rblkt_rank rank,
				 struct rblkt_flow *flow)
{
	if (flow->share.running || !list_empty(&flow->throttled) || list_empty(&flow->entry))
		return;
	list_del_init(&flow->entry);
	sched->policy.contests[rank].nr_flows--;
}

static void rblkt_retire_former_rivals(struct rblkt_sched *sched)
{
	struct rblkt_flow *flow, *next;
	enum rblkt_rank rank;

	for (rank = 0; rank < RBLKT_NR_RANKS; rank++)
		list_for_each_entry_safe(flow, next, &sched->rivals[rank], entry)
			if (rblkt_policy_long_unserved(&sched->policy, &flow->share))
				rblkt_retire_if_idle(sched, rank, flow);
}

/* Before any change to what is running. */
static void rblkt_catch_up(struct rblkt_sched *sched)
{
	lockdep_assert_held(&sched->lock);

	if (unlikely(rblkt_policy_catch_up(&sched->policy, ktime_get_ns())))
		rblkt_retire_former_rivals(sched);
}

static struct rblkt_flow *rblkt_flow_of(const struct rblkt_command *command)
{
	return &command->queue->flows[command->turn.rank];
}

/* Returns whether any of its commands is still throttled. */
static bool rblkt_serve_flow(struct rblkt_sched *sched, struct rblkt_flow *flow)
{
	struct rblkt_command *command, *next;

	list_for_each_entry_safe(command, next, &flow->throttled, entry) {
		if (!rblkt_policy_may_run(&sched->policy, &flow->share, &command->turn))
			return true;
		list_del(&command->entry);
		rblkt_policy_give(&sched->policy, &flow->share, &command->turn);
		rblkt_queue_turn_came(command);
	}
	return false;
}

static void rblkt_schedule_tick(struct rblkt_sched *sched)
{
	queue_delayed_work(rblkt_io_wq, &sched->tick, msecs_to_jiffies(RBLKT_TICK_MS));
}

static void rblkt_tick(struct work_struct *work)
{
	struct rblkt_sched *sched = container_of(work, struct rblkt_sched, tick.work);
	struct rblkt_flow *flow;
	enum rblkt_rank rank;

	spin_lock_bh(&sched->lock);
	rblkt_catch_up(sched);
	for (rank = 0; rank < RBLKT_NR_RANKS; rank++)
		list_for_each_entry(flow, &sched->rivals[rank], entry)
			if (rblkt_serve_flow(sched, flow))
				rblkt_schedule_tick(sched);
	spin_unlock_bh(&sched->lock);
}

/* Returns false if it must wait for rblkt_queue_turn_came(). */
bool rblkt_turn_ask(struct rblkt_command *command)
{
	struct rblkt_sched *sched = command->queue->params->export->sched;
	enum rblkt_rank rank = rblkt_urgent(command) ? RBLKT_URGENT : RBLKT_ORDINARY;
	struct rblkt_flow *flow = &command->queue->flows[rank];
	bool now;

	command->turn.rank = rank;
	command->turn.cost = rblkt_policy_cost(command->wire.op == RBLK_OP_DISCARD ? 0 :
					       le32_to_cpu(command->wire.length));

	spin_lock(&sched->lock);
	rblkt_catch_up(sched);
	if (list_empty(&flow->entry)) {
		list_add_tail(&flow->entry, &sched->rivals[rank]);
		sched->policy.contests[rank].nr_flows++;
	}
	now = list_empty(&flow->throttled) &&
	      rblkt_policy_may_run(&sched->policy, &flow->share, &command->turn);
	if (now) {
		rblkt_policy_give(&sched->policy, &flow->share, &command->turn);
	} else {
		rblkt_change_state(command, RBLKT_THROTTLED);
		list_add_tail(&command->entry, &flow->throttled);
		rblkt_schedule_tick(sched);
	}
	spin_unlock(&sched->lock);
	return now;
}

void rblkt_turn_at_disk(struct rblkt_command *command)
{
	struct rblkt_sched *sched = command->queue->params->export->sched;

	spin_lock(&sched->lock);
	rblkt_catch_up(sched);
	rblkt_policy_at_disk(&sched->policy, &command->turn);
	spin_unlock(&sched->lock);
}

void rblkt_turn_off_disk(struct rblkt_command *command)
{
	struct rblkt_sched *sched = command->queue->params->export->sched;

	spin_lock(&sched->lock);
	rblkt_catch_up(sched);
	rblkt_policy_off_disk(&sched->policy, &command->turn);
	spin_unlock(&sched->lock);
}

void rblkt_turn_end(struct rblkt_command *command)
{
	struct rblkt_sched *sched = command->queue->params->export->sched;
	struct rblkt_flow *flow = rblkt_flow_of(command);

	spin_lock(&sched->lock);
	rblkt_catch_up(sched);
	rblkt_policy_done(&sched->policy, &flow->share, &command->turn);
	rblkt_serve_flow(sched, flow);
	spin_unlock(&sched->lock);
}

/* For a queue that has stopped. Afterwards the scheduler knows nothing of it. */
void rblkt_turns_cancel(struct rblkt_queue *queue)
{
	struct rblkt_sched *sched = queue->params->export->sched;
	unsigned int i;

	spin_lock_bh(&sched->lock);
	rblkt_catch_up(sched);
	for (i = 0; i < queue->fabric.config.depth; i++) {
		struct rblkt_command *command = &queue->commands[i];

		if (rblkt_in_state(command, RBLKT_THROTTLED))
			list_del(&command->entry);
		else if (rblkt_has_turn(command))
			rblkt_policy_take_back(&sched->policy, &rblkt_flow_of(command)->share,
					       &command->turn);
	}
	for (i = 0; i < RBLKT_NR_RANKS; i++)
		rblkt_retire_if_idle(sched, i, &queue->flows[i]);
	spin_unlock_bh(&sched->lock);
}

void rblkt_flows_init(struct rblkt_flow flows[RBLKT_NR_RANKS])
{
	enum rblkt_rank rank;

	for (rank = 0; rank < RBLKT_NR_RANKS; rank++) {
		INIT_LIST_HEAD(&flows[rank].entry);
		INIT_LIST_HEAD(&flows[rank].throttled);
	}
}

/* Without the lock, so the answer may be out of date. */
bool rblkt_flows_throttle_any(const struct rblkt_flow flows[RBLKT_NR_RANKS])
{
	return !list_empty(&flows[RBLKT_URGENT].throttled) ||
	       !list_empty(&flows[RBLKT_ORDINARY].throttled);
}

static struct rblkt_sched *rblkt_sched_find_or_create(const char *name)
{
	u32 hash = rblkt_hash(name, strlen(name));
	struct rblkt_sched *sched;
	enum rblkt_rank rank;

	hash_for_each_possible(rblkt_scheds, sched, entry, hash)
		if (!strcmp(sched->name, name))
			return sched;

	sched = kzalloc(sizeof(*sched), GFP_KERNEL);
	if (!sched)
		return NULL;
	strscpy(sched->name, name, sizeof(sched->name));
	spin_lock_init(&sched->lock);
	for (rank = 0; rank < RBLKT_NR_RANKS; rank++)
		INIT_LIST_HEAD(&sched->rivals[rank]);
	INIT_DELAYED_WORK(&sched->tick, rblkt_tick);
	hash_add(rblkt_scheds, &sched->entry, hash);
	return sched;
}

/* The export's disk must be open. */
int rblkt_sched_join(struct rblkt_export *export, struct rblk_reason *why)
{
	const char *group = export->settings.disk_group;
	struct rblkt_sched *sched;

	lockdep_assert_held(&rblkt_lock);

	sched = rblkt_sched_find_or_create(*group ? group :
					   export->disk.bdev->bd_disk->disk_name);
	if (!sched)
		return rblk_explain(why, -ENOMEM, "out of memory");
	sched->nr_exports++;
	WRITE_ONCE(sched->nr_with_priority,
		   sched->nr_with_priority + export->settings.priority);
	export->sched = sched;
	return 0;
}

/* Once the export has no queues, whether or not it has joined. */
void rblkt_sched_leave(struct rblkt_export *export)
{
	struct rblkt_sched *sched = export->sched;

	lockdep_assert_held(&rblkt_lock);

	if (!sched)
		return;
	export->sched = NULL;
	WRITE_ONCE(sched->nr_with_priority,
		   sched->nr_with_priority - export->settings.priority);
	if (--sched->nr_exports)
		return;
	hash_del(&sched->entry);
	cancel_delayed_work_sync(&sched->tick);
	kfree(sched);
}
