/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_RECV_H
#define RBLK_FABRIC_RECV_H

#include <rblk/fabric.h>

int rblk_recv_create(struct rblk_queue *queue);
void rblk_recv_unmap(struct rblk_queue *queue);
void rblk_recv_free(struct rblk_queue *queue);

#endif
