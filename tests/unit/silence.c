// SPDX-License-Identifier: GPL-2.0
/* When a path is given up, as "Giving up a path" in Documentation/dev/recovery.rst has it. */
#include "lib/unit.h"

#include <common/silence.c>

#define LIMIT_MS	5000
#define LONG_TIME	1000	/* beats */

static struct rblk_silence silence;
static unsigned int nr_paths;

static int one_path(void **state)
{
	rblk_silence_init(&silence, LIMIT_MS);
	nr_paths = 1;
	return 0;
}

static int two_paths(void **state)
{
	rblk_silence_init(&silence, LIMIT_MS);
	nr_paths = 2;
	return 0;
}

static enum rblk_silence_verdict beat(enum rblk_heard heard, bool answered)
{
	enum rblk_silence_verdict verdict;

	rblk_silence_begin_beat(&silence, nr_paths);
	verdict = rblk_silence_end_beat(&silence, heard);
	rblk_silence_note_ping(&silence, answered);
	return verdict;
}

/* The path outlasts @beats, in which its pings are answered only if it is heard. */
static void survive(unsigned int beats, enum rblk_heard heard)
{
	while (beats--)
		assert_int_equal(beat(heard, heard == RBLK_HEARD_HERE), RBLK_SILENCE_BEARABLE);
}

static void assert_outvoted_in(unsigned int beats)
{
	survive(beats - 1, RBLK_HEARD_ELSEWHERE);
	assert_int_equal(beat(RBLK_HEARD_ELSEWHERE, false), RBLK_SILENCE_OUTVOTED);
}

/* A ping misses @beats while replies to I/O go on, and is then answered. */
static void lag_for(unsigned int beats)
{
	while (beats--)
		assert_int_equal(beat(RBLK_HEARD_HERE, false), RBLK_SILENCE_BEARABLE);
	survive(1, RBLK_HEARD_HERE);
}

static void a_beat_is_500_ms_alone_and_100_among_several(void **state)
{
	assert_int_equal(rblk_silence_begin_beat(&silence, 1), 500);
	assert_int_equal(rblk_silence_begin_beat(&silence, 2), 100);
	assert_int_equal(rblk_silence_begin_beat(&silence, 1), 500);

	rblk_silence_init(&silence, 500);
	assert_int_equal(rblk_silence_begin_beat(&silence, 2), 50);
}

static void a_lone_path_is_given_up_after_5_seconds(void **state)
{
	survive(9, RBLK_HEARD_NOWHERE);
	assert_int_equal(beat(RBLK_HEARD_NOWHERE, false), RBLK_SILENCE_TOO_LONG);
	assert_int_equal(silence.silent_ms, 5000);
}

static void a_paused_target_costs_no_path_for_5_seconds(void **state)
{
	survive(49, RBLK_HEARD_NOWHERE);
	assert_int_equal(beat(RBLK_HEARD_NOWHERE, false), RBLK_SILENCE_TOO_LONG);
}

static void a_path_is_outvoted_in_4_beats(void **state)
{
	survive(LONG_TIME, RBLK_HEARD_HERE);
	assert_outvoted_in(4);
	assert_int_equal(silence.silent_ms, 400);
}

static void a_sign_of_life_starts_both_counts_again(void **state)
{
	for (int i = 0; i < LONG_TIME; i++) {
		survive(3, RBLK_HEARD_ELSEWHERE);
		survive(1, RBLK_HEARD_HERE);
	}
}

static void replies_keep_a_path_whose_ping_is_unanswered(void **state)
{
	lag_for(LONG_TIME);
}

static void twice_the_lag_is_added(void **state)
{
	lag_for(2);
	assert_outvoted_in(4 + 2 * 2);
}

static void a_late_answer_is_lag_too(void **state)
{
	survive(1, RBLK_HEARD_ELSEWHERE);
	survive(1, RBLK_HEARD_HERE);
	assert_outvoted_in(4 + 2 * 1);
}

static void lag_buys_no_more_than_10_beats(void **state)
{
	lag_for(30);
	assert_outvoted_in(10);
}

static void lag_is_forgotten(void **state)
{
	lag_for(30);
	survive(100, RBLK_HEARD_HERE);
	assert_outvoted_in(4);
}

static void after_a_common_pause_a_path_gets_10_beats(void **state)
{
	survive(4, RBLK_HEARD_NOWHERE);
	assert_outvoted_in(10);
}

static void a_pause_of_3_beats_buys_nothing(void **state)
{
	survive(3, RBLK_HEARD_NOWHERE);
	assert_outvoted_in(4);
}

static void those_10_beats_end_at_5_seconds(void **state)
{
	survive(45, RBLK_HEARD_NOWHERE);
	survive(4, RBLK_HEARD_ELSEWHERE);
	assert_int_equal(beat(RBLK_HEARD_ELSEWHERE, false), RBLK_SILENCE_TOO_LONG);
}

/* Returns the ms after which a queue whose counts stand still is taken for dead, or 0. */
static unsigned int stall_for(struct rblk_stall *stall, unsigned int ms, unsigned int nr_sent,
			      unsigned int nr_ended, bool disk_idle)
{
	for (unsigned int waited = 500; waited <= ms; waited += 500)
		if (rblk_stall_end_beat(stall, 500, nr_sent, nr_ended, disk_idle))
			return waited;
	return 0;
}

static void a_queue_is_dead_after_20_seconds_in_vain(void **state)
{
	struct rblk_stall stall = {};

	assert_int_equal(stall_for(&stall, 60000, 1, 0, true), 20000);
}

static void neither_a_slow_disk_nor_an_idle_queue_is_a_stall(void **state)
{
	struct rblk_stall stall = {};

	assert_int_equal(stall_for(&stall, 60000, 1, 0, false), 0);
	assert_int_equal(stall_for(&stall, 60000, 1, 1, true), 0);
}

/* The count of those sent has wrapped. */
static void one_request_that_ends_clears_a_stall(void **state)
{
	struct rblk_stall stall = { .nr_ended = UINT_MAX - 1 };

	assert_int_equal(stall_for(&stall, 19500, 5, UINT_MAX - 1, true), 0);
	assert_int_equal(stall_for(&stall, 60000, 5, UINT_MAX, true), 500 + 20000);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test_setup(a_beat_is_500_ms_alone_and_100_among_several, one_path),
		cmocka_unit_test_setup(a_lone_path_is_given_up_after_5_seconds, one_path),
		cmocka_unit_test_setup(a_paused_target_costs_no_path_for_5_seconds, two_paths),
		cmocka_unit_test_setup(a_path_is_outvoted_in_4_beats, two_paths),
		cmocka_unit_test_setup(a_sign_of_life_starts_both_counts_again, two_paths),
		cmocka_unit_test_setup(replies_keep_a_path_whose_ping_is_unanswered, two_paths),
		cmocka_unit_test_setup(twice_the_lag_is_added, two_paths),
		cmocka_unit_test_setup(a_late_answer_is_lag_too, two_paths),
		cmocka_unit_test_setup(lag_buys_no_more_than_10_beats, two_paths),
		cmocka_unit_test_setup(lag_is_forgotten, two_paths),
		cmocka_unit_test_setup(after_a_common_pause_a_path_gets_10_beats, two_paths),
		cmocka_unit_test_setup(a_pause_of_3_beats_buys_nothing, two_paths),
		cmocka_unit_test_setup(those_10_beats_end_at_5_seconds, two_paths),
		cmocka_unit_test(a_queue_is_dead_after_20_seconds_in_vain),
		cmocka_unit_test(neither_a_slow_disk_nor_an_idle_queue_is_a_stall),
		cmocka_unit_test(one_request_that_ends_clears_a_stall),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
