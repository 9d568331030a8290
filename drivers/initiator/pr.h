/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_INITIATOR_PR_H
#define RBLK_INITIATOR_PR_H

#include <linux/mutex.h>

#include <uapi/rblk_wire.h>

struct pr_ops;
struct rblk_conn;

/* A volume's one request about its persistent reservation. Part of the volume. */
struct rblk_pr {
	struct mutex lock;		/* lets one caller ask at a time */

	/* Under the volume's lock. */
	struct rblk_wire_pr request;
	bool is_pending;
	u16 status;			/* of the answer, once it is not */
	struct rblk_wire_pr_report report;	/* likewise */
};

extern const struct pr_ops rblk_pr_ops;

void rblk_pr_init(struct rblk_pr *pr);
unsigned long rblk_pr_ask(struct rblk_conn *conn);

#endif
