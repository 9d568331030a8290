// SPDX-License-Identifier: GPL-2.0
/* Where send buffers are placed, and when a message must be signalled to get them back. */
#include "lib/unit.h"

#include <common/send-map.h>

#define UNIT		RBLK_SEND_BUF_UNIT
#define LARGEST		RBLK_CHUNK_SIZE
#define PLACE		RBLK_UNITS_PER_CHUNK
#define NO_ROOM		(-1L)
#define STEPS		20000

/* In chunks: the least, what an I/O queue owns, an odd number, and a deep queue's. */
static const unsigned int sizes[] = { 1, 2, 5, 56 };

static struct rblk_send_map map;

/* The model: the length of the buffer that starts at each unit, or 0. */
static u32 lengths[RBLK_MAX_SEND_CHUNKS * PLACE];

static void start(unsigned int nr_chunks)
{
	memset(lengths, 0, sizeof(lengths));
	map = (struct rblk_send_map) { .chunk_shift = 3, .nr_chunks = nr_chunks };
	srandom(nr_chunks);
}

static long nr_units(void)
{
	return (long)map.nr_chunks * PLACE;
}

static bool overlaps(long first, u32 length)
{
	long other = first > PLACE ? first - PLACE : 0;

	for (; other * UNIT < first * UNIT + length; other++)
		if (lengths[other] && other * UNIT + lengths[other] > first * UNIT)
			return true;
	return false;
}

/* Whatever a case is about, no buffer may overlap another, cross a chunk or leave the area. */
static long take(u32 length)
{
	unsigned long first, last_byte;

	if (!rblk_send_map_take(&map, length, &first))
		return NO_ROOM;
	last_byte = first * UNIT + length - 1;
	assert_in_range(last_byte, 0, nr_units() * UNIT - 1);
	assert_int_equal(first * UNIT / RBLK_CHUNK_SIZE, last_byte / RBLK_CHUNK_SIZE);
	assert_false(overlaps(first, length));
	lengths[first] = length;
	return first;
}

static void give_back(long first)
{
	rblk_send_map_give_back(&map, first, lengths[first]);
	lengths[first] = 0;
}

static void fill(u32 length)
{
	while (take(length) != NO_ROOM)
		;
}

static void neighbours_touch_but_do_not_overlap(void **state)
{
	start(1);
	assert_int_equal(take(512), 0);
	assert_int_equal(take(UNIT), 1);
	assert_int_equal(take(UNIT + 1), 2);
	assert_int_equal(take(1), 4);
}

static void none_lies_across_a_chunk(void **state)
{
	for (u32 length = 512; length <= LARGEST; length += 512) {
		for (unsigned int before = 0; before <= RBLK_UNITS_PER_CHUNK; before++) {
			start(2);
			for (unsigned int i = 0; i < before; i++)
				take(UNIT);
			assert_int_not_equal(take(length), NO_ROOM);
		}
	}
}

static void a_full_area_reuses_what_is_given_back(void **state)
{
	start(2);
	for (long i = 0; i < 16; i++)
		assert_int_equal(take(UNIT), i);
	assert_int_equal(take(1), NO_ROOM);

	give_back(5);
	give_back(6);
	assert_int_equal(take(2 * UNIT), NO_ROOM);
	give_back(7);
	assert_int_equal(take(2 * UNIT), 6);
	assert_int_equal(take(UNIT), 5);
	assert_int_equal(take(1), NO_ROOM);

	give_back(6);
	assert_int_equal(take(UNIT), 6);
	assert_int_equal(take(UNIT), 7);
}

/* The worst case: all that is unsignalled is single units, each in a chunk of its own. */
static void what_is_unsignalled_leaves_room_for_the_largest(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		unsigned long kept = 0;

		start(sizes[i]);
		for (; kept < sizes[i]; kept++) {
			rblk_send_map_sent(&map, kept * PLACE);
			if (rblk_send_map_needs_signal(&map))
				break;
		}
		/* To signal any sooner would cost completions. */
		assert_int_equal(kept, sizes[i] / 2);

		fill(UNIT);
		for (long unit = 0; unit < nr_units(); unit++)
			if (unit % PLACE || unit / PLACE >= (long)kept)
				give_back(unit);
		assert_int_not_equal(take(LARGEST), NO_ROOM);
	}
}

static void only_chunks_spoiled_since_the_last_signal_ask_for_one(void **state)
{
	start(2);
	for (unsigned long unit = 0; unit < PLACE; unit++)
		rblk_send_map_sent(&map, unit);
	assert_false(rblk_send_map_needs_signal(&map));
	rblk_send_map_sent(&map, PLACE);
	assert_true(rblk_send_map_needs_signal(&map));

	rblk_send_map_signalled(&map);
	rblk_send_map_sent(&map, PLACE);
	assert_false(rblk_send_map_needs_signal(&map));
	rblk_send_map_sent(&map, 0);
	assert_true(rblk_send_map_needs_signal(&map));
}

static void a_review_keeps_what_is_busy_or_was_used_and_one_more(void **state)
{
	start(56);
	for (long i = 0; i < 10; i++)
		take(LARGEST);
	for (long i = 0; i < 10; i++)
		if (i != 6)
			give_back(i * PLACE);
	assert_int_equal(rblk_send_map_review(&map), 16);
	assert_int_equal(rblk_send_map_review(&map), 8);
	give_back(6L * PLACE);
	assert_int_equal(rblk_send_map_review(&map), 1);
}

static long lowest_place(u32 length)
{
	long stride = length <= UNIT ? 1 : length <= 2 * UNIT ? 2 : length <= 4 * UNIT ? 4 : 8;

	for (long first = 0; first < nr_units(); first += stride)
		if (!overlaps(first, length))
			return first;
	return NO_ROOM;
}

static void a_random_run_follows_the_model(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		unsigned int refused = 0;

		start(sizes[i]);
		for (unsigned int step = 0; step < STEPS; step++) {
			long unit = random() % nr_units(), expected;
			u32 length = 1 + random() % LARGEST;

			if (lengths[unit]) {
				give_back(unit);
				continue;
			}
			expected = lowest_place(length);
			assert_int_equal(take(length), expected);
			refused += expected == NO_ROOM;
		}
		/* The run is worth little unless it often met both answers. */
		assert_in_range(refused, STEPS / 100, STEPS - STEPS / 100);
	}
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test(neighbours_touch_but_do_not_overlap),
		cmocka_unit_test(none_lies_across_a_chunk),
		cmocka_unit_test(a_full_area_reuses_what_is_given_back),
		cmocka_unit_test(what_is_unsignalled_leaves_room_for_the_largest),
		cmocka_unit_test(only_chunks_spoiled_since_the_last_signal_ask_for_one),
		cmocka_unit_test(a_review_keeps_what_is_busy_or_was_used_and_one_more),
		cmocka_unit_test(a_random_run_follows_the_model),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
