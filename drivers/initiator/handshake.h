/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_HANDSHAKE_H
#define RBLK_HANDSHAKE_H

#include <linux/types.h>

struct rblk_conn;

int rblk_handshake_greet(struct rblk_conn *conn, unsigned long connect_deadline,
			 unsigned long deadline);
int rblk_handshake_attach(struct rblk_conn *conn, unsigned long deadline);
bool rblk_handshake_adopt(struct rblk_conn *conn);

#endif
