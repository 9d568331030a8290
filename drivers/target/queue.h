/* SPDX-License-Identifier: GPL-2.0 */
/* An I/O queue, as its connection sees it. io.h has the inside. */
#ifndef RBLKT_QUEUE_H
#define RBLKT_QUEUE_H

#include <linux/types.h>

struct rblk_connect_request;
struct rblkt_conn;
struct rblkt_queue;

size_t rblkt_queue_footprint(const struct rblkt_conn *conn);
struct rblkt_queue *rblkt_queue_create(struct rblkt_conn *conn, u16 index);
void rblkt_queue_accept(struct rblkt_queue *queue, const struct rblk_connect_request *request);
bool rblkt_queue_stayed_idle(struct rblkt_queue *queue);
void rblkt_queue_halt(struct rblkt_queue *queue);
void rblkt_queue_close(struct rblkt_queue *queue);
void rblkt_queue_settle(struct rblkt_queue *queue);
void rblkt_queue_destroy(struct rblkt_queue *queue);

#endif
