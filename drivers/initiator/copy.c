// SPDX-License-Identifier: GPL-2.0
/*
 * A program may change its buffer under direct I/O, or name one page twice, and then
 * no checksum of those pages can match. So after a mismatch a registered request goes
 * by way of pages that are ours alone.
 */
#include <linux/atomic.h>
#include <linux/blk-mq.h>
#include <linux/highmem.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include <compat/bvec.h>
#include <rblk/fabric.h>

#include "copy.h"

/* Pages that stand in for a request's. Freed with the volume. */
struct rblk_copy {
	atomic_t taken;			/* gives the rest to one request at a time */
	struct page *pages[RBLK_MAX_IO / PAGE_SIZE];
	struct scatterlist sg[RBLK_MAX_IO / PAGE_SIZE];
};

void rblk_copy_destroy(struct rblk_copy *copy)
{
	unsigned int i;

	for (i = 0; copy && i < ARRAY_SIZE(copy->pages) && copy->pages[i]; i++)
		__free_page(copy->pages[i]);
	kvfree(copy);
}

struct rblk_copy *rblk_copy_create(void)
{
	struct rblk_copy *copy = kvzalloc(sizeof(*copy), GFP_KERNEL);
	unsigned int i;

	for (i = 0; copy && i < ARRAY_SIZE(copy->pages); i++) {
		copy->pages[i] = alloc_page(GFP_KERNEL | __GFP_ZERO);
		if (!copy->pages[i]) {
			rblk_copy_destroy(copy);
			return NULL;
		}
	}
	return copy;
}

static unsigned int rblk_copy_pages(const struct request *rq)
{
	return DIV_ROUND_UP(blk_rq_bytes(rq), PAGE_SIZE);
}

/* To the copy for a write, and from it for a read. */
static void rblk_copy_data(struct rblk_copy *copy, struct request *rq)
{
	struct req_iterator iter;
	struct bio_vec vec;
	off_t offset = 0;

	rq_for_each_segment(vec, rq, iter) {
		void *data = bvec_kmap_local(&vec);

		sg_copy_buffer(copy->sg, rblk_copy_pages(rq), data, vec.bv_len, offset,
			       req_op(rq) == REQ_OP_READ);
		kunmap_local(data);
		flush_dcache_page(vec.bv_page);
		offset += vec.bv_len;
	}
}

/* Returns the number of entries in rblk_copy_sg(), or 0 while another request has it. */
int rblk_copy_take(struct rblk_copy *copy, struct request *rq)
{
	unsigned int i, count = rblk_copy_pages(rq);

	if (atomic_xchg(&copy->taken, true))
		return 0;
	sg_init_table(copy->sg, count);
	for (i = 0; i < count; i++)
		sg_set_page(&copy->sg[i], copy->pages[i],
			    min_t(u32, blk_rq_bytes(rq) - i * PAGE_SIZE, PAGE_SIZE), 0);
	if (req_op(rq) == REQ_OP_WRITE)
		rblk_copy_data(copy, rq);
	return (int)count;
}

struct scatterlist *rblk_copy_sg(struct rblk_copy *copy)
{
	return copy->sg;
}

/* For a request that has succeeded. */
void rblk_copy_deliver(struct rblk_copy *copy, struct request *rq)
{
	if (req_op(rq) == REQ_OP_READ)
		rblk_copy_data(copy, rq);
}

void rblk_copy_give_back(struct rblk_copy *copy)
{
	/* Pairs with rblk_copy_take(). */
	atomic_set_release(&copy->taken, false);
}
