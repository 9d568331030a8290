// SPDX-License-Identifier: GPL-2.0
/*
 * The disk is never told of a reservation, since to it all hosts are one. A change takes effect
 * at once, as a restraint on each connection, and is answered when it is in the state file.
 *
 * A host sends a request again, on any path, until it has the answer. The request's serial
 * number keeps it from being carried out twice, and is stored with the change that it made.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include <common/pr.h>

#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "locks.h"
#include "pr.h"
#include "record.h"
#include "roster-file.h"

/* The first line, and a token, a flag and a name on each of the rest */
static_assert(64 + RBLK_MAX_REGISTRANTS * (17 + 2 + RBLK_NAME_SIZE) < SZ_4K);

void rblkt_pr_restrain(struct rblkt_conn *conn)
{
	const struct rblkt_attachment *attachment = conn->attachment;
	enum rblk_right right = rblk_pr_right(&attachment->export->pr, attachment->host_id.b);

	lockdep_assert_held(&rblkt_lock);

	rblkt_conn_restrain(conn, RBLKT_NO_WRITES, right < RBLK_MAY_WRITE);
	rblkt_conn_restrain(conn, RBLKT_NO_READS, right < RBLK_MAY_READ);
}

static void rblkt_pr_enforce(struct rblkt_export *export)
{
	struct rblkt_attachment *attachment;
	struct rblkt_conn *conn;

	list_for_each_entry(attachment, &export->attachments, entry)
		list_for_each_entry(conn, &attachment->conns, attachment_entry)
			rblkt_pr_restrain(conn);
}

/*
 * Ends the connections of each host that has lost its registration, and so drops what has
 * not reached the disk. What the host then sends again is judged anew.
 */
static void rblkt_pr_abort(const struct rblkt_attachment *asker, const struct rblk_state_pr *before)
{
	struct rblkt_export *export = asker->export;
	struct rblkt_attachment *victim;
	struct rblkt_conn *conn;

	list_for_each_entry(victim, &export->attachments, entry) {
		if (victim == asker || !rblk_pr_has_registrant(before, victim->host_id.b) ||
		    rblk_pr_has_registrant(&export->pr, victim->host_id.b))
			continue;
		pr_notice_ratelimited("%s: %s was preempted by %s\n", rblkt_export_name(export),
				      victim->host, asker->host);
		list_for_each_entry(conn, &victim->conns, attachment_entry)
			conn->aborted = conn->admitted;
		rblkt_attachment_hang_up(victim, "its host was preempted");
	}
}

static bool rblkt_pr_aborting(const struct rblkt_export *export)
{
	const struct rblkt_attachment *attachment;
	const struct rblkt_conn *conn;

	list_for_each_entry(attachment, &export->attachments, entry)
		list_for_each_entry(conn, &attachment->conns, attachment_entry)
			if (conn->aborted && !conn->settled)
				return true;
	return false;
}

static bool rblkt_pr_aborts(const struct rblk_wire_pr *request)
{
	return le32_to_cpu(request->flags) & RBLK_PR_ABORT;
}

static enum rblk_control_status rblkt_pr_change(struct rblkt_attachment *asker,
						const struct rblk_wire_pr *request)
{
	struct rblkt_export *export = asker->export;
	enum rblk_control_status status;
	struct rblk_state_pr *before;

	if (asker->read_only)
		return RBLK_CONTROL_MAY_ONLY_READ;
	if (uuid_is_null(&asker->host_id))
		return RBLK_CONTROL_INVALID;
	before = kmemdup(&export->pr, sizeof(*before), GFP_KERNEL);
	if (!before)
		return RBLK_CONTROL_NO_RESOURCES;

	status = rblk_pr_apply(&export->pr, asker->host_id.b, request);
	if (status == RBLK_CONTROL_OK) {
		asker->pr_done = le64_to_cpu(request->serial);
		export->pr_version = rblkt_record_soon(export);
		rblkt_pr_enforce(export);
		if (rblkt_pr_aborts(request))
			rblkt_pr_abort(asker, before);
	}
	kfree(before);
	return status;
}

/* A copy that was delayed on another path gets the same answer, or is too old to get any. */
static enum rblk_control_status rblkt_pr_change_once(struct rblkt_attachment *asker,
						     const struct rblk_wire_pr *request)
{
	u64 serial = le64_to_cpu(request->serial);

	if (!serial || serial < max(asker->pr_done, asker->pr_latest))
		return RBLK_CONTROL_INVALID;
	if (serial == asker->pr_done)
		return RBLK_CONTROL_OK;
	if (serial != asker->pr_latest) {
		asker->pr_latest = serial;
		asker->pr_status = rblkt_pr_change(asker, request);
	}
	return asker->pr_status;
}

static enum rblk_control_status rblkt_pr_serve(struct rblkt_attachment *asker,
					       const struct rblk_wire_pr *request,
					       struct rblk_wire_control *answer)
{
	bool is_report = le32_to_cpu(request->action) == RBLK_PR_REPORT;
	const struct rblkt_export *export = asker->export;
	enum rblk_control_status status = RBLK_CONTROL_OK;

	/* Its heartbeat tells it why. */
	if (asker->leaving || export->state != RBLKT_RUNNING)
		return RBLK_CONTROL_TRY_AGAIN;
	if (!is_report)
		status = rblkt_pr_change_once(asker, request);
	if (status != RBLK_CONTROL_OK && status != RBLK_CONTROL_CONFLICT)
		return status;
	/* Whoever learns that a token has gone may start to recover its host's journal. */
	if ((is_report || rblkt_pr_aborts(request)) && rblkt_pr_aborting(export))
		return RBLK_CONTROL_TRY_AGAIN;

	/* Nor does an answer tell of what a crash could undo. */
	status = rblkt_record_status(export, export->pr_version, &answer->held) ?: status;
	if (status == RBLK_CONTROL_OK)
		rblk_pr_report(&export->pr, &answer->pr_report);
	return status;
}

enum rblk_control_status rblkt_pr(struct rblkt_conn *conn, const struct rblk_wire_control *request,
				  struct rblk_wire_control *answer)
{
	enum rblk_control_status status;

	if (!(conn->features & RBLK_FEATURE_PR) || !conn->admitted || !rblk_pr_legal(&request->pr))
		return RBLK_CONTROL_INVALID;
	rblkt_take_lock();
	status = rblkt_pr_serve(conn->attachment, &request->pr, answer);
	rblkt_drop_lock();
	return status;
}

int rblkt_pr_show(struct rblkt_export *export, char *page)
{
	static const char * const types[] = {
		[RBLK_PR_NONE]			 = "none",
		[RBLK_PR_WRITE_HOLDER]		 = "write-exclusive",
		[RBLK_PR_ACCESS_HOLDER]		 = "exclusive-access",
		[RBLK_PR_WRITE_REGISTRANTS]	 = "write-exclusive-reg-only",
		[RBLK_PR_ACCESS_REGISTRANTS]	 = "exclusive-access-reg-only",
		[RBLK_PR_WRITE_ALL_REGISTRANTS]	 = "write-exclusive-all-regs",
		[RBLK_PR_ACCESS_ALL_REGISTRANTS] = "exclusive-access-all-regs",
	};
	const struct rblk_state_pr *pr = &export->pr;
	int length;

	if (export->state != RBLKT_RUNNING)
		return 0;
	length = sysfs_emit(page, "%s\n", types[le32_to_cpu(pr->type)]);
	for (u32 i = 0; i < le32_to_cpu(pr->nr_registrants); i++) {
		const struct rblk_state_registrant *each = &pr->registrants[i];

		length += sysfs_emit_at(page, length, "%llx %d %s\n", le64_to_cpu(each->token),
					rblk_pr_has_holder(pr, each->host_id),
					rblk_roster_name(rblkt_roster, each->host_id));
	}
	return length;
}
