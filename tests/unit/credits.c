// SPDX-License-Identifier: GPL-2.0
/* Two ends of a queue, which count credits over a wire that keeps their order. */
#include "lib/unit.h"

#include <common/credits.c>

#define WIRE	(RBLK_MAX_WINDOW + 2)
#define STEPS	200000

struct end {
	struct rblk_credits credits;
	struct rblk_wire_trailer incoming[WIRE];
	unsigned int nr_taken, nr_handled;	/* of its receives */
	unsigned int nr_empty;			/* messages that it has sent */
	bool may_borrow;
};

static struct end ends[2];

static void top_up(struct end *end)
{
	unsigned int most = end->may_borrow ? end->credits.window : RBLK_FIRST_CREDITS;

	end->credits.posted = max(end->credits.posted, most + 1);
}

static void start(bool may_borrow)
{
	for (int i = 0; i < 2; i++) {
		ends[i] = (struct end) { .may_borrow = may_borrow };
		rblk_credits_init_counted(&ends[i].credits, 128);
		top_up(&ends[i]);
	}
}

/* Whatever a case is about, a message must find a receive. */
static void transmit(int from, unsigned int nr_entries)
{
	struct rblk_wire_trailer trailer = { .nr_entries = cpu_to_le16(nr_entries) };
	struct end *peer = &ends[!from];

	rblk_credits_spend(&ends[from].credits, &trailer);
	assert_in_range(peer->nr_taken - peer->nr_handled, 0, peer->credits.posted - 1);
	peer->incoming[peer->nr_taken++ % WIRE] = trailer;
	ends[from].nr_empty += !nr_entries;
}

static bool try_to_send(int from)
{
	if (!rblk_credits_may_send(&ends[from].credits))
		return false;
	transmit(from, 1);
	return true;
}

static bool send_if_due(int from)
{
	if (!rblk_credits_message_due(&ends[from].credits))
		return false;
	transmit(from, 0);
	return true;
}

static bool handle(int at)
{
	struct end *end = &ends[at];
	const struct rblk_wire_trailer *trailer = &end->incoming[end->nr_handled % WIRE];

	if (end->nr_handled == end->nr_taken)
		return false;
	end->nr_handled++;
	assert_true(rblk_credits_receive(&end->credits, trailer));
	end->credits.posted += rblk_credits_is_note(&end->credits, trailer);
	top_up(end);
	return true;
}

/* The messages that are only for credits must not keep each other going. */
static void settle(void)
{
	int steps = 0;

	while (handle(0) || handle(1) || send_if_due(0) || send_if_due(1))
		assert_in_range(++steps, 0, 8 * WIRE);
}

static void flood(int from, int count)
{
	while (count--)
		if (!try_to_send(from))
			settle();
	settle();
}

static void one_request_at_a_time_needs_nothing_more(void **state)
{
	start(true);
	for (int i = 0; i < 100; i++) {
		assert_true(try_to_send(i % 2));
		settle();
	}
	for (int i = 0; i < 2; i++) {
		assert_int_equal(ends[i].nr_empty, 0);
		assert_true(rblk_credits_at_rest(&ends[i].credits));
	}
}

static void the_window_grows_with_a_flood_and_goes_when_idle(void **state)
{
	start(true);
	flood(0, 300);
	assert_int_equal(ends[1].credits.posted, RBLK_MAX_WINDOW + 1);

	rblk_credits_decay(&ends[1].credits);
	settle();
	assert_int_equal(ends[1].credits.posted, RBLK_MAX_WINDOW + 1);
	rblk_credits_decay(&ends[1].credits);
	settle();
	assert_int_equal(ends[1].credits.posted, RBLK_FIRST_CREDITS + 1);
	assert_true(rblk_credits_at_rest(&ends[1].credits));
}

static void a_light_load_halves_the_window(void **state)
{
	start(true);
	flood(0, 300);
	rblk_credits_decay(&ends[1].credits);
	flood(1, 1);
	flood(0, 1);
	rblk_credits_decay(&ends[1].credits);
	settle();
	assert_int_equal(ends[1].credits.posted, RBLK_MAX_WINDOW / 2 + 1);
}

static void take_a_step(int at)
{
	long what = random() % 100;

	if (what < 40)
		try_to_send(at);
	else if (what < 80)
		handle(at);
	else if (what < 98)
		send_if_due(at);
	else
		rblk_credits_decay(&ends[at].credits);
}

static void a_random_run_never_leaves_an_end_without_credit(void **state)
{
	for (int may_borrow = 0; may_borrow < 2; may_borrow++) {
		start(may_borrow);
		srandom(may_borrow);
		for (int step = 1; step < STEPS; step++) {
			take_a_step(random() % 2);
			if (step % 500)
				continue;
			settle();
			assert_true(rblk_credits_may_send(&ends[0].credits));
			assert_true(rblk_credits_may_send(&ends[1].credits));
		}
	}
}

static bool takes(unsigned int nr_entries, unsigned int credits, unsigned int flags)
{
	const struct rblk_wire_trailer trailer = {
		.nr_entries = cpu_to_le16(nr_entries),
		.credits = cpu_to_le16(credits),
		.flags = cpu_to_le16(flags),
	};

	return rblk_credits_receive(&ends[0].credits, &trailer);
}

static void start_without_credit(void)
{
	start(false);
	while (try_to_send(0))
		;
}

static void breaches_are_refused(void **state)
{
	start(false);
	assert_true(takes(1, 0, 0) && takes(1, 0, 0));
	assert_false(takes(1, 0, 0));

	start(false);
	assert_true(takes(1, RBLK_MAX_CREDITS - RBLK_FIRST_CREDITS, 0));
	assert_false(takes(1, 1, 0));

	start(false);
	assert_false(takes(0, 1, RBLK_TRAILER_NOTE));
	start_without_credit();
	assert_false(takes(0, 0, RBLK_TRAILER_NOTE));
	start_without_credit();
	assert_false(takes(1, 1, RBLK_TRAILER_NOTE));
	start_without_credit();
	assert_true(takes(0, 1, RBLK_TRAILER_NOTE));
}

static void without_the_feature_the_fields_are_reserved(void **state)
{
	struct rblk_wire_trailer trailer = { .nr_entries = cpu_to_le16(1) };

	rblk_credits_init_fixed(&ends[0].credits, 7);
	ends[0].credits.posted = 7;
	assert_true(takes(1, 0xffff, 0xffff));
	rblk_credits_spend(&ends[0].credits, &trailer);
	assert_int_equal(trailer.credits | trailer.recall | trailer.flags, 0);
	assert_true(rblk_credits_may_send(&ends[0].credits));
	assert_false(rblk_credits_message_due(&ends[0].credits));
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test(one_request_at_a_time_needs_nothing_more),
		cmocka_unit_test(the_window_grows_with_a_flood_and_goes_when_idle),
		cmocka_unit_test(a_light_load_halves_the_window),
		cmocka_unit_test(a_random_run_never_leaves_an_end_without_credit),
		cmocka_unit_test(breaches_are_refused),
		cmocka_unit_test(without_the_feature_the_fields_are_reserved),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
