/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_SEND_BUF_H
#define RBLK_FABRIC_SEND_BUF_H

#include <rblk/fabric.h>

int rblk_area_create(struct rblk_queue *queue);
bool rblk_area_needs_signal(struct rblk_queue *queue);
void rblk_area_review(struct rblk_queue *queue);
void rblk_area_free(struct rblk_queue *queue);
u64 rblk_send_buf_hand_over(struct rblk_queue *queue, struct rblk_send_buf *send_buf);

#endif
