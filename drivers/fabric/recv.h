/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_RECV_H
#define RBLK_FABRIC_RECV_H

#include <rblk/fabric.h>

void rblk_recv_init(struct rblk_queue *queue);
int rblk_recv_create(struct rblk_queue *queue);
void rblk_recv_top_up(struct rblk_queue *queue);
void rblk_recv_free(struct rblk_queue *queue);

#endif
