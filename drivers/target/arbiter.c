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
#include "target.h"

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

static LIST_HEAD(rblkt_arbiters);

static bool rblkt_urgent_within(const struct rblkt_arbiter *arbiter, u64 ns)
{
	return arbiter->contests[RBLKT_URGENT].nr_running ||
	       arbiter->now_ns - arbiter->urgent_ns < ns;
}

static void rblkt_account_time(struct rblkt_arbiter *arbiter, u64 now)
{
	s64 elapsed = (s64)(now - arbiter->now_ns);
	s64 allowance = arbiter->allowance_ns + div_s64(elapsed, RBLKT_TIME_RATIO);

	if (arbiter->contests[RBLKT_URGENT].nr_running) {
		arbiter->urgent_ns = now;
		/* Not one that waits for its host, who could so spend everyone's. */
		if (arbiter->contests[RBLKT_ORDINARY].nr_at_disk)
			allowance -= elapsed;
	}
	arbiter->now_ns = now;
	arbiter->allowance_ns = clamp_t(s64, allowance, -RBLKT_MAX_DEBT_NS, RBLKT_MAX_ALLOWANCE_NS);
	if (allowance <= 0)
		arbiter->allowance_spent = true;
	else if (allowance >= RBLKT_MAX_ALLOWANCE_NS)
		arbiter->allowance_spent = false;
}

static void rblkt_retire_if_idle(struct rblkt_contest *contest, struct rblkt_flow *flow)
{
	if (flow->running || !list_empty(&flow->held) || list_empty(&flow->entry))
		return;
	list_del_init(&flow->entry);
	contest->nr_flows--;
}

static void rblkt_begin_period(struct rblkt_arbiter *arbiter, struct rblkt_contest *contest)
{
	bool follows_on = arbiter->now_ns - arbiter->period_began_ns < 2 * RBLKT_PERIOD_NS;
	struct rblkt_flow *flow, *next;

	contest->done_before = follows_on ? contest->done : 0;
	contest->done = 0;
	list_for_each_entry_safe(flow, next, &contest->flows, entry)
		if (arbiter->now_ns - flow->served_ns >= RBLKT_MEMORY_NS)
			rblkt_retire_if_idle(contest, flow);
}

/* Before any change to what is running. */
static void rblkt_catch_up(struct rblkt_arbiter *arbiter)
{
	enum rblkt_rank rank;

	lockdep_assert_held(&arbiter->lock);

	rblkt_account_time(arbiter, ktime_get_ns());
	if (arbiter->now_ns - arbiter->period_began_ns < RBLKT_PERIOD_NS)
		return;
	for (rank = 0; rank < RBLKT_NR_RANKS; rank++)
		rblkt_begin_period(arbiter, &arbiter->contests[rank]);
	arbiter->period_began_ns = arbiter->now_ns;
}

static struct rblkt_flow *rblkt_flow_of(const struct rblkt_command *command)
{
	return &command->queue->flows[command->rank];
}

static bool rblkt_may_run(const struct rblkt_arbiter *arbiter, const struct rblkt_command *command)
{
	const struct rblkt_contest *contest = &arbiter->contests[command->rank];
	const struct rblkt_flow *flow = rblkt_flow_of(command);
	bool yields = command->rank == RBLKT_ORDINARY &&
		      rblkt_urgent_within(arbiter, RBLKT_MEMORY_NS);
	u64 window = yields ? RBLKT_MIN_YIELDING : RBLKT_MIN_WINDOW;
	unsigned int nr_rivals;

	if (arbiter->now_ns - flow->served_ns >= RBLKT_MEMORY_NS)
		return true;
	if (yields && arbiter->allowance_spent && rblkt_urgent_within(arbiter, RBLKT_URGENT_GAP_NS))
		return false;
	if (!flow->running || (!yields && contest->nr_flows == 1))
		return true;
	/* A rival with a shallow queue often has nothing running, but needs room. */
	nr_rivals = max(contest->nr_running, min(contest->nr_flows, 2U));
	window = max3(window, contest->done, contest->done_before);
	return flow->running + command->cost <= min_t(u64, div_u64(window, nr_rivals),
						      RBLKT_MAX_SHARE);
}

static void rblkt_give_turn(struct rblkt_arbiter *arbiter, struct rblkt_command *command)
{
	struct rblkt_flow *flow = rblkt_flow_of(command);

	command->held = false;
	flow->served_ns = arbiter->now_ns;
	arbiter->contests[command->rank].nr_running += !flow->running;
	flow->running += command->cost;
}

static void rblkt_take_back_turn(struct rblkt_arbiter *arbiter, struct rblkt_command *command)
{
	struct rblkt_contest *contest = &arbiter->contests[command->rank];
	struct rblkt_flow *flow = rblkt_flow_of(command);

	flow->running -= command->cost;
	contest->nr_running -= !flow->running;
	contest->nr_at_disk -= command->at_disk;
	command->at_disk = false;
	command->cost = 0;
}

/* Returns whether it still holds any. */
static bool rblkt_serve_flow(struct rblkt_arbiter *arbiter, struct rblkt_flow *flow)
{
	struct rblkt_command *command, *next;

	list_for_each_entry_safe(command, next, &flow->held, entry) {
		if (!rblkt_may_run(arbiter, command))
			return true;
		list_del(&command->entry);
		rblkt_give_turn(arbiter, command);
		rblkt_queue_turn_came(command);
	}
	return false;
}

static void rblkt_schedule_tick(struct rblkt_arbiter *arbiter)
{
	queue_delayed_work(rblkt_io_wq, &arbiter->tick, msecs_to_jiffies(RBLKT_TICK_MS));
}

static void rblkt_tick(struct work_struct *work)
{
	struct rblkt_arbiter *arbiter = container_of(work, struct rblkt_arbiter, tick.work);
	struct rblkt_flow *flow;
	enum rblkt_rank rank;

	spin_lock(&arbiter->lock);
	rblkt_catch_up(arbiter);
	for (rank = 0; rank < RBLKT_NR_RANKS; rank++)
		list_for_each_entry(flow, &arbiter->contests[rank].flows, entry)
			if (rblkt_serve_flow(arbiter, flow))
				rblkt_schedule_tick(arbiter);
	spin_unlock(&arbiter->lock);
}

/* Returns false if it must wait for rblkt_queue_turn_came(). */
bool rblkt_turn_ask(struct rblkt_command *command)
{
	struct rblkt_arbiter *arbiter = command->queue->terms->export->arbiter;
	struct rblkt_flow *flow;
	bool now;

	command->rank = rblkt_urgent(command) ? RBLKT_URGENT : RBLKT_ORDINARY;
	command->cost = RBLKT_SEEK_COST;
	if (command->wire.op != RBLK_OP_DISCARD)
		command->cost += min_t(u32, le32_to_cpu(command->wire.length), RBLKT_MAX_SHARE);
	flow = rblkt_flow_of(command);

	spin_lock(&arbiter->lock);
	rblkt_catch_up(arbiter);
	if (list_empty(&flow->entry)) {
		list_add_tail(&flow->entry, &arbiter->contests[command->rank].flows);
		arbiter->contests[command->rank].nr_flows++;
	}
	now = list_empty(&flow->held) && rblkt_may_run(arbiter, command);
	if (now) {
		rblkt_give_turn(arbiter, command);
	} else {
		command->held = true;
		list_add_tail(&command->entry, &flow->held);
		rblkt_schedule_tick(arbiter);
	}
	spin_unlock(&arbiter->lock);
	return now;
}

void rblkt_turn_at_disk(struct rblkt_command *command)
{
	struct rblkt_arbiter *arbiter = command->queue->terms->export->arbiter;

	spin_lock(&arbiter->lock);
	rblkt_catch_up(arbiter);
	arbiter->contests[command->rank].nr_at_disk += !command->at_disk;
	command->at_disk = true;
	spin_unlock(&arbiter->lock);
}

void rblkt_turn_end(struct rblkt_command *command)
{
	struct rblkt_arbiter *arbiter = command->queue->terms->export->arbiter;

	spin_lock(&arbiter->lock);
	rblkt_catch_up(arbiter);
	arbiter->contests[command->rank].done += command->cost;
	rblkt_take_back_turn(arbiter, command);
	rblkt_serve_flow(arbiter, rblkt_flow_of(command));
	spin_unlock(&arbiter->lock);
}

/* For a queue that has stopped. Afterwards the arbiter knows nothing of it. */
void rblkt_turns_cancel(struct rblkt_queue *queue)
{
	struct rblkt_arbiter *arbiter = queue->terms->export->arbiter;
	unsigned int i;

	spin_lock(&arbiter->lock);
	rblkt_catch_up(arbiter);
	for (i = 0; i < queue->fabric.config.depth; i++) {
		struct rblkt_command *command = queue->commands[i];

		if (command->held)
			list_del(&command->entry);
		else if (command->cost)
			rblkt_take_back_turn(arbiter, command);
	}
	for (i = 0; i < RBLKT_NR_RANKS; i++)
		rblkt_retire_if_idle(&arbiter->contests[i], &queue->flows[i]);
	spin_unlock(&arbiter->lock);
}

void rblkt_flows_init(struct rblkt_flow flows[RBLKT_NR_RANKS])
{
	enum rblkt_rank rank;

	for (rank = 0; rank < RBLKT_NR_RANKS; rank++) {
		INIT_LIST_HEAD(&flows[rank].entry);
		INIT_LIST_HEAD(&flows[rank].held);
	}
}

/* Without the lock, so the answer may be out of date. */
bool rblkt_flows_hold_any(const struct rblkt_flow flows[RBLKT_NR_RANKS])
{
	return !list_empty(&flows[RBLKT_URGENT].held) || !list_empty(&flows[RBLKT_ORDINARY].held);
}

static struct rblkt_arbiter *rblkt_arbiter_find_or_create(const char *name)
{
	struct rblkt_arbiter *arbiter;
	enum rblkt_rank rank;

	list_for_each_entry(arbiter, &rblkt_arbiters, entry)
		if (!strcmp(arbiter->name, name))
			return arbiter;

	arbiter = kzalloc(sizeof(*arbiter), GFP_KERNEL);
	if (!arbiter)
		return NULL;
	strscpy(arbiter->name, name, sizeof(arbiter->name));
	spin_lock_init(&arbiter->lock);
	for (rank = 0; rank < RBLKT_NR_RANKS; rank++)
		INIT_LIST_HEAD(&arbiter->contests[rank].flows);
	INIT_DELAYED_WORK(&arbiter->tick, rblkt_tick);
	list_add(&arbiter->entry, &rblkt_arbiters);
	return arbiter;
}

/* The export's disk must be open. */
int rblkt_arbiter_join(struct rblkt_export *export, struct rblk_reason *why)
{
	const char *group = export->settings.disk_group;
	struct rblkt_arbiter *arbiter;

	lockdep_assert_held(&rblkt_lock);

	arbiter = rblkt_arbiter_find_or_create(*group ? group :
					       export->disk.bdev->bd_disk->disk_name);
	if (!arbiter)
		return rblk_explain(why, -ENOMEM, "out of memory");
	arbiter->nr_exports++;
	WRITE_ONCE(arbiter->nr_with_priority,
		   arbiter->nr_with_priority + export->settings.priority);
	export->arbiter = arbiter;
	return 0;
}

/* Once the export has no queues, whether or not it has joined. */
void rblkt_arbiter_leave(struct rblkt_export *export)
{
	struct rblkt_arbiter *arbiter = export->arbiter;

	lockdep_assert_held(&rblkt_lock);

	if (!arbiter)
		return;
	export->arbiter = NULL;
	WRITE_ONCE(arbiter->nr_with_priority,
		   arbiter->nr_with_priority - export->settings.priority);
	if (--arbiter->nr_exports)
		return;
	list_del(&arbiter->entry);
	cancel_delayed_work_sync(&arbiter->tick);
	kfree(arbiter);
}
