// SPDX-License-Identifier: GPL-2.0
/*
 * A cluster takes a node that is long silent for dead, and replays its journal. If that node
 * then resumed, it would send the writes that it had parked. So once another writer has
 * written more than a lease after it was last here, it must never resume:
 *
 *  - It is revoked when it has been away for the lease, unless the fault may be ours. So some
 *    other writer must have been here for as long as a node can take to find us again,
 *    and we must not be turning it away for want of room.
 *  - From the end of its lease, all writes wait until it is back, or until it is out of the
 *    state file and its last bio has ended.
 *  - We cannot tell for how long we have been down, or paused. So the writes of a new
 *    connection wait until every writer has been heard since. A host that has only just
 *    attached waits only until one that is free to write has been heard.
 *
 * A write waits at its host, which is told AGAIN. Time is counted in ticks, so that a
 * stall of this host is nobody's absence.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <common/text.h>
#include <rblk/fabric.h>

#include "absence.h"
#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "locks.h"
#include "main.h"
#include "ownership.h"
#include "record.h"

#define RBLKT_ABSENCE_TICK_MS	200U
/* More than a node waits before it asks again. */
#define RBLKT_EXCUSE_MS		6000U

/* Only these can have writes to send again. */
static bool rblkt_is_sharer(const struct rblkt_attachment *attachment)
{
	return !attachment->read_only && attachment->established && !attachment->leaving;
}

/* To be heard in a handshake is not enough, since that gets no write through. */
static bool rblkt_is_here(const struct rblkt_attachment *attachment)
{
	const struct rblkt_conn *conn;

	list_for_each_entry(conn, &attachment->conns, attachment_entry)
		if (rblkt_conn_works(conn))
			return true;
	return false;
}

static unsigned int rblkt_sharing_lease_ms(const struct rblkt_export *export)
{
	return (export->settings.lease ?: RBLK_SHARING_LEASE) * MSEC_PER_SEC;
}

static void rblkt_add_tick(unsigned int *ms)
{
	*ms = min_t(unsigned int, *ms + RBLKT_ABSENCE_TICK_MS, RBLK_MAX_LEASE_MS);
}

static void rblkt_count_absences(struct rblkt_export *export)
{
	struct rblkt_absences *absences = &export->absences;
	bool has_witness = false, is_refilling = false;
	struct rblkt_attachment *each;

	list_for_each_entry(each, &export->attachments, entry) {
		if (!rblkt_is_sharer(each))
			continue;
		each->kept_out_ms -= min(each->kept_out_ms, RBLKT_ABSENCE_TICK_MS);
		if (!rblkt_is_here(each)) {
			rblkt_add_tick(&each->absent_ms);
			continue;
		}
		/* Many hosts take long to return, but not for as long between two of them. */
		is_refilling |= each->absent_ms > absences->witnessed_ms;
		each->absent_ms = 0;
		has_witness = true;
	}
	if (has_witness && !is_refilling)
		rblkt_add_tick(&absences->witnessed_ms);
	else
		absences->witnessed_ms = 0;
}

static void rblkt_revoke_absent(struct rblkt_export *export)
{
	unsigned int lease_ms = rblkt_sharing_lease_ms(export);
	struct rblkt_absences *absences = &export->absences;
	struct rblkt_attachment *each, *next;

	if (absences->witnessed_ms < max(lease_ms, RBLKT_CONTEST_MS))
		return;
	list_for_each_entry_safe(each, next, &export->attachments, entry) {
		if (!rblkt_is_sharer(each) || each->absent_ms < lease_ms || each->kept_out_ms)
			continue;
		rblkt_attachment_hang_up(each, "it was away for too long");
		rblkt_attachment_revoke(each, "was away past its lease while the others went on");
		absences->revoking = true;
		absences->version = export->record.version;
	}
}

/* Returns the ms in which every writer has been here, or 0 if all writes must wait. */
static unsigned int rblkt_all_here_ms(struct rblkt_export *export)
{
	struct rblkt_absences *absences = &export->absences;
	const struct rblkt_attachment *each;
	unsigned int longest = 1;

	if (export->record.version_recorded >= absences->version && !export->nr_leaving_writers)
		absences->revoking = false;
	if (absences->revoking)
		return 0;
	list_for_each_entry(each, &export->attachments, entry) {
		if (!rblkt_is_sharer(each))
			continue;
		if (each->absent_ms >= rblkt_sharing_lease_ms(export))
			return 0;
		longest = max(longest, each->absent_ms ? UINT_MAX : rblkt_silent_ms(each));
	}
	return longest;
}

/* Returns the ms since any host was heard that is free to write, or UINT_MAX. */
static unsigned int rblkt_free_writer_ms(const struct rblkt_export *export)
{
	const struct rblkt_attachment *each;
	unsigned int shortest = UINT_MAX;
	const struct rblkt_conn *conn;

	list_for_each_entry(each, &export->attachments, entry) {
		if (!rblkt_is_sharer(each))
			continue;
		list_for_each_entry(conn, &each->conns, attachment_entry)
			if (rblkt_conn_works(conn) && !conn->is_unvetted)
				shortest = min(shortest, rblk_ms_since(READ_ONCE(conn->heard)));
	}
	return shortest;
}

static void rblkt_tell_of_hold(struct rblkt_export *export, bool holding)
{
	if (holding != export->absences.holding)
		pr_notice_ratelimited("%s: %s\n", rblkt_export_name(export), holding ?
				      "all writes wait until an absent writer is back or evicted" :
				      "writes go on");
	export->absences.holding = holding;
}

/* Returns whether any write must wait. */
static bool rblkt_let_writes_go(struct rblkt_export *export)
{
	unsigned int all_here_ms = rblkt_all_here_ms(export);
	unsigned int free_writer_ms = rblkt_free_writer_ms(export);
	const struct rblkt_attachment *each;
	struct rblkt_conn *conn;
	bool any = false;

	rblkt_tell_of_hold(export, !all_here_ms);
	list_for_each_entry(each, &export->attachments, entry) {
		if (each->read_only)
			continue;
		list_for_each_entry(conn, &each->conns, attachment_entry) {
			unsigned int age_ms = rblk_ms_since(conn->admitted_at);
			bool waits;

			if (all_here_ms && (export->nr_writers == 1 || all_here_ms < age_ms ||
					    (conn->is_newcomer && free_writer_ms < age_ms)))
				conn->is_unvetted = false;
			waits = !all_here_ms || conn->is_unvetted;
			rblkt_conn_restrain(conn, RBLKT_WRITES_WAIT, waits);
			any |= waits;
		}
	}
	return any;
}

static void rblkt_schedule_absences(struct rblkt_absences *absences)
{
	absences->watching = true;
	queue_delayed_work(rblkt_end_wq, &absences->work, msecs_to_jiffies(RBLKT_ABSENCE_TICK_MS));
}

static void rblkt_absences_work(struct work_struct *work)
{
	struct rblkt_export *export = container_of(work, struct rblkt_export, absences.work.work);

	rblkt_take_lock();
	export->absences.watching = false;
	if (export->state == RBLKT_RUNNING) {
		rblkt_count_absences(export);
		rblkt_revoke_absent(export);
		if (rblkt_let_writes_go(export) || export->nr_writers > 1)
			rblkt_schedule_absences(&export->absences);
	}
	rblkt_drop_lock();
}

void rblkt_absences_excuse(struct rblkt_attachment *attachment)
{
	attachment->kept_out_ms = RBLKT_EXCUSE_MS;
}

void rblkt_absences_admit(struct rblkt_conn *conn)
{
	struct rblkt_export *export = conn->attachment->export;
	struct rblkt_absences *absences = &export->absences;

	lockdep_assert_held(&rblkt_lock);

	if (!export->settings.shared || conn->params.read_only ||
	    (export->nr_writers == 1 && !absences->revoking))
		return;
	conn->admitted_at = jiffies;
	conn->is_newcomer = !conn->attachment->established;
	conn->is_unvetted = true;
	rblkt_conn_restrain(conn, RBLKT_WRITES_WAIT, true);
	if (absences->watching)
		return;
	absences->witnessed_ms = 0;
	rblkt_schedule_absences(absences);
}

void rblkt_absences_init(struct rblkt_absences *absences)
{
	INIT_DELAYED_WORK(&absences->work, rblkt_absences_work);
}

void rblkt_absences_stop(struct rblkt_absences *absences)
{
	cancel_delayed_work_sync(&absences->work);
	absences->watching = false;
	absences->revoking = false;
	absences->holding = false;
}
