/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The accounts of the target's scheduler, and its decision whether a command may
 * run. The caller has the lock, the clock and the commands that wait.
 */
#ifndef RBLK_SCHED_POLICY_H
#define RBLK_SCHED_POLICY_H

#include <common/shim.h>

enum rblkt_rank {
	RBLKT_URGENT,		/* real-time, on an export with priority */
	RBLKT_ORDINARY,
	RBLKT_NR_RANKS,
};

/* A turn goes round these in order. One that fails early skips the disk. */
enum rblkt_turn_state {
	RBLKT_TURN_NONE,
	RBLKT_TURN_GIVEN,	/* it counts against its flow's share */
	RBLKT_TURN_AT_DISK,	/* and as time at the disks */
};

/* One command's leave to run. */
struct rblkt_turn {
	enum rblkt_turn_state state;
	enum rblkt_rank rank;
	u32 cost;
};

/* The account of a flow: one attachment's commands of one rank. */
struct rblkt_share {
	u64 running;			/* cost of the commands that have their turn */
	u64 served_ns;			/* when it last got one */
};

/* The account of all flows of one rank. */
struct rblkt_contest {
	unsigned int nr_flows;		/* that are rivals; the caller counts them */
	unsigned int nr_running;	/* flows with a command that has its turn */
	unsigned int nr_at_disk;	/* commands */
	u64 done;			/* cost that has ended in this period */
	u64 done_before;		/* and in the last */
};

/* It starts as all zeroes. */
struct rblkt_policy {
	struct rblkt_contest contests[RBLKT_NR_RANKS];
	u64 now_ns;
	u64 period_began_ns;
	u64 urgent_ns;			/* when an urgent command last ran */
	s64 allowance_ns;		/* for which ordinary ones may run beside those */
	bool allowance_spent;		/* and not yet full again */
};

/* Costs are in bytes, and any command may need a seek. */
#define RBLKT_SEEK_COST		SZ_128K
#define RBLKT_MAX_SHARE		SZ_32M
/* For how long a flow counts as a rival, and the longest that it goes unserved. */
#define RBLKT_MEMORY_NS		(2 * NSEC_PER_SEC)

/* Comes before each decision, and each change of a turn. Returns whether a period began. */
bool rblkt_policy_catch_up(struct rblkt_policy *policy, u64 now_ns);

bool rblkt_policy_may_run(const struct rblkt_policy *policy, const struct rblkt_share *share,
			  const struct rblkt_turn *turn);

/* Of a command that reads or writes @length bytes. */
static inline u32 rblkt_policy_cost(u32 length)
{
	return RBLKT_SEEK_COST + min_t(u32, length, RBLKT_MAX_SHARE);
}

/* Such a flow is served at once if it has commands, and is no rival if it has none. */
static inline bool rblkt_policy_long_unserved(const struct rblkt_policy *policy,
					      const struct rblkt_share *share)
{
	return policy->now_ns - share->served_ns >= RBLKT_MEMORY_NS;
}

static inline void rblkt_policy_give(struct rblkt_policy *policy, struct rblkt_share *share,
				     struct rblkt_turn *turn)
{
	share->served_ns = policy->now_ns;
	policy->contests[turn->rank].nr_running += !share->running;
	share->running += turn->cost;
	turn->state = RBLKT_TURN_GIVEN;
}

static inline void rblkt_policy_at_disk(struct rblkt_policy *policy, struct rblkt_turn *turn)
{
	policy->contests[turn->rank].nr_at_disk += turn->state != RBLKT_TURN_AT_DISK;
	turn->state = RBLKT_TURN_AT_DISK;
}

/* Between the pieces of a command, which then waits for its host. */
static inline void rblkt_policy_off_disk(struct rblkt_policy *policy, struct rblkt_turn *turn)
{
	policy->contests[turn->rank].nr_at_disk -= turn->state == RBLKT_TURN_AT_DISK;
	turn->state = RBLKT_TURN_GIVEN;
}

/* Ends a turn without counting it as work that the disks have done. */
static inline void rblkt_policy_take_back(struct rblkt_policy *policy, struct rblkt_share *share,
					  struct rblkt_turn *turn)
{
	struct rblkt_contest *contest = &policy->contests[turn->rank];

	share->running -= turn->cost;
	contest->nr_running -= !share->running;
	contest->nr_at_disk -= turn->state == RBLKT_TURN_AT_DISK;
	turn->state = RBLKT_TURN_NONE;
}

static inline void rblkt_policy_done(struct rblkt_policy *policy, struct rblkt_share *share,
				     struct rblkt_turn *turn)
{
	policy->contests[turn->rank].done += turn->cost;
	rblkt_policy_take_back(policy, share, turn);
}

#endif
