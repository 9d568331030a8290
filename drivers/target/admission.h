/* SPDX-License-Identifier: GPL-2.0 */
/* Who may attach, and who may resume. */
#ifndef RBLKT_ADMISSION_H
#define RBLKT_ADMISSION_H

#include <uapi/rblk_wire.h>

struct rblkt_conn;

enum rblk_control_status rblkt_admit(struct rblkt_conn *conn,
				     const struct rblk_wire_control *request,
				     struct rblk_wire_control *answer);
enum rblk_control_status rblkt_would_admit(struct rblkt_conn *conn,
					   const struct rblk_wire_control *request);

#endif
