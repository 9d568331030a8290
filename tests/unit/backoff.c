// SPDX-License-Identifier: GPL-2.0
/* When a path connects again, as "Reconnecting" in Documentation/dev/recovery.rst has it. */
#include "lib/unit.h"

#include <common/backoff.c>

#define SECOND		1000ULL
#define HOUR		(3600 * SECOND)
#define NO_JITTER	0

static struct rblk_backoff backoff;
static u64 now;

static int add_path(void **state)
{
	now = 1000 * HOUR;
	rblk_backoff_init(&backoff, now);
	return 0;
}

/* One connection, from the attempt that makes it until it ends. */
static void live_for(u64 ms)
{
	rblk_backoff_begin(&backoff, now);
	rblk_backoff_rise(&backoff, now);
	now += ms;
	rblk_backoff_fall(&backoff, now);
}

/* Returns the pause after an attempt that is refused at once. */
static unsigned int be_refused(void)
{
	rblk_backoff_begin(&backoff, now);
	return rblk_backoff_delay(&backoff, now, NO_JITTER);
}

static void a_path_reconnects_at_once(void **state)
{
	live_for(1);
	assert_int_equal(rblk_backoff_delay(&backoff, now, NO_JITTER), 0);
	live_for(HOUR);
	assert_int_equal(rblk_backoff_delay(&backoff, now, NO_JITTER), 0);
}

static void a_refused_path_tries_five_times_a_second_or_more(void **state)
{
	static const unsigned int pauses[] = { 20, 40, 80, 160, 200, 200, 200, 200, 200, 200 };

	live_for(HOUR);
	for (size_t i = 0; i < ARRAY_SIZE(pauses); i++) {
		assert_int_equal(be_refused(), pauses[i]);
		now += pauses[i];
	}
}

static void jitter_takes_off_up_to_half(void **state)
{
	unsigned int least = UINT_MAX, most = 0;

	live_for(HOUR);
	now += 10 * SECOND;
	rblk_backoff_begin(&backoff, now);
	for (u32 i = 0; i < 10000; i++) {
		unsigned int ms = rblk_backoff_delay(&backoff, now, UINT_MAX - i);

		least = min(least, ms);
		most = max(most, ms);
	}
	assert_int_equal(least, 500);
	assert_int_equal(most, 1000);
}

static void a_silent_target_is_tried_twice_a_second(void **state)
{
	live_for(HOUR);
	for (int i = 0; i < 10; i++) {
		assert_int_equal(rblk_backoff_begin(&backoff, now), 500);
		now += 500;
		assert_int_equal(rblk_backoff_delay(&backoff, now, NO_JITTER), 0);
	}
}

static void both_intervals_grow_to_a_tenth_of_the_outage(void **state)
{
	live_for(HOUR);
	now += 15 * SECOND;
	assert_int_equal(rblk_backoff_begin(&backoff, now), 1500);
	assert_int_equal(be_refused(), 1500);
}

/* The second outage is too long for 32 bits of milliseconds. */
static void they_stop_at_two_and_five_seconds(void **state)
{
	static const u64 outages[] = { 51 * SECOND, 1ULL << 32 };

	for (size_t i = 0; i < ARRAY_SIZE(outages); i++) {
		live_for(HOUR);
		now += outages[i];
		assert_int_equal(rblk_backoff_begin(&backoff, now), 5000);
		for (int attempt = 0; attempt < 100; attempt++)
			assert_int_equal(be_refused(), 2000);
	}
}

static void a_new_path_has_had_no_outage(void **state)
{
	assert_int_equal(rblk_backoff_begin(&backoff, now), 500);
	assert_int_equal(rblk_backoff_delay(&backoff, now, NO_JITTER), 20);
}

static void a_third_short_life_is_damped_for_2_to_32_s(void **state)
{
	static const unsigned int seconds[] = { 0, 0, 2, 4, 8, 16, 32, 32 };

	for (size_t i = 0; i < ARRAY_SIZE(seconds); i++) {
		/* The outage before a connection is no part of its life. */
		now += HOUR;
		live_for(30 * SECOND - 1);
		assert_int_equal(rblk_backoff_damping(&backoff), seconds[i] * SECOND);
	}
}

/* Its own end is the first of the next three falls. */
static void a_life_of_30_seconds_starts_the_count_again(void **state)
{
	for (int i = 0; i < 5; i++)
		live_for(SECOND);
	live_for(30 * SECOND);
	assert_int_equal(rblk_backoff_damping(&backoff), 0);
	live_for(SECOND);
	assert_int_equal(rblk_backoff_damping(&backoff), 0);
	live_for(SECOND);
	assert_int_equal(rblk_backoff_damping(&backoff), 2 * SECOND);
}

static void one_fall_is_damped_only_once(void **state)
{
	for (int i = 0; i < 3; i++)
		live_for(SECOND);
	be_refused();
	assert_int_equal(rblk_backoff_damping(&backoff), 0);
}

/* The last path is not damped, so this is all that keeps it from spinning. */
static void connections_that_end_at_once_are_paced(void **state)
{
	for (int i = 0; i < 100; i++)
		live_for(0);
	assert_int_equal(rblk_backoff_delay(&backoff, now, NO_JITTER), 200);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test_setup(a_path_reconnects_at_once, add_path),
		cmocka_unit_test_setup(a_refused_path_tries_five_times_a_second_or_more, add_path),
		cmocka_unit_test_setup(jitter_takes_off_up_to_half, add_path),
		cmocka_unit_test_setup(a_silent_target_is_tried_twice_a_second, add_path),
		cmocka_unit_test_setup(both_intervals_grow_to_a_tenth_of_the_outage, add_path),
		cmocka_unit_test_setup(they_stop_at_two_and_five_seconds, add_path),
		cmocka_unit_test_setup(a_new_path_has_had_no_outage, add_path),
		cmocka_unit_test_setup(a_third_short_life_is_damped_for_2_to_32_s, add_path),
		cmocka_unit_test_setup(a_life_of_30_seconds_starts_the_count_again, add_path),
		cmocka_unit_test_setup(one_fall_is_damped_only_once, add_path),
		cmocka_unit_test_setup(connections_that_end_at_once_are_paced, add_path),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
