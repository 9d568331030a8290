/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where send buffers lie in a queue's area. The area is a row of chunks, which
 * are not adjacent in memory, and is handed out in units. The lowest place that
 * fits is taken, so buffers taken one after another are mostly adjacent, a batch
 * usually needs a single SGE, and the last chunks are the first to fall idle.
 */
#ifndef RBLK_COMMON_SEND_MAP_H
#define RBLK_COMMON_SEND_MAP_H

#include <common/shim.h>

/* The largest allocation that the page allocator does not count as costly. */
#define RBLK_CHUNK_SIZE		SZ_32K
#define RBLK_CHUNK_SHIFT	15
#define RBLK_SEND_BUF_UNIT	SZ_4K
#define RBLK_UNITS_PER_CHUNK	(RBLK_CHUNK_SIZE / RBLK_SEND_BUF_UNIT)
#define RBLK_MAX_SEND_CHUNKS	320

/*
 * Its owner serialises all calls. It starts as zeroes but for @chunk_shift. A chunk is
 * spoiled while it has a buffer that was sent with no completion yet to come.
 */
struct rblk_send_map {
	unsigned int chunk_shift;	/* a chunk has 1 << this units, as has a largest buffer */
	unsigned int nr_chunks;		/* the owner adds to it */
	unsigned int nr_spoiled;
	unsigned int nr_used;		/* the chunks up to the last that was lately taken from */
	DECLARE_BITMAP(busy, RBLK_MAX_SEND_CHUNKS * RBLK_UNITS_PER_CHUNK);
	DECLARE_BITMAP(spoiled, RBLK_MAX_SEND_CHUNKS);
};

static inline unsigned int rblk_send_buf_units(u32 length)
{
	return DIV_ROUND_UP(length, RBLK_SEND_BUF_UNIT);
}

/* A buffer lies within a chunk, and so within one word of the map. */
static inline unsigned long rblk_send_map_bits(unsigned long first, unsigned int units)
{
	return ((1UL << units) - 1) << first % BITS_PER_LONG;
}

/* @length is from 1 to a chunk's. Returns false if there is no room. */
static inline bool rblk_send_map_take(struct rblk_send_map *map, u32 length, unsigned long *first)
{
	unsigned int units = rblk_send_buf_units(length), size = map->nr_chunks << map->chunk_shift;

	/* Natural alignment keeps a buffer within its chunk. */
	*first = units == 1 ? find_first_zero_bit(map->busy, size) :
		 bitmap_find_next_zero_area(map->busy, size, 0, units,
					    roundup_pow_of_two(units) - 1);
	if (*first >= size)
		return false;
	map->busy[*first / BITS_PER_LONG] |= rblk_send_map_bits(*first, units);
	if (*first >> map->chunk_shift >= map->nr_used)
		map->nr_used = (*first >> map->chunk_shift) + 1;
	return true;
}

static inline void rblk_send_map_give_back(struct rblk_send_map *map, unsigned long first,
					   u32 length)
{
	map->busy[first / BITS_PER_LONG] &= ~rblk_send_map_bits(first, rblk_send_buf_units(length));
}

/* The buffer at @first has joined a message, and stays busy until a completion. */
static inline void rblk_send_map_sent(struct rblk_send_map *map, unsigned long first)
{
	map->nr_spoiled += !__test_and_set_bit(first >> map->chunk_shift, map->spoiled);
}

/*
 * While one chunk is not spoiled, room for a largest buffer is sure to come. The rest
 * of the margin is for what is sent while the completion is on its way.
 */
static inline bool rblk_send_map_needs_signal(const struct rblk_send_map *map)
{
	return 2 * map->nr_spoiled > map->nr_chunks;
}

/* A completion is now coming for all that has been sent. */
static inline void rblk_send_map_signalled(struct rblk_send_map *map)
{
	if (map->nr_spoiled)
		bitmap_zero(map->spoiled, RBLK_MAX_SEND_CHUNKS);
	map->nr_spoiled = 0;
}

/*
 * Returns how many chunks are worth keeping, by their use since the last call. That
 * may be more than there are, and always leaves one that is not spoiled.
 */
static inline unsigned int rblk_send_map_review(struct rblk_send_map *map)
{
	unsigned int size = map->nr_chunks << map->chunk_shift;
	unsigned int keep = map->nr_used + map->nr_used / 2;
	unsigned long last = find_last_bit(map->busy, size);

	if (last < size && last >> map->chunk_shift >= keep)
		keep = (last >> map->chunk_shift) + 1;
	map->nr_used = 0;
	return keep + 1;
}

#endif
