/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_PAGES_H
#define RBLK_FABRIC_PAGES_H

#include <linux/jiffies.h>

struct page;
struct rblk_queue;

/* How long one queue may wait for all of its pages. */
#define RBLK_PAGES_PATIENCE	(2UL * HZ)

struct page *rblk_pages_alloc(struct rblk_queue *queue, unsigned int order);
int rblk_pages_init(void);
void rblk_pages_exit(void);

#endif
