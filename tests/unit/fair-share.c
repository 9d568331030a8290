// SPDX-License-Identifier: GPL-2.0
/* What queues that want all they can get end up with. */
#include "lib/unit.h"

#include <common/fair-share.h>

#define POOL	(256L * SZ_1M)
#define CHUNK	SZ_32K
#define QUEUES	16L
#define EXPORTS	4

static u64 held[EXPORTS][QUEUES];

static u64 held_by(int export)
{
	u64 sum = 0;

	for (int queue = 0; queue < QUEUES; queue++)
		sum += held[export][queue];
	return sum;
}

static struct rblkt_holdings holdings(int export, int queue)
{
	struct rblkt_holdings now = { held[export][queue], held_by(export), POOL };

	for (int each = 0; each < EXPORTS; each++)
		now.free -= held_by(each);
	return now;
}

/* Returns whether it borrowed or repaid. */
static bool step(int export, int queue)
{
	struct rblkt_holdings now = holdings(export, queue);

	if (rblkt_within_share(&now, CHUNK))
		held[export][queue] += CHUNK;
	else if (rblkt_beyond_share(&now))
		held[export][queue] -= CHUNK;
	else
		return false;
	return true;
}

/* The exports before @first have hung. It fails unless the others come to rest. */
static void run(int first, int last, int nr_queues)
{
	bool moved = true;

	for (int round = 0; moved; round++) {
		assert_in_range(round, 0, POOL / CHUNK);
		moved = false;
		for (int export = first; export <= last; export++)
			for (int queue = 0; queue < nr_queues; queue++)
				moved |= step(export, queue);
	}
}

static int clear(void **state)
{
	memset(held, 0, sizeof(held));
	return 0;
}

static void a_lone_queue_gets_half(void **state)
{
	run(0, 0, 1);
	assert_int_equal(held_by(0), POOL / 2);
}

static void hung_exports_leave_room_for_the_next(void **state)
{
	u64 left = POOL;

	for (int export = 0; export < EXPORTS; export++) {
		run(export, export, QUEUES);
		assert_in_range(held_by(export), left / 2, left * 2 / 3);
		left -= held_by(export);
	}
}

static void the_first_export_makes_way_for_a_second(void **state)
{
	run(0, 0, QUEUES);
	run(0, 1, QUEUES);
	assert_in_range(held_by(1), held_by(0) * 9 / 10, held_by(0) * 11 / 10);
}

static void the_first_queue_makes_way_for_others(void **state)
{
	run(0, 0, 1);
	run(0, 0, QUEUES);
	assert_in_range(held[0][QUEUES - 1], held[0][0] * 2 / 3, held[0][0] * 3 / 2);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test_setup(a_lone_queue_gets_half, clear),
		cmocka_unit_test_setup(hung_exports_leave_room_for_the_next, clear),
		cmocka_unit_test_setup(the_first_export_makes_way_for_a_second, clear),
		cmocka_unit_test_setup(the_first_queue_makes_way_for_others, clear),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
