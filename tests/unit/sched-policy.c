// SPDX-License-Identifier: GPL-2.0
/* The scheduler's policy, on a clock that the test turns. */
#include "lib/unit.h"

#include <common/sched-policy.c>

#define MIB	SZ_1M

struct flow {
	enum rblkt_rank rank;
	struct rblkt_share share;
	struct rblkt_turn turns[256];	/* the first nr_turns are running */
	unsigned int nr_turns;
};

static struct rblkt_policy policy;
static struct flow tape, first, second, third;

static bool pass_ms(u64 ms)
{
	return rblkt_policy_catch_up(&policy, policy.now_ns + ms * NSEC_PER_MSEC);
}

static int begin(void **state)
{
	policy = (struct rblkt_policy) {};
	tape = (struct flow) { .rank = RBLKT_URGENT };
	first = (struct flow) { .rank = RBLKT_ORDINARY };
	second = first;
	third = first;
	pass_ms(60000);
	return 0;
}

/* Returns whether a command that costs 1 MiB got its turn. A flow is a rival from its first. */
static bool ask(struct flow *flow)
{
	struct rblkt_turn *turn;

	assert_true(flow->nr_turns < ARRAY_SIZE(flow->turns));
	turn = &flow->turns[flow->nr_turns];
	*turn = (struct rblkt_turn) { .rank = flow->rank, .cost = MIB };
	policy.contests[flow->rank].nr_flows += !flow->share.served_ns;
	if (!rblkt_policy_may_run(&policy, &flow->share, turn))
		return false;
	rblkt_policy_give(&policy, &flow->share, turn);
	flow->nr_turns++;
	return true;
}

static bool submit(struct flow *flow)
{
	if (!ask(flow))
		return false;
	rblkt_policy_at_disk(&policy, &flow->turns[flow->nr_turns - 1]);
	return true;
}

/* Returns how many commands the flow has running once it gets no more, or has 100. */
static unsigned int fill(struct flow *flow)
{
	while (flow->nr_turns < 100 && submit(flow))
		;
	return flow->nr_turns;
}

static void finish(struct flow *flow)
{
	while (flow->nr_turns)
		rblkt_policy_done(&policy, &flow->share, &flow->turns[--flow->nr_turns]);
}

static void get_done(struct flow *flow, unsigned int mib)
{
	while (mib--) {
		assert_true(submit(flow));
		finish(flow);
	}
}

static void any_command_costs_a_seek_and_none_more_than_a_share(void **state)
{
	assert_int_equal(rblkt_policy_cost(0), 128 * 1024);
	assert_int_equal(rblkt_policy_cost(4096), 132 * 1024);
	assert_int_equal(rblkt_policy_cost(UINT_MAX), 32 * MIB + 128 * 1024);
}

static void a_host_alone_is_never_throttled(void **state)
{
	assert_int_equal(fill(&first), 100);
}

static void rivals_have_equal_shares(void **state)
{
	assert_true(submit(&first) && submit(&second));
	assert_int_equal(fill(&first), 2);
	assert_int_equal(fill(&second), 2);

	get_done(&third, 30);
	assert_true(submit(&third));
	assert_int_equal(fill(&first), 10);
	assert_int_equal(fill(&second), 10);
	assert_int_equal(fill(&third), 10);
}

static void a_rival_between_commands_keeps_its_room(void **state)
{
	get_done(&second, 1);
	assert_int_equal(fill(&first), 2);
}

static void a_share_has_a_ceiling(void **state)
{
	get_done(&second, 200);
	assert_int_equal(fill(&first), 32);
}

static void shares_follow_the_last_period_only(void **state)
{
	get_done(&second, 20);
	assert_false(pass_ms(99));
	assert_true(pass_ms(1));
	assert_int_equal(fill(&first), 10);

	finish(&first);
	assert_true(pass_ms(200));
	assert_int_equal(fill(&first), 2);
}

static void a_cancelled_turn_leaves_no_trace(void **state)
{
	const struct rblkt_contest *contest = &policy.contests[RBLKT_ORDINARY];

	assert_true(submit(&first) && ask(&first));
	while (first.nr_turns)
		rblkt_policy_take_back(&policy, &first.share, &first.turns[--first.nr_turns]);
	assert_int_equal(first.share.running, 0);
	assert_int_equal(first.turns[0].state, RBLKT_TURN_NONE);
	assert_int_equal(contest->nr_running, 0);
	assert_int_equal(contest->nr_at_disk, 0);
	assert_int_equal(contest->done, 0);
}

static void ordinary_commands_get_a_tenth_of_the_time(void **state)
{
	unsigned int ms, ms_running = 0;

	assert_true(submit(&tape));
	for (ms = 0; ms < 10000; ms++) {
		ms_running += submit(&first);
		pass_ms(1);
		finish(&first);
	}
	assert_in_range(ms_running, 980, 1040);
}

static void ordinary_commands_stay_shallow_for_a_while(void **state)
{
	assert_true(submit(&tape));
	pass_ms(1);
	finish(&tape);
	pass_ms(1999);
	assert_int_equal(fill(&first), 1);
	pass_ms(1);
	assert_int_equal(fill(&first), 100);
}

/* Leaves @tape running, and the allowance spent by one command of @first's. */
static void overspend(unsigned int ms)
{
	assert_true(submit(&tape) && submit(&first));
	pass_ms(ms);
	finish(&first);
}

static void urgent_commands_do_not_yield(void **state)
{
	overspend(100);
	assert_false(ask(&first));
	assert_int_equal(fill(&tape), 100);
}

static void a_stream_between_two_reads_still_counts(void **state)
{
	overspend(100);
	finish(&tape);
	pass_ms(99);
	assert_false(ask(&first));
	pass_ms(1);
	assert_true(ask(&first));
}

static void nobody_goes_unserved_for_over_two_seconds(void **state)
{
	overspend(1000);
	pass_ms(999);
	assert_false(ask(&first));
	pass_ms(1);
	assert_true(ask(&first));
	assert_false(ask(&first));
}

static void a_stalled_disk_leaves_a_bounded_debt(void **state)
{
	overspend(60000);
	pass_ms(2199);
	assert_true(policy.allowance_spent);
	pass_ms(1);
	assert_false(policy.allowance_spent);
}

static void a_command_that_waits_for_its_host_spends_nothing(void **state)
{
	assert_true(submit(&tape) && ask(&first));
	get_done(&second, 1);
	pass_ms(1000);
	assert_true(ask(&second));
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test(any_command_costs_a_seek_and_none_more_than_a_share),
		cmocka_unit_test_setup(a_host_alone_is_never_throttled, begin),
		cmocka_unit_test_setup(rivals_have_equal_shares, begin),
		cmocka_unit_test_setup(a_rival_between_commands_keeps_its_room, begin),
		cmocka_unit_test_setup(a_share_has_a_ceiling, begin),
		cmocka_unit_test_setup(shares_follow_the_last_period_only, begin),
		cmocka_unit_test_setup(a_cancelled_turn_leaves_no_trace, begin),
		cmocka_unit_test_setup(ordinary_commands_get_a_tenth_of_the_time, begin),
		cmocka_unit_test_setup(ordinary_commands_stay_shallow_for_a_while, begin),
		cmocka_unit_test_setup(urgent_commands_do_not_yield, begin),
		cmocka_unit_test_setup(a_stream_between_two_reads_still_counts, begin),
		cmocka_unit_test_setup(nobody_goes_unserved_for_over_two_seconds, begin),
		cmocka_unit_test_setup(a_stalled_disk_leaves_a_bounded_debt, begin),
		cmocka_unit_test_setup(a_command_that_waits_for_its_host_spends_nothing, begin),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
