/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that queues borrow under load, and who may have how much of it. */
#ifndef RBLKT_LOANS_H
#define RBLKT_LOANS_H

#include <linux/atomic.h>

#include <rblk/fabric.h>

struct rblkt_conn;

/* In bytes. Part of a queue or an export, and all repaid before that is freed. */
struct rblkt_loans {
	atomic_long_t bytes[RBLK_NR_USES];
};

void rblkt_loans_expect_hosts(void);
bool rblkt_loans_borrow(struct rblk_queue *fabric, enum rblk_use use, size_t bytes);
void rblkt_loans_repay(struct rblk_queue *fabric, enum rblk_use use, size_t bytes);
size_t rblkt_loans_lent_to(const struct rblkt_conn *conn);
bool rblkt_loans_overdrawn(struct rblk_queue *fabric);

#endif
