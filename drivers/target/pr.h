/* SPDX-License-Identifier: GPL-2.0 */
/* An export's persistent reservation. */
#ifndef RBLKT_PR_H
#define RBLKT_PR_H

#include <uapi/rblk_wire.h>

struct rblkt_conn;
struct rblkt_export;

/* Takes rblkt_lock. */
enum rblk_control_status rblkt_pr(struct rblkt_conn *conn, const struct rblk_wire_control *request,
				  struct rblk_wire_control *answer);

/* Under rblkt_lock. */
void rblkt_pr_restrain(struct rblkt_conn *conn);
int rblkt_pr_show(struct rblkt_export *export, char *page);

#endif
