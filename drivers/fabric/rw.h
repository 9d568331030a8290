/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_RW_H
#define RBLK_FABRIC_RW_H

#include <rblk/fabric.h>

/* A part of an rw's memory. It stays mapped for pushes; rdma_rw maps it again for a pull. */
struct rblk_rw_chunk {
	struct rblk_item item;		/* on its rw's list, while it has one */
	struct rblk_buffer buffer;
};

void rblk_rw_done(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
void rblk_rws_unmap(struct rblk_queue *queue);

#endif
