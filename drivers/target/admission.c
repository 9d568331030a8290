// SPDX-License-Identifier: GPL-2.0
/*
 * Who may attach, and who may resume. Nothing here waits: a newcomer is told to
 * try again until it is in the state file, and those before it have gone.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include <common/convert.h>
#include <common/validate.h>
#include <core/auth.h>
#include <core/cipher.h>
#include <rblk/fabric.h>

#include "absence.h"
#include "accept.h"
#include "admission.h"
#include "attachment.h"
#include "ban.h"
#include "conn.h"
#include "disk.h"
#include "export.h"
#include "locks.h"
#include "memory.h"
#include "ownership.h"
#include "pr.h"
#include "record.h"
#include "rights.h"

/* Those that a hung disk keeps count too, so reconnects cannot pile up. */
#define RBLKT_MAX_CONNS	16

static unsigned int max_queues = 16;
module_param(max_queues, uint, 0444);
MODULE_PARM_DESC(max_queues, "Most I/O queues that a host gets on each path");

static bool rblkt_flag(const struct rblk_wire_attach *request,
		       enum rblk_attach_flag flag)
{
	return le32_to_cpu(request->flags) & flag;
}

static uuid_t rblkt_host_id(const struct rblkt_conn *conn, const struct rblk_wire_attach *request)
{
	uuid_t host_id = {};

	if (conn->features & RBLK_FEATURE_HOST_ID)
		import_uuid(&host_id, request->host_id);
	return host_id;
}

static enum rblk_control_status
rblkt_turn_away(const struct rblkt_conn *conn, const struct rblkt_export *export,
		enum rblk_control_status status)
{
	static const char * const reasons[] = {
		[RBLK_CONTROL_NOT_ALLOWED]	= "is not allowed",
		[RBLK_CONTROL_NEEDS_KEY]	= "has no key",
		[RBLK_CONTROL_WRONG_KEY]	= "has the wrong key",
		[RBLK_CONTROL_MEMORY_CAP]	= "would take the target past memory_mib",
		[RBLK_CONTROL_STALE]		= "has since used a later copy of the state file",
		[RBLK_CONTROL_NOT_OWNER]	= "is not its owner",
		[RBLK_CONTROL_NEEDS_CIPHER]	= "does not encrypt",
		[RBLK_CONTROL_NO_CIPHER]	= "wants encryption",
		[RBLK_CONTROL_BANNED]		= "is fenced",
	};

	pr_notice_ratelimited("%s: refused %pISc, which %s\n", rblkt_export_name(export),
			      &conn->peer, reasons[status]);
	return status;
}

/* It must come back later. To wait here, it would keep a place among the handshakes. */
static enum rblk_control_status
rblkt_send_home(const struct rblkt_conn *conn, const struct rblkt_export *export,
		struct rblk_wire_held *held)
{
	pr_notice_ratelimited("%s: refused %pISc, which must wait for the disk to finish the I/O of earlier connections\n",
			      rblkt_export_name(export), &conn->peer);
	held->cause = cpu_to_le32(RBLK_CAUSE_DEAD_CONNS);
	return RBLK_CONTROL_TRY_AGAIN;
}

static enum rblk_control_status
rblkt_find_memory(struct rblkt_conn *conn, const struct rblkt_export *export,
		  struct rblkt_attachment *attachment, struct rblk_wire_held *held)
{
	enum rblkt_verdict verdict = rblkt_charge_queues(conn, export, attachment);

	if (verdict == RBLKT_GRANTED)
		return RBLK_CONTROL_OK;
	if (verdict == RBLKT_AT_CAP)
		return rblkt_turn_away(conn, export, RBLK_CONTROL_MEMORY_CAP);
	return rblkt_send_home(conn, export, held);
}

static enum rblk_control_status
rblkt_create(struct rblkt_conn *conn, struct rblkt_export *export,
	     const struct rblk_wire_attach *request, struct rblk_wire_held *held)
{
	const struct rblkt_newcomer newcomer = {
		.host_id	= rblkt_host_id(conn, request),
		.abandoned	= request->abandoned,
		.read_only	= conn->params.read_only,
		/* An export with an owner does not outlast its attachment. */
		.takes_over	= rblkt_flag(request, RBLK_ATTACH_TAKEOVER) &&
				  uuid_is_null(&export->settings.owner),
		.is_patient	= rblkt_flag(request, RBLK_ATTACH_PATIENT),
	};
	struct rblk_state_host host = {
		.flags = cpu_to_le32(newcomer.read_only ? RBLK_STATE_HOST_READ_ONLY : 0),
		.stamp = cpu_to_le32(rblkt_ban_stamp()),
	};
	struct rblkt_attachment *attachment;
	enum rblk_control_status status;

	status = rblkt_make_room(export, conn, &newcomer, held);
	if (status != RBLK_CONTROL_OK)
		return status;

	memcpy(host.uuid, request->uuid, RBLK_UUID_SIZE);
	memcpy(host.name, request->host_name, RBLK_NAME_SIZE);
	export_uuid(host.host_id, &newcomer.host_id);
	attachment = rblkt_attachment_create(export, &host);
	if (!attachment)
		return RBLK_CONTROL_NO_RESOURCES;
	attachment->version = rblkt_record_soon(export);
	rblkt_attachment_add_conn(attachment, conn);
	return RBLK_CONTROL_OK;
}

/* For an attachment that was made through a target which kept none. */
static void rblkt_learn_host_id(struct rblkt_attachment *attachment, uuid_t host_id)
{
	if (!uuid_is_null(&attachment->host_id) || uuid_is_null(&host_id))
		return;
	attachment->host_id = host_id;
	rblkt_record_soon(attachment->export);
}

static enum rblk_control_status rblkt_resume(struct rblkt_conn *conn,
					     struct rblkt_attachment *attachment,
					     const struct rblk_wire_attach *request,
					     struct rblk_wire_held *held)
{
	enum rblk_control_status status;

	/* A connection can fence the attachment's others, or detach it. */
	if (!attachment->read_only && rblkt_right(attachment->export, conn) != RBLK_MAY_WRITE)
		return RBLK_CONTROL_MAY_ONLY_READ;
	if (!rblkt_has_key_of(attachment, conn, request))
		return rblkt_turn_away(conn, attachment->export, RBLK_CONTROL_WRONG_KEY);
	if (attachment->outdated) {
		/* Without a lineage, nothing shows that it is not writing through another host. */
		if (conn->features & RBLK_FEATURE_LINEAGE)
			rblkt_attachment_revoke(attachment, "cannot resume on a changed disk");
		held->cause = cpu_to_le32(RBLK_CAUSE_DISK_WRITTEN);
		return RBLK_CONTROL_REVOKED;
	}

	WRITE_ONCE(attachment->heard, jiffies);
	status = attachment->nr_conns >= RBLKT_MAX_CONNS ?
		 rblkt_send_home(conn, attachment->export, held) :
		 rblkt_find_memory(conn, attachment->export, attachment, held);
	if (status != RBLK_CONTROL_OK) {
		rblkt_absences_excuse(attachment);
		return status;
	}
	conn->params.read_only |= attachment->read_only;
	rblkt_learn_host_id(attachment, rblkt_host_id(conn, request));
	rblkt_attachment_add_conn(attachment, conn);
	return RBLK_CONTROL_OK;
}

/*
 * Whether the host has used a start of this export that did not lead to this one. Then
 * the export has moved, and what is known here of its hosts is no longer true.
 */
static bool rblkt_is_stale(const struct rblkt_conn *conn, const struct rblkt_export *export,
			   const struct rblk_wire_attach *request, bool knows_host)
{
	if (!(conn->features & RBLK_FEATURE_LINEAGE) || !request->family)
		return false;
	/* Otherwise the file was made anew, and nothing says that there is another. */
	return (knows_host || request->family == export->record.lineage.family) &&
	       !rblkt_record_descends(&export->record, request->instance);
}

static enum rblk_control_status
rblkt_enrol(struct rblkt_conn *conn, struct rblkt_export *export,
	    const struct rblk_wire_attach *request, struct rblk_wire_held *held)
{
	bool may_write = rblkt_right(export, conn) == RBLK_MAY_WRITE;
	struct rblkt_attachment *attachment;
	enum rblk_control_status status;
	uuid_t uuid;

	if (!may_write && rblkt_flag(request, RBLK_ATTACH_TAKEOVER))
		return RBLK_CONTROL_MAY_ONLY_READ;
	conn->params.read_only = !may_write || export->settings.read_only ||
				 rblkt_flag(request, RBLK_ATTACH_READ_ONLY);

	import_uuid(&uuid, request->uuid);
	attachment = rblkt_attachment_find(export, &uuid);
	if (rblkt_is_stale(conn, export, request, attachment))
		return rblkt_turn_away(conn, export, RBLK_CONTROL_STALE);
	if (attachment)
		return rblkt_resume(conn, attachment, request, held);
	if (rblkt_flag(request, RBLK_ATTACH_RESUME) || rblkt_revoked_lately(&uuid)) {
		rblkt_name_successor(export, conn->params.read_only, held);
		if (rblkt_record_outdated(export, &uuid))
			held->cause = cpu_to_le32(RBLK_CAUSE_DISK_WRITTEN);
		return RBLK_CONTROL_REVOKED;
	}
	if (rblkt_disk_gone(export))
		return RBLK_CONTROL_DISK_GONE;

	/* The memory comes first, so that nobody is taken over in vain. */
	status = rblkt_find_memory(conn, export, NULL, held);
	if (status != RBLK_CONTROL_OK)
		return status;
	status = rblkt_create(conn, export, request, held);
	if (status != RBLK_CONTROL_OK)
		rblkt_uncharge_queues(conn, NULL);
	return status;
}

/* Neither end ever gets less than it demands, so both must demand the same. */
static enum rblk_control_status rblkt_match_cipher(const struct rblkt_conn *conn,
						   const struct rblkt_export *export)
{
	if (!conn->key && (conn->params.encrypts || export->settings.encrypt))
		return RBLK_CONTROL_NEEDS_KEY;
	if (conn->params.encrypts == export->settings.encrypt)
		return RBLK_CONTROL_OK;
	return export->settings.encrypt ? RBLK_CONTROL_NEEDS_CIPHER : RBLK_CONTROL_NO_CIPHER;
}

/* On OK, *@found is the export that @entry names, and it lets the connection in. */
static enum rblk_control_status
rblkt_find_export(struct rblkt_conn *conn, const struct rblk_wire_control *entry,
		  struct rblkt_export **found)
{
	enum rblk_control_status status;
	struct rblkt_export *export;
	char name[RBLK_NAME_SIZE];

	rblk_name_from_wire(name, entry->attach.export_name);
	export = rblkt_export_find(name, &conn->local);
	if (!export)
		return RBLK_CONTROL_NO_EXPORT;
	status = rblkt_authenticate(&export->settings.allow, &export->keys, conn, entry);
	if (status == RBLK_CONTROL_OK && !rblkt_serves_host(export, conn, entry->attach.host_id))
		status = RBLK_CONTROL_NOT_OWNER;
	if (status == RBLK_CONTROL_OK)
		status = rblkt_match_cipher(conn, export);
	/* Not logged: this is how a new volume learns to encrypt, and it comes straight back. */
	if (status == RBLK_CONTROL_NEEDS_CIPHER && (conn->features & RBLK_FEATURE_SIGNING) &&
	    !rblkt_flag(&entry->attach, RBLK_ATTACH_RESUME) &&
	    !rblkt_flag(&entry->attach, RBLK_ATTACH_TRIAL))
		return status;
	if (status != RBLK_CONTROL_OK)
		return rblkt_turn_away(conn, export, status);
	*found = export;
	return RBLK_CONTROL_OK;
}

/* One that resumes is told in a way that every release takes for the end of its volume. */
static enum rblk_control_status
rblkt_check_host(const struct rblkt_conn *conn, const struct rblkt_export *export,
		 const struct rblk_wire_attach *request, struct rblk_wire_held *held)
{
	uuid_t host_id = rblkt_host_id(conn, request);

	if (rblkt_meet_host(host_id.b, request->host_name))
		return RBLK_CONTROL_OK;
	rblkt_turn_away(conn, export, RBLK_CONTROL_BANNED);
	if (!rblkt_flag(request, RBLK_ATTACH_RESUME))
		return RBLK_CONTROL_BANNED;
	held->cause = cpu_to_le32(RBLK_CAUSE_BANNED);
	return RBLK_CONTROL_REVOKED;
}

static enum rblk_control_status
rblkt_join(struct rblkt_conn *conn, const struct rblk_wire_control *entry,
	   struct rblk_wire_control *answer)
{
	const struct rblk_wire_attach *request = &entry->attach;
	struct rblk_limits wanted = rblk_limits_from_wire(&request->limits);
	struct rblk_limits possible = rblk_qp_group_limits(&conn->group);
	struct rblkt_export *export = NULL;
	enum rblk_control_status status;

	possible.queues = clamp(max_queues, 1U, possible.queues);
	if (conn->params.encrypts)
		possible.max_io = min(possible.max_io, RBLK_MAX_ENCRYPTED_IO);
	conn->params.limits = rblk_limits_min(&wanted, &possible);
	if (!rblk_limits_valid(&conn->params.limits))
		return RBLK_CONTROL_INVALID;

	status = rblkt_find_export(conn, entry, &export);
	if (status != RBLK_CONTROL_OK)
		return status;
	if (request->disk_id[0] && strcmp((const char *)request->disk_id, export->id)) {
		strscpy((char *)answer->attached.disk_id, export->id, RBLK_ID_SIZE);
		return RBLK_CONTROL_WRONG_DISK;
	}
	return rblkt_check_host(conn, export, request, &answer->held) ?:
	       rblkt_enrol(conn, export, request, &answer->held);
}

static enum rblk_control_status rblkt_may_start(const struct rblkt_attachment *newcomer,
						struct rblk_wire_held *held)
{
	const struct rblkt_export *export = newcomer->export;
	enum rblk_control_status status;

	if (newcomer->leaving) {
		rblkt_name_successor(export, newcomer->read_only, held);
		return RBLK_CONTROL_REVOKED;
	}
	if (newcomer->established)
		return RBLK_CONTROL_OK;
	status = rblkt_record_status(export, newcomer->version, held);
	if (status != RBLK_CONTROL_OK)
		return status;

	if (newcomer->read_only ? export->nr_leaving_writers : export->nr_leaving)
		return RBLK_CONTROL_TRY_AGAIN;
	/* It is about to be destroyed, and whether its data is still there would be luck. */
	if (export->nr_departed && !uuid_is_null(&export->settings.owner))
		return RBLK_CONTROL_NO_EXPORT;
	return RBLK_CONTROL_OK;
}

static void rblkt_learn_release(struct rblkt_conn *conn, const struct rblk_wire_attach *request)
{
	if (!(conn->features & RBLK_FEATURE_LINEAGE))
		return;
	spin_lock(&conn->attachment->lock);
	rblk_text_from_wire(conn->attachment->release, request->release, RBLK_RELEASE_SIZE);
	spin_unlock(&conn->attachment->lock);
}

static enum rblk_control_status
rblkt_admit_locked(struct rblkt_conn *conn, const struct rblk_wire_control *request,
		   struct rblk_wire_control *answer)
{
	enum rblk_control_status status;

	/* Its end_work may have looked for an attachment already. */
	if (rblk_qp_group_error(&conn->group))
		return RBLK_CONTROL_TRY_AGAIN;

	if (!conn->attachment) {
		status = rblkt_join(conn, request, answer);
		if (status != RBLK_CONTROL_OK)
			return status;
		rblkt_hear_name(conn->attachment, request->attach.host_name);
	} else if (!rblk_signed_by(conn->key, &conn->greeting, request, NULL)) {
		return RBLK_CONTROL_WRONG_KEY;
	}
	WRITE_ONCE(conn->attachment->heard, jiffies);
	status = rblkt_may_start(conn->attachment, &answer->held);
	if (status != RBLK_CONTROL_OK)
		return status;

	rblkt_learn_release(conn, &request->attach);
	rblkt_disk_params(conn->attachment->export, &conn->params);
	rblkt_absences_admit(conn);
	rblkt_pr_restrain(conn);
	conn->heard = jiffies;
	conn->admitted = true;
	rblkt_accept_io_queues(conn);
	rblkt_conn_watch(conn, clamp_t(u32, le32_to_cpu(request->attach.silence_ms),
				       RBLK_MIN_SILENCE_MS, RBLK_MAX_SILENCE_MS));
	return RBLK_CONTROL_OK;
}

/* Fills in the connection's parameters, or the body of a refusal in @answer. */
enum rblk_control_status rblkt_admit(struct rblkt_conn *conn,
				     const struct rblk_wire_control *request,
				     struct rblk_wire_control *answer)
{
	enum rblk_control_status status;

	if (!rblkt_attach_legal(&request->attach))
		return RBLK_CONTROL_INVALID;

	rblkt_take_lock();
	status = rblkt_admit_locked(conn, request, answer);
	rblkt_drop_lock();
	return status;
}

static enum rblk_control_status rblkt_judge_trial(const struct rblkt_conn *conn,
						  struct rblkt_export *export,
						  const struct rblk_wire_attach *request)
{
	const struct rblkt_attachment *attachment;
	uuid_t uuid;

	if (rblkt_right(export, conn) != RBLK_MAY_WRITE &&
	    !rblkt_flag(request, RBLK_ATTACH_READ_ONLY))
		return RBLK_CONTROL_MAY_ONLY_READ;
	import_uuid(&uuid, request->uuid);
	attachment = rblkt_attachment_find(export, &uuid);
	if (attachment && rblkt_flag(request, RBLK_ATTACH_REKEY) &&
	    !rblkt_has_key_of(attachment, conn, request))
		return RBLK_CONTROL_WRONG_KEY;
	return RBLK_CONTROL_OK;
}

/* For an ATTACH that is only a trial of its key. */
enum rblk_control_status rblkt_would_admit(struct rblkt_conn *conn,
					   const struct rblk_wire_control *request)
{
	struct rblkt_export *export = NULL;
	enum rblk_control_status status;

	if (!rblkt_attach_legal(&request->attach) || conn->attachment)
		return RBLK_CONTROL_INVALID;

	rblkt_take_lock();
	status = rblkt_find_export(conn, request, &export);
	if (export)
		status = rblkt_judge_trial(conn, export, &request->attach);
	rblkt_drop_lock();
	return status;
}
