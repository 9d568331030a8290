/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_SEND_H
#define RBLK_FABRIC_SEND_H

#include <rblk/fabric.h>

int rblk_send_create(struct rblk_queue *queue);
void rblk_send_unmap(struct rblk_queue *queue);
void rblk_send_free(struct rblk_queue *queue);

void rblk_send_unsignal(struct rblk_queue *queue, struct ib_send_wr *wr);
void rblk_send_chain(struct rblk_queue *queue, struct ib_send_wr *wr);
void rblk_send_signal_alone(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
void rblk_send_signal(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
void rblk_send_signal_with_message(struct rblk_queue *queue, struct rblk_send_ctx *ctx);

#endif
