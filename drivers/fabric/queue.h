/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_QUEUE_H
#define RBLK_FABRIC_QUEUE_H

#include <rblk/fabric.h>

int rblk_queue_create(struct rblk_queue *queue);
int rblk_queue_cm_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event);
bool rblk_completed_well(struct rblk_queue *queue, const struct ib_wc *wc);

#endif
