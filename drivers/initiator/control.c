// SPDX-License-Identifier: GPL-2.0
/*
 * The control queue, of a connection or of a query: its greeting, and then one
 * call at a time, with the heartbeat beside it. It knows nothing of volumes.
 *
 * Each message has its function here, as it has its handler in the target's control.c.
 * Only the queue's owner may call those that wait for an answer.
 */
#include <linux/random.h>
#include <linux/spinlock.h>

#include <common/convert.h>
#include <common/reason.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "control.h"
#include "path-ends.h"

static struct rblk_control *to_control(struct rblk_queue *fabric)
{
	return container_of(fabric, struct rblk_control, fabric);
}

/* At once, so that no unsigned message can slip in behind the answer. */
static void rblk_control_check_answer(struct rblk_control *control)
{
	const struct rblk_keying keying = {
		.key		= control->key,
		.greeting	= &control->greeting,
		.end		= RBLK_INITIATOR,
		.kind		= RBLK_QUEUE_CONTROL,
	};

	control->answer_is_proved = control->call_is_signed &&
				    rblk_signed_by(control->key, &control->greeting,
						   &control->answer, control->call_signature);
	if (control->answer_is_proved && !control->fabric.signer.active &&
	    rblk_control_has(control, RBLK_FEATURE_SIGNING))
		rblk_signer_start(&control->fabric.signer, &keying);
}

static void rblk_control_received(struct rblk_queue *fabric,
				  const struct rblk_frame *frame)
{
	const struct rblk_wire_control *entry = frame->entries;
	struct rblk_control *control = to_control(fabric);
	u16 tag = le16_to_cpu(entry->tag);

	rblk_frame_put(fabric, frame);

	spin_lock(&control->lock);
	if (tag >= RBLK_NR_CONTROL_TAGS || !control->awaited[tag] ||
	    control->awaited[tag] != le16_to_cpu(entry->op)) {
		rblk_qp_group_fail(fabric->group, -EPROTO,
				   "the target answered what was not asked");
	} else {
		control->awaited[tag] = 0;
		if (control->on_answer)
			control->on_answer(control, entry);
		if (tag == RBLK_CONTROL_TAG_CALL) {
			control->answer = *entry;
			rblk_control_check_answer(control);
			rblk_qp_group_signal(fabric->group, &control->answered);
		}
	}
	spin_unlock(&control->lock);
}

static void rblk_control_sent(struct rblk_queue *fabric, struct rblk_send_ctx *ctx)
{
	struct rblk_control *control = to_control(fabric);

	spin_lock(&control->lock);
	rblk_send_retire(fabric, ctx);
	spin_unlock(&control->lock);
}

static const struct rblk_queue_ops rblk_control_ops = {
	.received	= rblk_control_received,
	.sent		= rblk_control_sent,
};

static int rblk_control_ask(struct rblk_control *control,
			    enum rblk_control_tag tag,
			    struct rblk_wire_control *entry, u32 padding)
{
	lockdep_assert_held(&control->lock);

	entry->tag = cpu_to_le16(tag);
	control->awaited[tag] = le16_to_cpu(entry->op);
	return rblk_qp_group_error(control->fabric.group) ?:
	       rblk_control_send(&control->fabric, entry, padding);
}

/*
 * Sends @entry and replaces it with the answer. Returns as rblk_qp_group_wait()
 * does; after -ETIME the caller must fail the QP group.
 */
static int rblk_control_call(struct rblk_control *control, struct rblk_wire_control *entry,
			     u32 padding, unsigned long deadline)
{
	int err;

	spin_lock_bh(&control->lock);
	control->answered = false;
	control->call_is_signed = le16_to_cpu(entry->flags) & RBLK_CONTROL_SIGNED;
	memcpy(control->call_signature, entry->signature, RBLK_PROOF_SIZE);
	err = rblk_control_ask(control, RBLK_CONTROL_TAG_CALL, entry, padding);
	spin_unlock_bh(&control->lock);

	if (!err)
		err = rblk_qp_group_wait(control->fabric.group, &control->answered, deadline);
	if (!err)
		*entry = control->answer;
	return err;
}

/*
 * Returns whether the last ping has been answered. If not, this one takes a spare tag.
 * Whichever end has missed a packet then sees the gap and asks for it at once, where an
 * adapter's own timer can take a second.
 */
bool rblk_control_ping(struct rblk_control *control, const struct rblk_wire_ping *body)
{
	struct rblk_wire_control ping = { .op = cpu_to_le16(RBLK_CONTROL_PING) };
	enum rblk_control_tag tag = RBLK_CONTROL_TAG_PING;

	ping.ping = *body;
	spin_lock_bh(&control->lock);
	while (tag < RBLK_NR_CONTROL_TAGS && control->awaited[tag])
		tag++;
	if (tag < RBLK_NR_CONTROL_TAGS)
		rblk_control_ask(control, tag, &ping, 0);
	spin_unlock_bh(&control->lock);
	return tag == RBLK_CONTROL_TAG_PING;
}

void rblk_control_setup(struct rblk_control *control, struct rblk_qp_group *group,
			const struct rblk_path_ends *ends, const struct rblk_key *key)
{
	control->ends = ends;
	control->key = key;
	spin_lock_init(&control->lock);
	rblk_control_init(&control->fabric, group, &rblk_control_ops, IB_POLL_SOFTIRQ);
}

static int rblk_call_or_fail(struct rblk_control *control, struct rblk_wire_control *entry,
			     unsigned long deadline)
{
	if (rblk_control_call(control, entry, 0, deadline))
		return rblk_qp_group_fail_as(control->fabric.group, RBLK_REASON_HANDSHAKE_SILENT,
					     -ETIMEDOUT, "%pISpc fell silent during the handshake",
					     &control->ends->target);
	return 0;
}

static int rblk_say_hello(struct rblk_control *control, u64 features, unsigned long deadline)
{
	struct rblk_wire_control *request = &control->greeting.request;
	struct rblk_wire_control *answer = &control->greeting.answer;
	int err;

	request->op = cpu_to_le16(RBLK_CONTROL_HELLO);
	request->tag = cpu_to_le16(RBLK_CONTROL_TAG_CALL);
	request->hello.features = cpu_to_le64(features | RBLK_FEATURE_SIGNING);
	get_random_bytes(request->hello.nonce, RBLK_NONCE_SIZE);

	*answer = *request;
	err = rblk_call_or_fail(control, answer, deadline);
	if (err)
		return err;
	if (le16_to_cpu(answer->status) != RBLK_CONTROL_OK)
		return rblk_qp_group_fail(control->fabric.group, -EPROTO,
					  "%pISpc refused the greeting, with status %u",
					  &control->ends->target, le16_to_cpu(answer->status));
	if (features & ~le64_to_cpu(answer->hello.features) & RBLK_FEATURE_CHECKSUM)
		return rblk_qp_group_fail(control->fabric.group, -EOPNOTSUPP,
					  "%pISpc cannot do checksums; see its kernel log",
					  &control->ends->target);
	if ((features & RBLK_FEATURE_ENCRYPT) &&
	    (!rblk_control_has(control, RBLK_FEATURE_ENCRYPT) ||
	     !rblk_control_has(control, RBLK_FEATURE_SIGNING)))
		return rblk_qp_group_fail(control->fabric.group, -EOPNOTSUPP,
					  "the rblk of %pISpc is too old to encrypt; upgrade it",
					  &control->ends->target);
	return 0;
}

/* An adapter may give up on the packet before we do, at either end. */
static int rblk_prove_mtu(struct rblk_control *control, unsigned long deadline)
{
	struct rblk_wire_control ping = { .op = cpu_to_le16(RBLK_CONTROL_PING) };
	struct rblk_qp_group *group = control->fabric.group;
	struct rblk_reason symptom;
	int err;

	if (!rblk_control_call(control, &ping, RBLK_CONTROL_PAYLOAD, deadline))
		return 0;
	err = rblk_qp_group_fail(group, -ETIMEDOUT, "no answer");
	if (err != -ETIMEDOUT && err != -ECONNRESET)
		return err;

	symptom = group->reason;
	return rblk_explain_as(&group->reason, RBLK_REASON_MTU, err,
			       "small packets reach %pISc but full-size ones do not (%s); check the MTU of both hosts and every switch",
			       &control->ends->target, symptom.text);
}

/* Connects the queue, resolving afresh, and proves the path. An error fails the QP group. */
int rblk_greet(struct rblk_control *control, u64 features, unsigned long connect_deadline,
	       unsigned long deadline)
{
	struct rblk_wire_connect request = { .kind = cpu_to_le16(RBLK_QUEUE_CONTROL) };
	const struct rblk_path_ends *ends = control->ends;

	return rblk_queue_connect(&control->fabric, ends->source.ss_family ? &ends->source : NULL,
				  &ends->target, &request, connect_deadline, deadline) ?:
	       rblk_say_hello(control, features, deadline) ?:
	       rblk_prove_mtu(control, deadline);
}

/* What a target may say before it has found the key. None of it ends a volume. */
static bool rblk_needs_no_signature(u16 status)
{
	return status == RBLK_CONTROL_UNKNOWN_OP || status == RBLK_CONTROL_INVALID ||
	       status == RBLK_CONTROL_NO_EXPORT || status == RBLK_CONTROL_NOT_ALLOWED ||
	       status == RBLK_CONTROL_WRONG_KEY;
}

/*
 * Like rblk_control_call(), but each end proves that it has the key, if there is one,
 * and an error fails the QP group.
 */
static int rblk_signed_call(struct rblk_control *control, struct rblk_wire_control *entry,
			    unsigned long deadline)
{
	int err;

	if (!control->key)
		return rblk_call_or_fail(control, entry, deadline);

	entry->tag = cpu_to_le16(RBLK_CONTROL_TAG_CALL);
	rblk_sign(control->key, &control->greeting, entry, NULL);
	err = rblk_call_or_fail(control, entry, deadline);
	if (err || control->answer_is_proved || rblk_needs_no_signature(le16_to_cpu(entry->status)))
		return err;
	return rblk_qp_group_fail_as(control->fabric.group, RBLK_REASON_IMPOSTOR, -EKEYREJECTED,
				     "%pISpc cannot prove that it has the key; it may be an impostor",
				     &control->ends->target);
}

/* Replaces @entry, whose body is filled in, with the answer. An error fails the QP group. */
int rblk_control_attach(struct rblk_control *control, struct rblk_wire_control *entry,
			unsigned long deadline)
{
	entry->op = cpu_to_le16(RBLK_CONTROL_ATTACH);
	return rblk_signed_call(control, entry, deadline);
}

/* The target answers by disconnecting. The caller must then fail the QP group. */
void rblk_control_detach(struct rblk_control *control, unsigned long deadline)
{
	struct rblk_wire_control entry = { .op = cpu_to_le16(RBLK_CONTROL_DETACH) };

	rblk_control_call(control, &entry, 0, deadline);
}

/* Returns whether it is done. If not, the disk is still at work or the QP group has failed. */
bool rblk_control_fence(struct rblk_control *control, __le64 epoch, unsigned long deadline)
{
	struct rblk_wire_control entry = { .op = cpu_to_le16(RBLK_CONTROL_FENCE) };
	struct rblk_qp_group *group = control->fabric.group;
	u16 status;

	entry.fence.epoch = epoch;
	if (rblk_control_call(control, &entry, 0, deadline)) {
		rblk_qp_group_fail(group, -ETIMEDOUT, "the target does not answer a fence");
		return false;
	}
	status = le16_to_cpu(entry.status);
	if (status != RBLK_CONTROL_OK && status != RBLK_CONTROL_TRY_AGAIN)
		rblk_qp_group_fail(group, -EPROTO, "the target refused a fence, with status %u",
				   status);
	return status == RBLK_CONTROL_OK;
}

/* Like rblk_control_attach(). */
int rblk_control_pr(struct rblk_control *control, struct rblk_wire_control *entry,
		    unsigned long deadline)
{
	entry->op = cpu_to_le16(RBLK_CONTROL_PR);
	if (rblk_control_call(control, entry, 0, deadline))
		return rblk_qp_group_fail(control->fabric.group, -ETIMEDOUT,
					  "the target does not answer about a reservation");
	return 0;
}

/* These three are like rblk_control_attach(). */
int rblk_control_discover(struct rblk_control *control, struct rblk_wire_control *entry,
			  unsigned long deadline)
{
	entry->op = cpu_to_le16(RBLK_CONTROL_DISCOVER);
	return rblk_signed_call(control, entry, deadline);
}

int rblk_control_petition(struct rblk_control *control, struct rblk_wire_control *entry,
			  unsigned long deadline)
{
	entry->op = cpu_to_le16(RBLK_CONTROL_PETITION);
	return rblk_signed_call(control, entry, deadline);
}

int rblk_control_ban(struct rblk_control *control, struct rblk_wire_control *entry,
		     unsigned long deadline)
{
	entry->op = cpu_to_le16(RBLK_CONTROL_BAN);
	return rblk_signed_call(control, entry, deadline);
}
