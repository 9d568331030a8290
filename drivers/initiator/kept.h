/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_KEPT_H
#define RBLK_KEPT_H

#include <linux/list.h>
#include <linux/mm.h>
#include <linux/rbtree.h>
#include <linux/spinlock.h>

struct request;

/* A copy or a mark. Constant while it is in the journal. */
struct rblk_kept {
	struct list_head entry;
	u64 position;			/* a flush that covers this much retires it */
	sector_t first, last;
	u8 op;				/* enum rblk_op, or 0 for a mark */
	u8 flags;			/* of its command */
	u16 nr_pages;

	struct rb_node node;		/* replay.c's */
	sector_t subtree_last;		/* likewise */
	struct page *pages[];
};

/* Those that have left the journal, and may serve again. */
struct rblk_spares {
	spinlock_t lock;		/* guards this group, which is also read without it */
	struct list_head list;
	size_t memory;
	size_t unused;			/* the least that it has been since they were aged */
};

static inline size_t rblk_kept_memory(unsigned int nr_pages)
{
	return sizeof(struct rblk_kept) + nr_pages * (sizeof(struct page *) + PAGE_SIZE);
}

static inline size_t rblk_spares_memory(const struct rblk_spares *spares)
{
	return READ_ONCE(spares->memory);
}

struct rblk_kept *rblk_kept_get(struct rblk_spares *spares, unsigned int nr_pages);
void rblk_kept_fill(struct rblk_kept *kept, struct request *rq);

void rblk_spares_init(struct rblk_spares *spares);
void rblk_spares_add(struct rblk_spares *spares, struct list_head *list, size_t memory);
size_t rblk_spares_free(struct rblk_spares *spares, size_t memory);
void rblk_spares_age(struct rblk_spares *spares);

#endif
