// SPDX-License-Identifier: GPL-2.0
/*
 * Loans of memory to queues, by the rule of common/fair-share.h. All count against the
 * target's cap. Those for registered commands count against pool_mib too, beyond each
 * queue's first largest request.
 */
#include <linux/module.h>

#include <common/fair-share.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "export.h"
#include "io.h"
#include "loans.h"
#include "memory.h"

static unsigned int pool_mib = 256;
module_param(pool_mib, uint, 0644);
MODULE_PARM_DESC(pool_mib, "Most memory, in MiB, that all queues may borrow for large requests");

static atomic_long_t rblkt_lent, rblkt_pooled;
static atomic64_t rblkt_expecting_until;

/*
 * A busy queue keeps its loans. So while hosts come back for which nothing is set aside,
 * new loans come only from the part of the cap that attachments were never given.
 */
void rblkt_loans_expect_hosts(void)
{
	atomic64_set(&rblkt_expecting_until, (s64)(get_jiffies_64() + RBLKT_EXPECT_HOSTS));
}

static bool rblkt_expects_hosts(void)
{
	return time_before64(get_jiffies_64(), (u64)atomic64_read(&rblkt_expecting_until));
}

/* Of a queue's loans for @use, the part that counts against pool_mib. */
static long rblkt_pooled_part(enum rblk_use use, long bytes)
{
	const long first = RBLK_MAX_IO + RBLK_CHUNK_SIZE;

	return use == RBLK_FOR_RWS && bytes > first ? bytes - first : 0;
}

static u64 rblkt_left_of(u64 limit, u64 used)
{
	return limit - min(limit, used);
}

static struct rblkt_holdings rblkt_holdings(const struct rblkt_queue *queue, enum rblk_use use,
					    bool pooled)
{
	u64 free = rblkt_left_of(rblkt_memory_limit(RBLKT_FOR_SPEED), rblkt_memory_used());

	if (rblkt_expects_hosts()) {
		u64 spare = rblkt_left_of(rblkt_memory_cap(),
					  rblkt_memory_limit(RBLKT_FOR_NEWCOMER));

		free = min(free, rblkt_left_of(spare, atomic_long_read(&rblkt_lent)));
	}
	if (pooled)
		free = min(free, rblkt_left_of((u64)READ_ONCE(pool_mib) * SZ_1M,
					       atomic_long_read(&rblkt_pooled)));
	return (struct rblkt_holdings) {
		.queue	= atomic_long_read(&queue->loans.bytes[use]),
		.export	= atomic_long_read(&queue->params->export->loans.bytes[use]),
		.free	= free,
	};
}

static void rblkt_loans_record(struct rblkt_queue *queue, enum rblk_use use, long change)
{
	long after = atomic_long_add_return(change, &queue->loans.bytes[use]);

	atomic_long_add(change, &rblkt_lent);
	atomic_long_add(change, &queue->params->export->loans.bytes[use]);
	atomic_long_add(rblkt_pooled_part(use, after) - rblkt_pooled_part(use, after - change),
			&rblkt_pooled);
}

bool rblkt_loans_borrow(struct rblk_queue *fabric, enum rblk_use use, size_t bytes)
{
	struct rblkt_queue *queue = to_rblkt_queue(fabric);
	long after = atomic_long_read(&queue->loans.bytes[use]) + (long)bytes;
	struct rblkt_holdings now = rblkt_holdings(queue, use, rblkt_pooled_part(use, after));

	if (!rblkt_within_share(&now, bytes) || !rblkt_memory_charge(bytes, RBLKT_FOR_SPEED))
		return false;
	rblkt_loans_record(queue, use, (long)bytes);
	return true;
}

void rblkt_loans_repay(struct rblk_queue *fabric, enum rblk_use use, size_t bytes)
{
	rblkt_loans_record(to_rblkt_queue(fabric), use, -(long)bytes);
	rblkt_memory_uncharge(bytes);
}

/* For a connection that gets no more queues. */
size_t rblkt_loans_lent_to(const struct rblkt_conn *conn)
{
	unsigned int i, use;
	size_t bytes = 0;

	for (i = 0; i < RBLK_MAX_QUEUES; i++)
		for (use = 0; conn->queues[i] && use < RBLK_NR_USES; use++)
			bytes += atomic_long_read(&conn->queues[i]->loans.bytes[use]);
	return bytes;
}

/* Whether it has more for registered commands than is fair, now that others want some. */
bool rblkt_loans_overdrawn(struct rblk_queue *fabric)
{
	struct rblkt_queue *queue = to_rblkt_queue(fabric);
	struct rblkt_holdings now;

	if (!rblkt_pooled_part(RBLK_FOR_RWS, atomic_long_read(&queue->loans.bytes[RBLK_FOR_RWS])))
		return false;
	now = rblkt_holdings(queue, RBLK_FOR_RWS, true);
	return rblkt_beyond_share(&now);
}
