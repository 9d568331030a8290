/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_COPY_H
#define RBLK_COPY_H

struct rblk_copy;
struct request;
struct scatterlist;

struct rblk_copy *rblk_copy_create(void);
void rblk_copy_destroy(struct rblk_copy *copy);
int rblk_copy_take(struct rblk_copy *copy, struct request *rq);
struct scatterlist *rblk_copy_sg(struct rblk_copy *copy);
void rblk_copy_deliver(struct rblk_copy *copy, struct request *rq);
void rblk_copy_give_back(struct rblk_copy *copy);

#endif
