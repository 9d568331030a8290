/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_RW_H
#define RBLK_FABRIC_RW_H

#include <rblk/fabric.h>

/* Whole pages, or the list would have gaps that no MR can take. */
#define RBLK_RW_CHUNK_SIZE	((u32)PAGE_ALIGN(RBLK_CHUNK_SIZE))

void rblk_rw_done(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
void rblk_rws_unmap(struct rblk_queue *queue);

#endif
