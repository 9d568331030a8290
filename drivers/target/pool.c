// SPDX-License-Identifier: GPL-2.0
/*
 * Memory for registered commands. Each queue owns enough chunks for one largest
 * request, so it can always go on, whatever other hosts use. Under load it
 * borrows more, up to a cap on the whole target, and keeps them for as long as
 * it uses them. A request gets all its chunks or none.
 */
#include <linux/gfp.h>
#include <linux/module.h>

#include <rblk/fabric.h>

#include "memory.h"
#include "pool.h"

#define RBLKT_CHUNK_ORDER	get_order(RBLK_CHUNK_SIZE)
/* Whole pages, or the list would have gaps that no MR can take. */
#define RBLKT_CHUNK_BYTES	(PAGE_SIZE << RBLKT_CHUNK_ORDER)
#define RBLKT_BORROW_GFP	(GFP_NOIO | __GFP_NORETRY | __GFP_COMP | __GFP_ZERO | __GFP_NOWARN)

static unsigned int pool_mib = 256;
module_param(pool_mib, uint, 0644);
MODULE_PARM_DESC(pool_mib, "Most memory, in MiB, that all queues may borrow for large requests");

static atomic_long_t rblkt_nr_borrowed;

static void rblkt_pool_push(struct rblkt_pool *pool, struct page *chunk)
{
	list_add(&chunk->lru, &pool->free);
	pool->nr_free++;
}

static struct page *rblkt_pool_pop(struct rblkt_pool *pool)
{
	struct page *chunk = list_first_entry(&pool->free, struct page, lru);

	list_del(&chunk->lru);
	pool->nr_free--;
	return chunk;
}

static bool rblkt_pool_grow(struct rblkt_pool *pool, struct page *chunk)
{
	if (chunk)
		rblkt_pool_push(pool, chunk);
	return chunk;
}

static void rblkt_pool_repay(unsigned int count)
{
	atomic_long_sub(count, &rblkt_nr_borrowed);
	rblkt_memory_uncharge(count * RBLKT_CHUNK_BYTES);
}

static bool rblkt_pool_borrow(struct rblkt_pool *pool)
{
	u64 cap = ((u64)READ_ONCE(pool_mib) * SZ_1M) >> (PAGE_SHIFT + RBLKT_CHUNK_ORDER);

	if (!rblkt_memory_charge(RBLKT_CHUNK_BYTES, RBLKT_FOR_SPEED))
		return false;
	if (atomic_long_inc_return(&rblkt_nr_borrowed) > cap ||
	    !rblkt_pool_grow(pool, alloc_pages_node(pool->node, RBLKT_BORROW_GFP,
						    RBLKT_CHUNK_ORDER))) {
		rblkt_pool_repay(1);
		return false;
	}
	pool->nr_borrowed++;
	return true;
}

/* On false, try again after the next rblkt_pool_empty(): one is sure to come. */
bool rblkt_pool_fill(struct rblkt_pool *pool, struct rblkt_buffer *buffer,
		     u32 length)
{
	unsigned int i, count = DIV_ROUND_UP(length, RBLKT_CHUNK_BYTES);
	struct rblk_rw *rw = &buffer->rw;

	while (pool->nr_free < count)
		if (!rblkt_pool_borrow(pool))
			return false;

	sg_init_table(rw->sg, count);
	rw->nents = count;
	for (i = 0; i < count; i++) {
		u32 piece = min_t(u32, length, RBLKT_CHUNK_BYTES);
		struct page *chunk = rblkt_pool_pop(pool);

		sg_set_page(&rw->sg[i], chunk, piece, 0);
		bvec_set_page(&buffer->vecs[i], chunk, piece, 0);
		length -= piece;
	}
	pool->fewest_free = min(pool->fewest_free, pool->nr_free);
	return true;
}

void rblkt_pool_empty(struct rblkt_pool *pool, struct rblkt_buffer *buffer)
{
	struct rblk_rw *rw = &buffer->rw;

	while (rw->nents)
		rblkt_pool_push(pool, sg_page(&rw->sg[--rw->nents]));
}

static void rblkt_pool_shrink(struct rblkt_pool *pool, unsigned int count)
{
	while (count--)
		__free_pages(rblkt_pool_pop(pool), RBLKT_CHUNK_ORDER);
}

/* Repays the chunks that have lain unused since the last call. */
void rblkt_pool_trim(struct rblkt_pool *pool)
{
	unsigned int count = min(pool->fewest_free, pool->nr_borrowed);

	rblkt_pool_shrink(pool, count);
	pool->nr_borrowed -= count;
	rblkt_pool_repay(count);
	pool->fewest_free = pool->nr_free;
}

int rblkt_pool_create(struct rblkt_pool *pool, struct rblk_queue *queue, u32 reserve)
{
	INIT_LIST_HEAD(&pool->free);
	pool->node = rblk_qp_group_node(queue->group);
	while (pool->nr_free < DIV_ROUND_UP(reserve, RBLKT_CHUNK_BYTES)) {
		if (!rblkt_pool_grow(pool, rblk_pages_alloc(queue, RBLKT_CHUNK_ORDER))) {
			rblkt_pool_destroy(pool);
			return -ENOMEM;
		}
	}
	return 0;
}

/* Every buffer must have been emptied. */
void rblkt_pool_destroy(struct rblkt_pool *pool)
{
	rblkt_pool_shrink(pool, pool->nr_free);
	rblkt_pool_repay(pool->nr_borrowed);
}
