// SPDX-License-Identifier: GPL-2.0
/*
 * The cap on the memory that hosts can make the target use. Load cannot take what
 * a newcomer needs, nor a newcomer what an attached host needs for one path: the
 * charge for its last connection is set aside for its next, for as long as it
 * keeps others out.
 *
 * A dead connection keeps its charge and its loans until the disk has finished its I/O.
 * Its host would send the same I/O on the next, so a disk that hangs could gather the whole
 * cap. Hence an export whose dead connections have more than their share gets no new ones,
 * and one that is made beside a dead one counts as load.
 *
 * Nothing is set aside for a host from a state file, which does not say how much it needs.
 * It takes the place of others' second paths if it must, and little is lent while
 * such hosts are coming back.
 */
#include <linux/mm.h>
#include <linux/module.h>

#include <common/text.h>

#include "accept.h"
#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "loans.h"
#include "locks.h"
#include "memory.h"
#include "ownership.h"
#include "queue.h"

static unsigned int memory_mib;
module_param(memory_mib, uint, 0644);
MODULE_PARM_DESC(memory_mib, "Most memory, in MiB, for all connections (default 0: half of RAM)");

/* Dead connections share one part in so many of the cap. */
#define RBLKT_DEAD_PARTS	4
/* And those of any export may have one part in so many, whatever others have. */
#define RBLKT_LEAST_DEAD_PARTS	64

static atomic64_t rblkt_charged;
/* Under rblkt_lock: the sum of every export's dead_charge. */
static u64 rblkt_dead_charge;
/* Likewise: in jiffies, for a host that second paths have been ended for. */
static u64 rblkt_room_kept_until;

u64 rblkt_memory_cap(void)
{
	u64 mib = READ_ONCE(memory_mib);

	return mib ? mib * SZ_1M : (u64)totalram_pages() * PAGE_SIZE / 2;
}

u64 rblkt_memory_used(void)
{
	return atomic64_read(&rblkt_charged);
}

u64 rblkt_memory_limit(enum rblkt_need need)
{
	return rblkt_memory_cap() / RBLKT_FOR_RESUMING * need;
}

bool rblkt_memory_charge(size_t bytes, enum rblkt_need need)
{
	u64 limit = rblkt_memory_limit(need);
	s64 used = atomic64_read(&rblkt_charged);

	do {
		if (used + bytes > limit)
			return false;
	} while (!atomic64_try_cmpxchg(&rblkt_charged, &used, used + bytes));
	return true;
}

void rblkt_memory_uncharge(size_t bytes)
{
	atomic64_sub(bytes, &rblkt_charged);
}

/* Each export may have half of what the others leave, so some is left for the next. */
static bool rblkt_over_dead_share(const struct rblkt_export *export)
{
	u64 room = rblkt_memory_cap() / RBLKT_DEAD_PARTS;

	room -= min(room, rblkt_dead_charge - export->dead_charge);
	return export->dead_charge > max(room / 2, rblkt_memory_cap() / RBLKT_LEAST_DEAD_PARTS);
}

static enum rblkt_verdict rblkt_charge_or(size_t bytes, enum rblkt_need need,
					  enum rblkt_verdict refusal)
{
	return rblkt_memory_charge(bytes, need) ? RBLKT_GRANTED : refusal;
}

static u64 rblkt_excess(size_t bytes, enum rblkt_need need)
{
	u64 wanted = rblkt_memory_used() + bytes;

	return wanted - min(wanted, rblkt_memory_limit(need));
}

static enum rblkt_verdict rblkt_charge_return(size_t bytes)
{
	u64 lacking = rblkt_excess(bytes, RBLKT_FOR_RESUMING);
	/* Room is made before the cap is reached, so that the next host's handshake fits. */
	u64 crowding = min_t(u64, bytes, rblkt_excess(bytes, RBLKT_FOR_NEWCOMER));
	bool is_granted;

	rblkt_loans_expect_hosts();
	if (lacking && lacking > rblkt_spare_charge())
		return RBLKT_AT_CAP;
	rblkt_end_spare_conns(max(lacking, crowding));
	is_granted = rblkt_memory_charge(bytes, RBLKT_FOR_RESUMING);
	rblkt_room_kept_until = is_granted ? 0 : get_jiffies_64() + RBLKT_EXPECT_HOSTS;
	return is_granted ? RBLKT_GRANTED : RBLKT_AT_CAP;
}

static enum rblkt_verdict rblkt_charge_more(size_t bytes, const struct rblkt_export *export,
					    const struct rblkt_attachment *attachment)
{
	/* It is from the state file, or what it had kept has lapsed. */
	if (attachment && !attachment->nr_conns && !attachment->set_aside)
		return rblkt_charge_return(bytes);
	if (time_before64(get_jiffies_64(), rblkt_room_kept_until))
		return RBLKT_AT_CAP;
	if (rblkt_over_dead_share(export))
		return RBLKT_AWAIT_DISK;
	if (attachment && attachment->nr_conns > attachment->nr_connected)
		return rblkt_charge_or(bytes, RBLKT_FOR_SPEED, RBLKT_AWAIT_DISK);
	return rblkt_charge_or(bytes, RBLKT_FOR_NEWCOMER, RBLKT_AT_CAP);
}

/* For the I/O queues of a connection that resumes @attachment, or with NULL makes one. */
enum rblkt_verdict rblkt_charge_queues(struct rblkt_conn *conn, const struct rblkt_export *export,
				       struct rblkt_attachment *attachment)
{
	size_t bytes = conn->params.limits.queues * rblkt_queue_footprint(conn);
	size_t kept = attachment ? min(attachment->set_aside, bytes) : 0;
	enum rblkt_verdict verdict = RBLKT_GRANTED;

	lockdep_assert_held(&rblkt_lock);

	if (bytes > kept)
		verdict = rblkt_charge_more(bytes - kept, export, attachment);
	if (verdict != RBLKT_GRANTED)
		return verdict;
	if (attachment)
		attachment->set_aside -= kept;
	conn->queues_charge = bytes;
	return RBLKT_GRANTED;
}

static void rblkt_add_dead_charge(struct rblkt_conn *conn, size_t bytes)
{
	lockdep_assert_held(&rblkt_lock);

	conn->dead_charge += bytes;
	conn->attachment->export->dead_charge += bytes;
	rblkt_dead_charge += bytes;
}

/* For a connection that has an attachment, from its failure until it has been drained. */
void rblkt_count_dead(struct rblkt_conn *conn)
{
	/* One that was never admitted has no I/O to wait for. */
	if (conn->admitted)
		rblkt_add_dead_charge(conn, conn->control_charge + conn->queues_charge);
}

/* Once its queues are closed, and so have repaid what they can. */
void rblkt_count_dead_loans(struct rblkt_conn *conn)
{
	rblkt_add_dead_charge(conn, rblkt_loans_lent_to(conn));
}

void rblkt_uncount_dead(struct rblkt_conn *conn)
{
	lockdep_assert_held(&rblkt_lock);

	conn->attachment->export->dead_charge -= conn->dead_charge;
	rblkt_dead_charge -= conn->dead_charge;
}

/* With a @keeper, the charge takes the place of what that had set aside. */
void rblkt_uncharge_queues(struct rblkt_conn *conn, struct rblkt_attachment *keeper)
{
	lockdep_assert_held(&rblkt_lock);

	if (keeper) {
		swap(keeper->set_aside, conn->queues_charge);
		queue_delayed_work(keeper->export->admin_wq, &keeper->export->lapse_work, HZ);
	}
	rblkt_memory_uncharge(conn->queues_charge);
	conn->queues_charge = 0;
}

/* Returns 0 for never. That is only for a sole writer, so such charges cannot pile up. */
static unsigned int rblkt_lapse_ms(const struct rblkt_attachment *attachment)
{
	if (attachment->export->settings.shared)
		return rblkt_lease_ms(attachment) ?: RBLK_DEFAULT_LEASE * MSEC_PER_SEC;
	return rblkt_lease_ms(attachment);
}

/* Runs for as long as anything is set aside, since the lease can change. */
void rblkt_lapse_work(struct work_struct *work)
{
	struct rblkt_export *export = container_of(work, struct rblkt_export, lapse_work.work);
	struct rblkt_attachment *attachment;

	rblkt_take_lock();
	list_for_each_entry(attachment, &export->attachments, entry) {
		unsigned int lapse_ms = rblkt_lapse_ms(attachment);

		if (lapse_ms && rblkt_silent_ms(attachment) > lapse_ms) {
			rblkt_memory_uncharge(attachment->set_aside);
			attachment->set_aside = 0;
		}
		if (attachment->set_aside)
			queue_delayed_work(export->admin_wq, &export->lapse_work, HZ);
	}
	rblkt_drop_lock();
}
