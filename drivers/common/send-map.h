/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where send buffers lie in a queue's area. The area is made of chunks, which
 * are not adjacent in memory, and is handed out in units. The lowest place that
 * fits is taken, so buffers taken one after another are mostly adjacent, and a
 * batch usually needs a single SGE.
 */
#ifndef RBLK_COMMON_SEND_MAP_H
#define RBLK_COMMON_SEND_MAP_H

#include <common/shim.h>

/* The largest allocation that the page allocator does not count as costly. */
#define RBLK_CHUNK_SIZE		SZ_32K
#define RBLK_CHUNK_SHIFT	15
#define RBLK_MAX_SEND_BUF	SZ_16K
#define RBLK_SEND_BUF_UNIT	SZ_4K
#define RBLK_UNITS_PER_CHUNK	(RBLK_CHUNK_SIZE / RBLK_SEND_BUF_UNIT)
#define RBLK_UNITS_PER_SEND_BUF	(RBLK_MAX_SEND_BUF / RBLK_SEND_BUF_UNIT)

/* Its owner serialises all calls, and allocates and frees @busy. */
struct rblk_send_map {
	unsigned long *busy;		/* a bit for each unit */
	unsigned int nr_units;
	unsigned int nr_unsignalled;	/* units sent since the last signalled message */
};

static inline unsigned int rblk_send_buf_units(u32 length)
{
	return DIV_ROUND_UP(length, RBLK_SEND_BUF_UNIT);
}

/* The units of an area of at least @room bytes: whole places for a largest buffer. */
static inline unsigned int rblk_send_map_size(u32 room)
{
	return round_up(rblk_send_buf_units(room), RBLK_UNITS_PER_SEND_BUF);
}

/* @length is from 1 to RBLK_MAX_SEND_BUF. Returns false if there is no room. */
static inline bool rblk_send_map_take(struct rblk_send_map *map, u32 length, unsigned long *first)
{
	unsigned int units = rblk_send_buf_units(length);

	/* Natural alignment keeps a buffer within its chunk. */
	*first = bitmap_find_next_zero_area(map->busy, map->nr_units, 0, units,
					    roundup_pow_of_two(units) - 1);
	if (*first >= map->nr_units)
		return false;
	bitmap_set(map->busy, *first, units);
	return true;
}

static inline void rblk_send_map_give_back(struct rblk_send_map *map, unsigned long first,
					   u32 length)
{
	bitmap_clear(map->busy, first, rblk_send_buf_units(length));
}

/* A buffer of @length has joined a message, and stays busy until a completion. */
static inline void rblk_send_map_sent(struct rblk_send_map *map, u32 length)
{
	map->nr_unsignalled += rblk_send_buf_units(length);
}

/*
 * Each busy unit can spoil one place for a largest buffer. While fewer units
 * lack a coming completion than there are places, one place is sure to come free.
 */
static inline bool rblk_send_map_needs_signal(const struct rblk_send_map *map)
{
	return map->nr_unsignalled &&
	       map->nr_unsignalled >= map->nr_units / RBLK_UNITS_PER_SEND_BUF;
}

/* A completion is now coming for all that has been sent. */
static inline void rblk_send_map_signalled(struct rblk_send_map *map)
{
	map->nr_unsignalled = 0;
}

#endif
