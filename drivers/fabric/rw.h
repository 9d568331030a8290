/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_RW_H
#define RBLK_FABRIC_RW_H

#include <rblk/fabric.h>

void rblk_rw_done(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
void rblk_rws_unmap(struct rblk_queue *queue);

#endif
