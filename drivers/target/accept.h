/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to connect, and the connections that they can name. */
#ifndef RBLKT_ACCEPT_H
#define RBLKT_ACCEPT_H

#include <rblk/fabric.h>

struct rblkt_conn;

/* Every listener's on_request(). */
enum rblk_reject_reason rblkt_connect_request(struct rblk_connect_request *request);

/* Under rblkt_lock. */
void rblkt_accept_io_queues(struct rblkt_conn *conn);
size_t rblkt_spare_charge(void);
void rblkt_end_spare_conns(size_t bytes);
void rblkt_end_handshakes(void);

void rblkt_accept_stop(struct rblkt_conn *conn);

#endif
