/* SPDX-License-Identifier: GPL-2.0 */
/* The cap on the memory that hosts can make the target use. */
#ifndef RBLKT_MEMORY_H
#define RBLKT_MEMORY_H

#include <linux/types.h>

struct rblkt_attachment;
struct rblkt_conn;
struct rblkt_export;
struct work_struct;

/* Longer than a host that is there takes between two attempts. */
#define RBLKT_EXPECT_HOSTS	(10 * HZ)

/* What memory is wanted for. Each may take the target to so many eighths of its cap. */
enum rblkt_need {
	RBLKT_FOR_SPEED		= 6,
	RBLKT_FOR_NEWCOMER	= 7,
	RBLKT_FOR_RESUMING	= 8,
};

enum rblkt_verdict {
	RBLKT_GRANTED,
	RBLKT_AT_CAP,
	RBLKT_AWAIT_DISK,	/* the export's dead connections must go first */
};

u64 rblkt_memory_cap(void);
u64 rblkt_memory_limit(enum rblkt_need need);
u64 rblkt_memory_used(void);
bool rblkt_memory_charge(size_t bytes, enum rblkt_need need);
void rblkt_memory_uncharge(size_t bytes);

/* Under rblkt_lock. */
enum rblkt_verdict rblkt_charge_queues(struct rblkt_conn *conn, const struct rblkt_export *export,
				       struct rblkt_attachment *attachment);
void rblkt_count_dead(struct rblkt_conn *conn);
void rblkt_count_dead_loans(struct rblkt_conn *conn);
void rblkt_uncount_dead(struct rblkt_conn *conn);
void rblkt_uncharge_queues(struct rblkt_conn *conn, struct rblkt_attachment *keeper);

/* An export's lapse_work. */
void rblkt_lapse_work(struct work_struct *work);

#endif
