// SPDX-License-Identifier: GPL-2.0
/*
 * The control queue. The target only ever answers, so the initiator's tags are
 * the credits in both directions. No answer waits for a disk: what is not yet
 * done is TRY_AGAIN.
 *
 * Each kind of request is one row of rblkt_messages[], and one handler.
 */
#include <linux/nospec.h>
#include <linux/random.h>
#include <linux/sched/mm.h>

#include <common/convert.h>
#include <core/auth.h>
#include <rblk/fabric.h>
#include <rblk/release.h>

#include "admission.h"
#include "attachment.h"
#include "ban.h"
#include "conn.h"
#include "control.h"
#include "disk.h"
#include "export.h"
#include "freeze.h"
#include "locks.h"
#include "main.h"
#include "ownership.h"
#include "petition.h"
#include "pr.h"
#include "queue.h"
#include "rights.h"

/* Each may have cost an HMAC for every grant, under rblkt_lock. */
#define RBLKT_MAX_REFUSALS	8

/* How one kind of request is served. */
struct rblkt_message {
	/* Fills in the body of @answer, which starts as zeroes, and returns its status. */
	enum rblk_control_status (*handle)(struct rblkt_conn *conn,
					   const struct rblk_wire_control *request,
					   struct rblk_wire_control *answer);
	bool is_signed;		/* if the request is signed, so is the answer */
	bool is_padded;		/* the answer has as much padding as the request */
	bool is_unanswered;
};

static u64 rblkt_agree_features(u64 wanted)
{
	u64 features = wanted & rblkt_features;

	/* Only a mac ties data to its command. */
	if (!(features & RBLK_FEATURE_SIGNING))
		features &= ~(u64)RBLK_FEATURE_ENCRYPT;
	/* A checksum would tell of the plaintext. */
	if (features & RBLK_FEATURE_ENCRYPT)
		features &= ~(u64)RBLK_FEATURE_CHECKSUM;
	return features;
}

static enum rblk_control_status
rblkt_hello(struct rblkt_conn *conn, const struct rblk_wire_control *request,
	    struct rblk_wire_control *answer)
{
	u64 features = rblkt_agree_features(le64_to_cpu(request->hello.features));

	if (conn->greeted)
		return RBLK_CONTROL_INVALID;
	answer->hello.features = cpu_to_le64(features);
	get_random_bytes(answer->hello.nonce, RBLK_NONCE_SIZE);
	conn->greeting.request = *request;
	conn->greeting.answer = *answer;
	conn->features = features;
	conn->params.checksum = features & RBLK_FEATURE_CHECKSUM;
	conn->params.encrypts = features & RBLK_FEATURE_ENCRYPT;
	conn->greeted = true;
	return RBLK_CONTROL_OK;
}

static enum rblk_control_status
rblkt_discover(struct rblkt_conn *conn, const struct rblk_wire_control *request,
	       struct rblk_wire_control *answer)
{
	struct rblk_wire_listing *listing = &answer->listing;
	struct rblkt_export *export;

	if (!conn->greeted || conn->attachment ||
	    request->listing.export_name[RBLK_NAME_SIZE - 1])
		return RBLK_CONTROL_INVALID;

	rblkt_take_lock();
	export = rblkt_export_next((const char *)request->listing.export_name, conn, request);
	if (export) {
		strscpy((char *)listing->export_name, rblkt_export_name(export), RBLK_NAME_SIZE);
		listing->sectors = cpu_to_le64(rblkt_disk_sectors(export));
		if (export->settings.read_only || rblkt_right(export, conn) != RBLK_MAY_WRITE)
			listing->flags = cpu_to_le32(RBLK_DISK_READ_ONLY);
		rblkt_list_holders(export, listing);
	}
	rblkt_drop_lock();
	return export ? RBLK_CONTROL_OK : RBLK_CONTROL_NO_EXPORT;
}

static enum rblk_control_status
rblkt_attach(struct rblkt_conn *conn, const struct rblk_wire_control *request,
	     struct rblk_wire_control *answer)
{
	struct rblk_wire_attached *attached = &answer->attached;
	u32 flags = le32_to_cpu(request->attach.flags);
	enum rblk_control_status status;
	struct rblkt_export *export;

	if (!conn->greeted || conn->admitted)
		return RBLK_CONTROL_INVALID;
	if ((flags & (RBLK_ATTACH_TRIAL | RBLK_ATTACH_REKEY)) &&
	    !(conn->features & RBLK_FEATURE_SIGNING))
		return RBLK_CONTROL_INVALID;
	if (flags & RBLK_ATTACH_TRIAL)
		return rblkt_would_admit(conn, request);
	status = rblkt_admit(conn, request, answer);
	if (status != RBLK_CONTROL_OK)
		return status;

	export = conn->params.export;
	attached->epoch = conn->id;
	memcpy(attached->proof, conn->proof, RBLK_PROOF_SIZE);
	attached->limits = rblk_limits_to_wire(&conn->params.limits);
	attached->disk = conn->params.geometry;
	attached->silence_ms = cpu_to_le32(READ_ONCE(conn->silence_ms));
	attached->instance = export->instance;
	attached->incarnation = cpu_to_le64(conn->params.incarnation);
	strscpy((char *)attached->disk_id, export->id, RBLK_ID_SIZE);
	attached->family = export->record.lineage.family;
	strscpy((char *)attached->release, RBLK_RELEASE, RBLK_RELEASE_SIZE);
	return RBLK_CONTROL_OK;
}

static u64 rblkt_idle_queues(struct rblkt_conn *conn)
{
	unsigned int i;
	u64 idle = 0;

	for (i = 0; i < conn->params.limits.queues; i++) {
		/* Pairs with rblkt_build_io_queue(). */
		struct rblkt_queue *queue = smp_load_acquire(&conn->queues[i]);

		if (queue && rblkt_queue_stayed_idle(queue))
			idle |= BIT_ULL(i);
	}
	return idle;
}

static void rblkt_follow_name(struct rblkt_conn *conn, const struct rblk_wire_ping *ping)
{
	if (!(conn->features & RBLK_FEATURE_BANS) ||
	    !memcmp(conn->host_name, ping->host_name, RBLK_NAME_SIZE))
		return;
	memcpy(conn->host_name, ping->host_name, RBLK_NAME_SIZE);
	rblkt_take_lock();
	rblkt_hear_name(conn->attachment, conn->host_name);
	rblkt_drop_lock();
}

static enum rblk_control_status
rblkt_ping(struct rblkt_conn *conn, const struct rblk_wire_control *request,
	   struct rblk_wire_control *answer)
{
	struct rblk_wire_ping_reply *ping_reply = &answer->ping_reply;
	struct rblkt_export *export = conn->params.export;

	if (!conn->admitted)
		return RBLK_CONTROL_OK;
	rblkt_follow_name(conn, &request->ping);
	if (READ_ONCE(conn->attachment->leaving)) {
		rblkt_take_lock();
		rblkt_name_successor(export, conn->attachment->read_only, &answer->held);
		rblkt_drop_lock();
		return RBLK_CONTROL_REVOKED;
	}
	ping_reply->disk = rblkt_disk_describe(export, conn->params.read_only);
	/* Its commands are checked by the old size. Its host learns why as it resumes. */
	if (ping_reply->disk.logical_block_size != conn->params.geometry.logical_block_size &&
	    !rblkt_disk_gone(export))
		rblk_qp_group_fail(&conn->group, -EMEDIUMTYPE, "the disk's sectors changed size");
	ping_reply->sectors = ping_reply->disk.sectors;
	ping_reply->incarnation = cpu_to_le64(atomic64_read(&export->incarnation));
	ping_reply->health = cpu_to_le32(rblkt_disk_health(export));
	ping_reply->idle_queues = cpu_to_le64(rblkt_idle_queues(conn));
	rblkt_freeze_converse(conn, &request->ping, &ping_reply->freeze);
	return RBLK_CONTROL_OK;
}

static enum rblk_control_status
rblkt_fence(struct rblkt_conn *conn, const struct rblk_wire_control *request,
	    struct rblk_wire_control *answer)
{
	const struct rblk_wire_fence *fence = &request->fence;
	bool done;

	if (!conn->admitted || fence->epoch == conn->id)
		return RBLK_CONTROL_INVALID;
	rblkt_take_lock();
	done = rblkt_attachment_fence(conn->attachment, fence->epoch);
	rblkt_drop_lock();
	return done ? RBLK_CONTROL_OK : RBLK_CONTROL_TRY_AGAIN;
}

static enum rblk_control_status
rblkt_detach(struct rblkt_conn *conn, const struct rblk_wire_control *request,
	     struct rblk_wire_control *answer)
{
	rblkt_take_lock();
	if (conn->attachment) {
		rblkt_attachment_revoke(conn->attachment, "detached");
		rblkt_attachment_hang_up(conn->attachment, "detached");
	}
	rblkt_drop_lock();
	rblk_qp_group_fail(&conn->group, -ESHUTDOWN, "detached");
	return RBLK_CONTROL_OK;
}

static const struct rblkt_message rblkt_messages[] = {
	[RBLK_CONTROL_HELLO]	= { rblkt_hello },
	[RBLK_CONTROL_PING]	= { rblkt_ping, .is_padded = true },
	[RBLK_CONTROL_ATTACH]	= { rblkt_attach, .is_signed = true },
	[RBLK_CONTROL_DETACH]	= { rblkt_detach, .is_unanswered = true },
	[RBLK_CONTROL_FENCE]	= { rblkt_fence },
	[RBLK_CONTROL_DISCOVER]	= { rblkt_discover, .is_signed = true },
	[RBLK_CONTROL_PETITION]	= { rblkt_petition, .is_signed = true },
	[RBLK_CONTROL_BAN]	= { rblkt_ban_for_host, .is_signed = true },
	[RBLK_CONTROL_PR]	= { rblkt_pr },
};

/* An op that this release does not know gets a row without a handler. */
static const struct rblkt_message *rblkt_message_of(unsigned int op)
{
	static const struct rblkt_message unknown;

	if (op >= ARRAY_SIZE(rblkt_messages))
		return &unknown;
	return &rblkt_messages[array_index_nospec(op, ARRAY_SIZE(rblkt_messages))];
}

/* From the first signed answer on, every message is signed. */
static void rblkt_start_signing(struct rblkt_conn *conn)
{
	struct rblk_keying keying = rblkt_keying(conn, RBLK_QUEUE_CONTROL, 0);

	if ((conn->features & RBLK_FEATURE_SIGNING) && !conn->control.signer.active)
		rblk_signer_start(&conn->control.signer, &keying);
}

static void rblkt_answer(struct rblkt_conn *conn, const struct rblk_frame *frame)
{
	const struct rblk_wire_control *request = frame->entries;
	const struct rblkt_message *message = rblkt_message_of(le16_to_cpu(request->op));
	struct rblk_wire_control answer = { .op = request->op, .tag = request->tag };
	enum rblk_control_status status = RBLK_CONTROL_UNKNOWN_OP;

	if (message->handle)
		status = message->handle(conn, request, &answer);
	if (message->is_unanswered)
		return;

	if ((status == RBLK_CONTROL_NO_EXPORT || status == RBLK_CONTROL_WRONG_KEY) &&
	    ++conn->nr_refusals > RBLKT_MAX_REFUSALS)
		rblk_qp_group_fail(&conn->group, -EACCES, "it kept guessing names or keys");
	if (status == RBLK_CONTROL_TRY_AGAIN &&
	    le32_to_cpu(answer.held.cause) == RBLK_CAUSE_DEAD_CONNS &&
	    ++conn->nr_refusals > RBLKT_MAX_REFUSALS)
		rblk_qp_group_fail(&conn->group, -EBUSY, "it kept asking, while the disk is busy");
	answer.status = cpu_to_le16(status);
	if (message->is_signed && conn->key &&
	    rblk_signed_by(conn->key, &conn->greeting, request, NULL))
		rblk_sign(conn->key, &conn->greeting, &answer, request->signature);
	rblk_control_send(&conn->control, &answer, message->is_padded ? frame->payload_length : 0);
	if (le16_to_cpu(answer.flags) & RBLK_CONTROL_SIGNED)
		rblkt_start_signing(conn);
}

static void rblkt_control_received(struct rblk_queue *control,
				   const struct rblk_frame *frame)
{
	struct rblkt_conn *conn = container_of(control, struct rblkt_conn, control);
	const struct rblk_wire_control *request = frame->entries;
	unsigned int noio;

	rblk_frame_put(control, frame);
	if (le16_to_cpu(request->tag) >= RBLK_CONTROL_DEPTH) {
		rblk_qp_group_fail(&conn->group, -EPROTO,
				   "it sent a control request with a bad tag");
		return;
	}
	/* Nothing that a peer says buys it time, unless it holds the export. */
	if (conn->admitted && !READ_ONCE(conn->attachment->leaving)) {
		WRITE_ONCE(conn->attachment->heard, jiffies);
		WRITE_ONCE(conn->heard, jiffies);
		atomic_set(&conn->silent_ticks, 0);
	}

	noio = memalloc_noio_save();
	rblkt_answer(conn, frame);
	memalloc_noio_restore(noio);
}

const struct rblk_queue_ops rblkt_control_ops = {
	.received	= rblkt_control_received,
	.sent		= rblk_send_retire,
};
