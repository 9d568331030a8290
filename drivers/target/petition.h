/* SPDX-License-Identifier: GPL-2.0 */
/* Relaying what nodes ask of pools to "rblk monitor", and its rulings back. */
#ifndef RBLKT_PETITION_H
#define RBLKT_PETITION_H

#include <uapi/rblk_wire.h>

struct rblk_reason;
struct rblkt_conn;

int rblkt_petitions_init(void);
void rblkt_petitions_exit(void);

/* These take rblkt_lock. The first is the node's side, and the others the monitor's. */
enum rblk_control_status rblkt_petition(struct rblkt_conn *conn,
					const struct rblk_wire_control *request,
					struct rblk_wire_control *answer);
int rblkt_petition_take(const char *text, char *answer, struct rblk_reason *why);
int rblkt_petition_rule(char *text, struct rblk_reason *why);

#endif
