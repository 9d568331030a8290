// SPDX-License-Identifier: GPL-2.0
/*
 * What a command costs a disk cannot be known here, so both rules measure:
 *
 *   Ordinary commands run beside urgent ones for a tenth of the time.
 *   Rival hosts have equal shares of what the disks get done in one period.
 *
 * The second keeps the disks' own queue about one period long: a shorter one
 * gets more done than was allowed, and so raises the shares.
 */
#include <common/sched-policy.h>

#define RBLKT_PERIOD_NS		(100 * NSEC_PER_MSEC)
/* A stream that is between two reads still counts as running. */
#define RBLKT_URGENT_GAP_NS	(100 * NSEC_PER_MSEC)

#define RBLKT_TIME_RATIO	10
#define RBLKT_MAX_ALLOWANCE_NS	(20 * NSEC_PER_MSEC)
#define RBLKT_MAX_DEBT_NS	(200 * NSEC_PER_MSEC)

#define RBLKT_MIN_WINDOW	SZ_4M
#define RBLKT_MIN_YIELDING	SZ_1M

static void rblkt_account_time(struct rblkt_policy *policy, u64 now_ns)
{
	s64 elapsed = (s64)(now_ns - policy->now_ns);
	s64 allowance = policy->allowance_ns + div_s64(elapsed, RBLKT_TIME_RATIO);

	if (policy->contests[RBLKT_URGENT].nr_running) {
		policy->urgent_ns = now_ns;
		/* Not one that waits for its host, who could so spend everyone's. */
		if (policy->contests[RBLKT_ORDINARY].nr_at_disk)
			allowance -= elapsed;
	}
	policy->now_ns = now_ns;

	if (allowance >= RBLKT_MAX_ALLOWANCE_NS) {
		allowance = RBLKT_MAX_ALLOWANCE_NS;
		policy->allowance_spent = false;
	} else if (allowance <= 0) {
		if (allowance < -RBLKT_MAX_DEBT_NS)
			allowance = -RBLKT_MAX_DEBT_NS;
		policy->allowance_spent = true;
	}
	policy->allowance_ns = allowance;
}

bool rblkt_policy_catch_up(struct rblkt_policy *policy, u64 now_ns)
{
	u64 age_ns = now_ns - policy->period_began_ns;
	enum rblkt_rank rank;

	rblkt_account_time(policy, now_ns);
	if (age_ns < RBLKT_PERIOD_NS)
		return false;

	for (rank = 0; rank < RBLKT_NR_RANKS; rank++) {
		struct rblkt_contest *contest = &policy->contests[rank];

		contest->done_before = age_ns < 2 * RBLKT_PERIOD_NS ? contest->done : 0;
		contest->done = 0;
	}
	policy->period_began_ns = now_ns;
	return true;
}

static bool rblkt_urgent_within(const struct rblkt_policy *policy, u64 ns)
{
	return policy->contests[RBLKT_URGENT].nr_running ||
	       policy->now_ns - policy->urgent_ns < ns;
}

bool rblkt_policy_may_run(const struct rblkt_policy *policy, const struct rblkt_share *share,
			  const struct rblkt_turn *turn)
{
	const struct rblkt_contest *contest = &policy->contests[turn->rank];
	bool yields = turn->rank == RBLKT_ORDINARY && rblkt_urgent_within(policy, RBLKT_MEMORY_NS);
	u64 window = yields ? RBLKT_MIN_YIELDING : RBLKT_MIN_WINDOW;
	unsigned int nr_rivals;

	if (rblkt_policy_long_unserved(policy, share))
		return true;
	if (yields && policy->allowance_spent && rblkt_urgent_within(policy, RBLKT_URGENT_GAP_NS))
		return false;
	if (!share->running || (!yields && contest->nr_flows == 1))
		return true;
	/* A rival with a shallow queue often has nothing running, but needs room. */
	nr_rivals = contest->nr_flows > 1 ? max(contest->nr_running, 2U) : 1;
	window = max3(window, contest->done, contest->done_before);
	return share->running + turn->cost <= min_t(u64, div_u64(window, nr_rivals),
						    RBLKT_MAX_SHARE);
}
