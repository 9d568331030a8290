// SPDX-License-Identifier: GPL-2.0
/*
 * What a command costs a disk cannot be known here, so both rules measure:
 *
 *   Ordinary commands run beside urgent ones for a tenth of the time.
 *   Rival hosts have equal shares of what the disks get done in one period.
 *
 * The second keeps the disks' own queue about one period long: a shorter one
 * gets more done than was allowed, and so raises the shares. A command waits
 * here before it takes any memory, which an urgent one might need.
 */
#include <linux/blkdev.h>
#include <linux/ktime.h>
#include <linux/slab.h>

#include "export.h"
#include "io.h"
#include "locks.h"
#include "main.h"
#include "sched.h"

#define RBLKT_PERIOD_NS		(100 * NSEC_PER_MSEC)
#define RBLKT_TICK_MS		10
/* A stream that is between two reads still counts as running. */
#define RBLKT_URGENT_GAP_NS	(100 * NSEC_PER_MSEC)
/* For how long a flow counts as a rival, and the longest that it goes unserved. */
#define RBLKT_MEMORY_NS		(2 * NSEC_PER_SEC)

#define RBLKT_TIME_RATIO	10
#define RBLKT_MAX_ALLOWANCE_NS	(20 * NSEC_PER_MSEC)
#define RBLKT_MAX_DEBT_NS	(200 * NSEC_PER_MSEC)

/* Costs are in bytes, and any command may need a seek. */
#define RBLKT_SEEK_COST		SZ_128K
#define RBLKT_MIN_WINDOW	SZ_4M
#define RBLKT_MIN_YIELDING	SZ_1M
#define RBLKT_MAX_SHARE		SZ_32M

static LIST_HEAD(rblkt_scheds);

static bool rblkt_urgent_within(const struct rblkt_sched *sched, u64 ns)
{
	return sched->contests[RBLKT_URGENT].nr_running ||
	       sched->now_ns - sched->urgent_ns < ns;
}

static void rblkt_account_time(struct rblkt_sched *sched, u64 now)
{
	s64 elapsed = (s64)(now - sched->now_ns);
	s64 allowance = sched->allowance_ns + div_s64(elapsed, RBLKT_TIME_RATIO);

	if (sched->contests[RBLKT_URGENT].nr_running) {
		sched->urgent_ns = now;
		/* Not one that waits for its host, who could so spend everyone's. */
		if (sched->contests[RBLKT_ORDINARY].nr_at_disk)
			allowance -= elapsed;
	}
	sched->now_ns = now;
	sched->allowance_ns = clamp_t(s64, allowance, -RBLKT_MAX_DEBT_NS, RBLKT_MAX_ALLOWANCE_NS);
	if (allowance <= 0)
		sched->allowance_spent = true;
	else if (allowance >= RBLKT_MAX_ALLOWANCE_NS)
		sched->allowance_spent = false;
}

static void rblkt_retire_if_idle(struct rblkt_contest *contest, struct rblkt_flow *flow)
{
	if (flow->running || !list_empty(&flow->throttled) || list_empty(&flow->entry))
		return;
	list_del_init(&flow->entry);
	contest->nr_flows--;
}

static void rblkt_begin_period(struct rblkt_sched *sched, struct rblkt_contest *contest)
{
	bool follows_on = sched->now_ns - sched->period_began_ns < 2 * RBLKT_PERIOD_NS;
	struct rblkt_flow *flow, *next;

	contest->done_before = follows_on ? contest->done : 0;
	contest->done = 0;
	list_for_each_entry_safe(flow, next, &contest->flows, entry)
		if (sched->now_ns - flow->served_ns >= RBLKT_MEMORY_NS)
			rblkt_retire_if_idle(contest, flow);
}

/* Before any change to what is running. */
static void rblkt_catch_up(struct rblkt_sched *sched)
{
	enum rblkt_rank rank;

	lockdep_assert_held(&sched->lock);

	rblkt_account_time(sched, ktime_get_ns());
	if (sched->now_ns - sched->period_began_ns < RBLKT_PERIOD_NS)
		return;
	for (rank = 0; rank < RBLKT_NR_RANKS; rank++)
		rblkt_begin_period(sched, &sched->contests[rank]);
	sched->period_began_ns = sched->now_ns;
}

static struct rblkt_flow *rblkt_flow_of(const struct rblkt_command *command)
{
	return &command->queue->flows[command->rank];
}

static bool rblkt_may_run(const struct rblkt_sched *sched, const struct rblkt_command *command)
{
	const struct rblkt_contest *contest = &sched->contests[command->rank];
	const struct rblkt_flow *flow = rblkt_flow_of(command);
	bool yields = command->rank == RBLKT_ORDINARY &&
		      rblkt_urgent_within(sched, RBLKT_MEMORY_NS);
	u64 window = yields ? RBLKT_MIN_YIELDING : RBLKT_MIN_WINDOW;
	unsigned int nr_rivals;

	if (sched->now_ns - flow->served_ns >= RBLKT_MEMORY_NS)
		return true;
	if (yields && sched->allowance_spent && rblkt_urgent_within(sched, RBLKT_URGENT_GAP_NS))
		return false;
	if (!flow->running || (!yields && contest->nr_flows == 1))
		return true;
	/* A rival with a shallow queue often has nothing running, but needs room. */
	nr_rivals = max(contest->nr_running, min(contest->nr_flows, 2U));
	window = max3(window, contest->done, contest->done_before);
	return flow->running + command->cost <= min_t(u64, div_u64(window, nr_rivals),
						      RBLKT_MAX_SHARE);
}

static void rblkt_give_turn(struct rblkt_sched *sched, struct rblkt_command *command)
{
	struct rblkt_flow *flow = rblkt_flow_of(command);

	command->throttled = false;
	flow->served_ns = sched->now_ns;
	sched->contests[command->rank].nr_running += !flow->running;
	flow->running += command->cost;
}

static void rblkt_take_back_turn(struct rblkt_sched *sched, struct rblkt_command *command)
{
	struct rblkt_contest *contest = &sched->contests[command->rank];
	struct rblkt_flow *flow = rblkt_flow_of(command);

	flow->running -= command->cost;
	contest->nr_running -= !flow->running;
	contest->nr_at_disk -= command->at_disk;
	command->at_disk = false;
	command->cost = 0;
}

/* Returns whether any of its commands is still throttled. */
static bool rblkt_serve_flow(struct rblkt_sched *sched, struct rblkt_flow *flow)
{
	struct rblkt_command *command, *next;

	list_for_each_entry_safe(command, next, &flow->throttled, entry) {
		if (!rblkt_may_run(sched, command))
			return true;
		list_del(&command->entry);
		rblkt_give_turn(sched, command);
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

	spin_lock(&sched->lock);
	rblkt_catch_up(sched);
	for (rank = 0; rank < RBLKT_NR_RANKS; rank++)
		list_for_each_entry(flow, &sched->contests[rank].flows, entry)
			if (rblkt_serve_flow(sched, flow))
				rblkt_schedule_tick(sched);
	spin_unlock(&sched->lock);
}

/* Returns false if it must wait for rblkt_queue_turn_came(). */
bool rblkt_turn_ask(struct rblkt_command *command)
{
	struct rblkt_sched *sched = command->queue->params->export->sched;
	struct rblkt_flow *flow;
	bool now;

	command->rank = rblkt_urgent(command) ? RBLKT_URGENT : RBLKT_ORDINARY;
	command->cost = RBLKT_SEEK_COST;
	if (command->wire.op != RBLK_OP_DISCARD)
		command->cost += min_t(u32, le32_to_cpu(command->wire.length), RBLKT_MAX_SHARE);
	flow = rblkt_flow_of(command);

	spin_lock(&sched->lock);
	rblkt_catch_up(sched);
	if (list_empty(&flow->entry)) {
		list_add_tail(&flow->entry, &sched->contests[command->rank].flows);
		sched->contests[command->rank].nr_flows++;
	}
	now = list_empty(&flow->throttled) && rblkt_may_run(sched, command);
	if (now) {
		rblkt_give_turn(sched, command);
	} else {
		command->throttled = true;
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
	sched->contests[command->rank].nr_at_disk += !command->at_disk;
	command->at_disk = true;
	spin_unlock(&sched->lock);
}

void rblkt_turn_end(struct rblkt_command *command)
{
	struct rblkt_sched *sched = command->queue->params->export->sched;

	spin_lock(&sched->lock);
	rblkt_catch_up(sched);
	sched->contests[command->rank].done += command->cost;
	rblkt_take_back_turn(sched, command);
	rblkt_serve_flow(sched, rblkt_flow_of(command));
	spin_unlock(&sched->lock);
}

/* For a queue that has stopped. Afterwards the scheduler knows nothing of it. */
void rblkt_turns_cancel(struct rblkt_queue *queue)
{
	struct rblkt_sched *sched = queue->params->export->sched;
	unsigned int i;

	spin_lock(&sched->lock);
	rblkt_catch_up(sched);
	for (i = 0; i < queue->fabric.config.depth; i++) {
		struct rblkt_command *command = queue->commands[i];

		if (command->throttled)
			list_del(&command->entry);
		else if (command->cost)
			rblkt_take_back_turn(sched, command);
	}
	for (i = 0; i < RBLKT_NR_RANKS; i++)
		rblkt_retire_if_idle(&sched->contests[i], &queue->flows[i]);
	spin_unlock(&sched->lock);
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
	struct rblkt_sched *sched;
	enum rblkt_rank rank;

	list_for_each_entry(sched, &rblkt_scheds, entry)
		if (!strcmp(sched->name, name))
			return sched;

	sched = kzalloc(sizeof(*sched), GFP_KERNEL);
	if (!sched)
		return NULL;
	strscpy(sched->name, name, sizeof(sched->name));
	spin_lock_init(&sched->lock);
	for (rank = 0; rank < RBLKT_NR_RANKS; rank++)
		INIT_LIST_HEAD(&sched->contests[rank].flows);
	INIT_DELAYED_WORK(&sched->tick, rblkt_tick);
	list_add(&sched->entry, &rblkt_scheds);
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
	list_del(&sched->entry);
	cancel_delayed_work_sync(&sched->tick);
	kfree(sched);
}
