// SPDX-License-Identifier: GPL-2.0
/*
 * The control queue. The target only ever answers, so the initiator's tags are
 * the credits in both directions. No answer waits for a disk: what is not yet
 * done is TRY_AGAIN.
 */
#include <linux/random.h>
#include <linux/sched/mm.h>

#include "target.h"

/* Each may have cost an HMAC for every grant, under rblkt_lock. */
#define RBLKT_MAX_REFUSALS	8

static enum rblk_control_status
rblkt_hello(struct rblkt_epoch *epoch, const struct rblk_wire_control *request,
	    struct rblk_wire_control *answer)
{
	u64 features = le64_to_cpu(request->hello.features) & rblkt_features;

	if (epoch->greeted)
		return RBLK_CONTROL_INVALID;
	answer->hello.features = cpu_to_le64(features);
	get_random_bytes(answer->hello.nonce, RBLK_NONCE_SIZE);
	epoch->greeting.request = *request;
	epoch->greeting.answer = *answer;
	epoch->features = features;
	epoch->terms.checksum = features & RBLK_FEATURE_CHECKSUM;
	epoch->greeted = true;
	return RBLK_CONTROL_OK;
}

static enum rblk_control_status
rblkt_discover(struct rblkt_epoch *epoch, const struct rblk_wire_control *request,
	       struct rblk_wire_listing *listing)
{
	struct rblkt_export *export;

	if (!epoch->greeted || epoch->attachment ||
	    request->listing.export_name[RBLK_NAME_SIZE - 1])
		return RBLK_CONTROL_INVALID;

	rblkt_take_lock();
	export = rblkt_export_next((const char *)request->listing.export_name, epoch, request);
	if (export) {
		strscpy((char *)listing->export_name, rblkt_export_name(export), RBLK_NAME_SIZE);
		listing->sectors = cpu_to_le64(rblkt_disk_sectors(export));
		if (export->settings.read_only || rblkt_right(export, epoch) != RBLKT_MAY_WRITE)
			listing->flags = cpu_to_le32(RBLK_DISK_READ_ONLY);
	}
	rblkt_drop_lock();
	return export ? RBLK_CONTROL_OK : RBLK_CONTROL_NO_EXPORT;
}

static enum rblk_control_status
rblkt_attach(struct rblkt_epoch *epoch, const struct rblk_wire_control *request,
	     struct rblk_wire_control *answer)
{
	struct rblk_wire_attached *grant = &answer->attached;
	enum rblk_control_status status;
	struct rblkt_export *export;

	if (!epoch->greeted || epoch->admitted)
		return RBLK_CONTROL_INVALID;
	status = rblkt_admit(epoch, request, answer);
	if (status != RBLK_CONTROL_OK)
		return status;

	export = epoch->terms.export;
	grant->epoch = epoch->id;
	memcpy(grant->proof, epoch->proof, RBLK_PROOF_SIZE);
	grant->limits = rblk_limits_to_wire(&epoch->terms.limits);
	grant->disk = epoch->terms.geometry;
	grant->silence_ms = cpu_to_le32(READ_ONCE(epoch->silence_ms));
	grant->instance = export->instance;
	grant->incarnation = cpu_to_le64(epoch->terms.incarnation);
	strscpy((char *)grant->disk_id, export->id, RBLK_ID_SIZE);
	return RBLK_CONTROL_OK;
}

static u64 rblkt_idle_queues(struct rblkt_epoch *epoch)
{
	unsigned int i;
	u64 idle = 0;

	for (i = 0; i < epoch->terms.limits.queues; i++) {
		/* Pairs with rblkt_accept_io(). */
		struct rblkt_queue *queue = smp_load_acquire(&epoch->queues[i]);

		if (queue && rblkt_queue_stayed_idle(queue))
			idle |= BIT_ULL(i);
	}
	return idle;
}

static enum rblk_control_status rblkt_ping(struct rblkt_epoch *epoch,
					   struct rblk_wire_control *answer)
{
	struct rblk_wire_pulse *pulse = &answer->pulse;
	struct rblkt_export *export = epoch->terms.export;

	if (!epoch->admitted)
		return RBLK_CONTROL_OK;
	if (READ_ONCE(epoch->attachment->leaving)) {
		rblkt_take_lock();
		rblkt_name_successor(export, epoch->attachment->read_only, &answer->held);
		rblkt_drop_lock();
		return RBLK_CONTROL_REVOKED;
	}
	pulse->disk = rblkt_disk_describe(export, epoch->terms.read_only);
	/* Its commands are held to the old size. Its host learns why as it resumes. */
	if (pulse->disk.logical_block_size != epoch->terms.geometry.logical_block_size &&
	    !rblkt_disk_gone(export))
		rblk_domain_fail(&epoch->domain, -EMEDIUMTYPE, "the disk's sectors changed size");
	pulse->sectors = pulse->disk.sectors;
	pulse->incarnation = cpu_to_le64(atomic64_read(&export->incarnation));
	pulse->health = cpu_to_le32(rblkt_disk_health(export));
	pulse->idle_queues = cpu_to_le64(rblkt_idle_queues(epoch));
	return RBLK_CONTROL_OK;
}

static enum rblk_control_status rblkt_fence(struct rblkt_epoch *epoch,
					    const struct rblk_wire_fence *fence)
{
	bool done;

	if (!epoch->admitted || fence->epoch == epoch->id)
		return RBLK_CONTROL_INVALID;
	rblkt_take_lock();
	done = rblkt_attachment_fence(epoch->attachment, fence->epoch);
	rblkt_drop_lock();
	return done ? RBLK_CONTROL_OK : RBLK_CONTROL_TRY_AGAIN;
}

static void rblkt_detach(struct rblkt_epoch *epoch)
{
	rblkt_take_lock();
	if (epoch->attachment) {
		rblkt_attachment_revoke(epoch->attachment, "detached");
		rblkt_attachment_hang_up(epoch->attachment, "detached");
	}
	rblkt_drop_lock();
	rblk_domain_fail(&epoch->domain, -ESHUTDOWN, "detached");
}

static bool rblkt_owes_signature(const struct rblkt_epoch *epoch,
				 const struct rblk_wire_control *request)
{
	u16 op = le16_to_cpu(request->op);

	return epoch->key && (op == RBLK_CONTROL_ATTACH || op == RBLK_CONTROL_DISCOVER) &&
	       rblk_signed_by(epoch->key, &epoch->greeting, request, NULL);
}

static void rblkt_answer(struct rblkt_epoch *epoch, const struct rblk_frame *frame)
{
	const struct rblk_wire_control *request = frame->entries;
	struct rblk_wire_control answer = { .op = request->op, .tag = request->tag };
	enum rblk_control_status status;
	u32 padding = 0;

	switch (le16_to_cpu(request->op)) {
	case RBLK_CONTROL_HELLO:
		status = rblkt_hello(epoch, request, &answer);
		break;
	case RBLK_CONTROL_PING:
		padding = frame->payload_length;
		status = rblkt_ping(epoch, &answer);
		break;
	case RBLK_CONTROL_ATTACH:
		status = rblkt_attach(epoch, request, &answer);
		break;
	case RBLK_CONTROL_DETACH:
		rblkt_detach(epoch);
		return;
	case RBLK_CONTROL_FENCE:
		status = rblkt_fence(epoch, &request->fence);
		break;
	case RBLK_CONTROL_DISCOVER:
		status = rblkt_discover(epoch, request, &answer.listing);
		break;
	default:
		status = RBLK_CONTROL_UNKNOWN_OP;
		break;
	}
	if ((status == RBLK_CONTROL_NO_EXPORT || status == RBLK_CONTROL_WRONG_KEY) &&
	    ++epoch->nr_refusals > RBLKT_MAX_REFUSALS)
		rblk_domain_fail(&epoch->domain, -EACCES, "it kept guessing names or keys");
	answer.status = cpu_to_le16(status);
	if (rblkt_owes_signature(epoch, request))
		rblk_sign(epoch->key, &epoch->greeting, &answer, request->signature);
	rblk_control_send(&epoch->control, &answer, padding);
}

static void rblkt_control_received(struct rblk_queue *control,
				   const struct rblk_frame *frame)
{
	struct rblkt_epoch *epoch = container_of(control, struct rblkt_epoch, control);
	const struct rblk_wire_control *request = frame->entries;
	unsigned int noio;

	rblk_recv_put(control, frame->recv);
	if (le16_to_cpu(request->tag) >= RBLK_CONTROL_DEPTH) {
		rblk_domain_fail(&epoch->domain, -EPROTO,
				 "it sent a control request with a bad tag");
		return;
	}
	/* Nothing that a peer says buys it time, unless it holds the export. */
	if (epoch->admitted && !READ_ONCE(epoch->attachment->leaving)) {
		WRITE_ONCE(epoch->attachment->heard, jiffies);
		atomic_set(&epoch->silent_ticks, 0);
	}

	noio = memalloc_noio_save();
	rblkt_answer(epoch, frame);
	memalloc_noio_restore(noio);
}

const struct rblk_queue_ops rblkt_control_ops = {
	.received	= rblkt_control_received,
	.sent		= rblk_send_retire,
};
