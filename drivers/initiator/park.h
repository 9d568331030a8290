/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_PARK_H
#define RBLK_PARK_H

#include <linux/blk-mq.h>

struct rblk_fence;
struct rblk_hctx;
struct rblk_volume;

blk_status_t rblk_park(struct rblk_hctx *hctx, struct request *rq);
void rblk_park_all(struct rblk_volume *volume, struct list_head *requests);
void rblk_parked_unfence(struct rblk_volume *volume, const struct rblk_fence *fence);
void rblk_parked_review(struct rblk_volume *volume);
unsigned int rblk_parked_ms(struct rblk_volume *volume);

#endif
