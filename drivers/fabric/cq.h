/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_CQ_H
#define RBLK_FABRIC_CQ_H

#include <rblk/fabric.h>

int rblk_cq_init(void);
void rblk_cq_exit(void);
int rblk_cq_create(struct rblk_queue *queue, unsigned int nr_cqes);
void rblk_cq_drain(struct rblk_queue *queue);
void rblk_cq_free(struct rblk_queue *queue);

#endif
