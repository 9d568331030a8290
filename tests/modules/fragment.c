// SPDX-License-Identifier: GPL-2.0
/*
 * While this is loaded, free memory is in pieces of 32 KiB at most: it pins one
 * page in every 64 KiB, and compaction cannot move those.
 *
 * With whole_blocks, it takes every free piece of 32 KiB instead.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sizes.h>

#define STRIDE	(SZ_64K / PAGE_SIZE)

static bool whole_blocks;
module_param(whole_blocks, bool, 0444);

static LIST_HEAD(pinned);

static void free_all(struct list_head *pages)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, pages, lru) {
		list_del(&page->lru);
		__free_pages(page, compound_order(page));
	}
}

/* Those of the kernel's reserve too. */
static void take_blocks(void)
{
	const gfp_t gfp = __GFP_MEMALLOC | __GFP_COMP | __GFP_NOWARN;
	struct page *page;

	while ((page = alloc_pages(gfp, PAGE_ALLOC_COSTLY_ORDER))) {
		list_add(&page->lru, &pinned);
		cond_resched();
	}
}

/*
 * The kernel keeps its reserve back while memory is short, in pieces of any
 * size. Once it is plentiful again, they can be had.
 */
static void break_up_reserve(void)
{
	struct page *page;
	unsigned int i;

	while ((page = alloc_pages(__GFP_NOWARN, ilog2(STRIDE)))) {
		split_page(page, ilog2(STRIDE));
		list_add(&page->lru, &pinned);
		for (i = 1; i < STRIDE; i++)
			__free_page(page + i);
		cond_resched();
	}
}

static int __init fragment_init(void)
{
	struct page *page;
	LIST_HEAD(spare);

	if (whole_blocks) {
		take_blocks();
		return 0;
	}
	while ((page = alloc_page(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN))) {
		list_add(&page->lru, page_to_pfn(page) % STRIDE ? &spare : &pinned);
		cond_resched();
	}
	free_all(&spare);
	break_up_reserve();
	return 0;
}
module_init(fragment_init);

static void __exit fragment_exit(void)
{
	free_all(&pinned);
}
module_exit(fragment_exit);

MODULE_DESCRIPTION("Fragments memory, for rblk's tests");
MODULE_LICENSE("GPL");
