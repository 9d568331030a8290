// SPDX-License-Identifier: GPL-2.0
/*
 * The memory of what the journal keeps. A busy volume reuses it, since a fresh page costs
 * more than filling one does: distributions have the allocator clear it first.
 */
#include <linux/blk-mq.h>
#include <linux/gfp.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include <compat/bvec.h>

#include "kept.h"

/* It may be serving reclaim, so it neither waits for memory nor takes the last of it. */
#define RBLK_KEPT_GFP	(GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC)

/* Of all volumes, spares included */
static atomic_long_t rblk_nr_kept_pages;

static void rblk_kept_free(struct rblk_kept *kept)
{
	atomic_long_sub(kept->nr_pages, &rblk_nr_kept_pages);
	while (kept->nr_pages)
		__free_page(kept->pages[--kept->nr_pages]);
	kfree(kept);
}

static struct rblk_kept *rblk_kept_alloc(unsigned int nr_pages)
{
	struct rblk_kept *kept;

	/*
	 * The allocator would let it go on to the very mark at which others meet the OOM
	 * killer, and reclaim gets nothing back before a flush has ended. So the journals
	 * leave as much as they hold: jobs need some, and so does a replay.
	 */
	if (si_mem_available() < atomic_long_read(&rblk_nr_kept_pages) + nr_pages)
		return NULL;
	kept = kmalloc(struct_size(kept, pages, nr_pages), RBLK_KEPT_GFP);
	if (!kept)
		return NULL;
	for (kept->nr_pages = 0; kept->nr_pages < nr_pages; kept->nr_pages++) {
		kept->pages[kept->nr_pages] = alloc_page(RBLK_KEPT_GFP);
		if (!kept->pages[kept->nr_pages])
			break;
	}
	atomic_long_add(kept->nr_pages, &rblk_nr_kept_pages);
	if (kept->nr_pages == nr_pages)
		return kept;
	rblk_kept_free(kept);
	return NULL;
}

static struct rblk_kept *rblk_spares_take(struct rblk_spares *spares)
{
	struct rblk_kept *kept;

	if (list_empty(&spares->list))
		return NULL;
	spin_lock_bh(&spares->lock);
	kept = list_first_entry_or_null(&spares->list, struct rblk_kept, entry);
	if (kept) {
		list_del(&kept->entry);
		WRITE_ONCE(spares->memory, spares->memory - rblk_kept_memory(kept->nr_pages));
		spares->unused = min(spares->unused, spares->memory);
	}
	spin_unlock_bh(&spares->lock);
	return kept;
}

/* Spares of other sizes make way for it, so they never add to what the journal may take. */
struct rblk_kept *rblk_kept_get(struct rblk_spares *spares, unsigned int nr_pages)
{
	size_t freed = 0;

	while (freed < rblk_kept_memory(nr_pages)) {
		struct rblk_kept *kept = rblk_spares_take(spares);

		if (!kept)
			break;
		if (kept->nr_pages == nr_pages)
			return kept;
		freed += rblk_kept_memory(kept->nr_pages);
		rblk_kept_free(kept);
	}
	return rblk_kept_alloc(nr_pages);
}

void rblk_kept_fill(struct rblk_kept *kept, struct request *rq)
{
	struct req_iterator iter;
	struct bio_vec vec;
	size_t done = 0;

	rq_for_each_segment(vec, rq, iter) {
		struct bio_vec piece = vec;
		u32 left;

		if (vec.bv_len == PAGE_SIZE && !offset_in_page(done)) {
			copy_highpage(kept->pages[done >> PAGE_SHIFT], vec.bv_page);
			done += PAGE_SIZE;
			continue;
		}
		/* A segment that is not aligned can span two of our pages. */
		for (left = vec.bv_len; left; left -= piece.bv_len) {
			piece.bv_len = min_t(u32, left, PAGE_SIZE - offset_in_page(done));
			memcpy_from_bvec(page_address(kept->pages[done >> PAGE_SHIFT]) +
					 offset_in_page(done), &piece);
			piece.bv_offset += piece.bv_len;
			done += piece.bv_len;
		}
	}
}

void rblk_spares_init(struct rblk_spares *spares)
{
	spin_lock_init(&spares->lock);
	INIT_LIST_HEAD(&spares->list);
}

void rblk_spares_add(struct rblk_spares *spares, struct list_head *list, size_t memory)
{
	spin_lock_bh(&spares->lock);
	list_splice(list, &spares->list);
	WRITE_ONCE(spares->memory, spares->memory + memory);
	spin_unlock_bh(&spares->lock);
}

/* Frees about that much, and returns how much. It may sleep. */
size_t rblk_spares_free(struct rblk_spares *spares, size_t memory)
{
	size_t freed = 0;

	while (freed < memory) {
		struct rblk_kept *kept = rblk_spares_take(spares);

		if (!kept)
			break;
		freed += rblk_kept_memory(kept->nr_pages);
		rblk_kept_free(kept);
		cond_resched();
	}
	return freed;
}

/* For the volume's watch. Frees as much as no write has needed since the last call. */
void rblk_spares_age(struct rblk_spares *spares)
{
	size_t unused;

	spin_lock_bh(&spares->lock);
	unused = spares->unused;
	spares->unused = spares->memory;
	spin_unlock_bh(&spares->lock);
	rblk_spares_free(spares, unused);
}
