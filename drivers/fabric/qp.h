/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_QP_H
#define RBLK_FABRIC_QP_H

#include <rblk/fabric.h>

int rblk_qp_create(struct rblk_queue *queue);
int rblk_qp_start(struct rblk_queue *queue, const struct rdma_conn_param *param);
void rblk_qp_disconnect(struct rblk_queue *queue);
void rblk_qp_end_transfers(struct rblk_queue *queue);
void rblk_qp_destroy(struct rblk_queue *queue);

/* Whether we take it through its states. Otherwise it is iWARP's, and rdma_cm does. */
static inline bool rblk_qp_is_ours(const struct rblk_queue *queue)
{
	return !rdma_protocol_iwarp(queue->cm_id->device, queue->cm_id->port_num);
}

#endif
