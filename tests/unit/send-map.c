// SPDX-License-Identifier: GPL-2.0
/* Where send buffers are placed, and when a message must be signalled to get them back. */
#include "lib/unit.h"

#include <common/send-map.h>

#define UNIT		RBLK_SEND_BUF_UNIT
#define LARGEST		RBLK_MAX_SEND_BUF
#define PLACE		RBLK_UNITS_PER_SEND_BUF
#define MAX_UNITS	512
#define NO_ROOM		(-1L)
#define STEPS		20000

/* A control queue, the shallowest, one that ends within a chunk, the default, the deepest. */
static const u32 rooms[] = { 4096, 8192, 5 * 8192, 56 * 8192, 256 * 8192 };

static unsigned long bits[MAX_UNITS / BITS_PER_LONG];
static struct rblk_send_map map;

/* The model: the length of the buffer that starts at each unit, or 0. */
static u32 lengths[MAX_UNITS];

static void start(u32 room)
{
	memset(bits, 0, sizeof(bits));
	memset(lengths, 0, sizeof(lengths));
	map = (struct rblk_send_map) { .busy = bits, .nr_units = rblk_send_map_size(room) };
	srandom(room);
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
	assert_in_range(last_byte, 0, map.nr_units * UNIT - 1);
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

static void an_area_is_whole_places_for_the_largest(void **state)
{
	assert_int_equal(rblk_send_map_size(1) * UNIT, LARGEST);
	assert_int_equal(rblk_send_map_size(LARGEST) * UNIT, LARGEST);
	assert_int_equal(rblk_send_map_size(LARGEST + 1) * UNIT, 2 * LARGEST);
}

static void neighbours_touch_but_do_not_overlap(void **state)
{
	start(RBLK_CHUNK_SIZE);
	assert_int_equal(take(512), 0);
	assert_int_equal(take(UNIT), 1);
	assert_int_equal(take(UNIT + 1), 2);
	assert_int_equal(take(1), 4);
}

static void none_lies_across_a_chunk(void **state)
{
	for (u32 length = 512; length <= LARGEST; length += 512) {
		for (unsigned int before = 0; before <= RBLK_UNITS_PER_CHUNK; before++) {
			start(2 * RBLK_CHUNK_SIZE);
			for (unsigned int i = 0; i < before; i++)
				take(UNIT);
			assert_int_not_equal(take(length), NO_ROOM);
		}
	}
}

static void a_full_area_reuses_what_is_given_back(void **state)
{
	start(3 * LARGEST);
	for (long i = 0; i < 12; i++)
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

/* The worst case: all that is unsignalled is single units, each in a place of its own. */
static void what_is_unsignalled_leaves_room_for_the_largest(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(rooms); i++) {
		unsigned int places, kept = 0;

		start(rooms[i]);
		places = map.nr_units / PLACE;
		for (; kept < places; kept++) {
			rblk_send_map_sent(&map, 512);
			if (rblk_send_map_needs_signal(&map))
				break;
		}
		/* To signal any sooner would cost completions. */
		assert_int_equal(kept, places - 1);

		fill(UNIT);
		for (long unit = 0; unit < map.nr_units; unit++)
			if (unit % PLACE || unit / PLACE >= kept)
				give_back(unit);
		assert_int_not_equal(take(LARGEST), NO_ROOM);
	}
}

static void only_units_sent_since_the_last_signal_ask_for_one(void **state)
{
	start(0);
	assert_false(rblk_send_map_needs_signal(&map));

	start(4 * LARGEST);
	rblk_send_map_sent(&map, LARGEST);
	assert_true(rblk_send_map_needs_signal(&map));
	rblk_send_map_signalled(&map);
	rblk_send_map_sent(&map, 3 * UNIT);
	assert_false(rblk_send_map_needs_signal(&map));
}

static long lowest_place(u32 length)
{
	long stride = length <= UNIT ? 1 : length <= 2 * UNIT ? 2 : 4;

	for (long first = 0; first < map.nr_units; first += stride)
		if (!overlaps(first, length))
			return first;
	return NO_ROOM;
}

static void a_random_run_follows_the_model(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(rooms); i++) {
		unsigned int refused = 0;

		start(rooms[i]);
		for (unsigned int step = 0; step < STEPS; step++) {
			long unit = random() % map.nr_units, expected;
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
		cmocka_unit_test(an_area_is_whole_places_for_the_largest),
		cmocka_unit_test(neighbours_touch_but_do_not_overlap),
		cmocka_unit_test(none_lies_across_a_chunk),
		cmocka_unit_test(a_full_area_reuses_what_is_given_back),
		cmocka_unit_test(what_is_unsignalled_leaves_room_for_the_largest),
		cmocka_unit_test(only_units_sent_since_the_last_signal_ask_for_one),
		cmocka_unit_test(a_random_run_follows_the_model),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
