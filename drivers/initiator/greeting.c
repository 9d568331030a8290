// SPDX-License-Identifier: GPL-2.0
/* Making a control queue, and trusting its answers. Every error fails the QP group. */
#include <linux/random.h>

#include "initiator.h"

static int rblk_handshake_call(struct rblk_control *control, struct rblk_wire_control *entry,
			       unsigned long deadline)
{
	if (rblk_control_call(control, entry, 0, deadline))
		return rblk_qp_group_fail_as(control->fabric.group, RBLK_REASON_HANDSHAKE_SILENT, -ETIMEDOUT,
					     "%pISpc fell silent during the handshake",
					     &control->ends->target);
	return 0;
}

static int rblk_say_hello(struct rblk_control *control, u64 features, unsigned long deadline)
{
	struct rblk_wire_control *request = &control->greeting.request;
	struct rblk_wire_control *answer = &control->greeting.answer;
	int err;

	request->op = cpu_to_le16(RBLK_CONTROL_HELLO);
	request->tag = cpu_to_le16(RBLK_TAG_CALL);
	request->hello.features = cpu_to_le64(features);
	get_random_bytes(request->hello.nonce, RBLK_NONCE_SIZE);

	*answer = *request;
	err = rblk_handshake_call(control, answer, deadline);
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

/* Connects the control queue, resolving afresh, and proves the path. */
int rblk_greet(struct rblk_control *control, u64 features, unsigned long connect_deadline,
	       unsigned long deadline)
{
	struct rblk_wire_connect request = { .kind = cpu_to_le16(RBLK_QUEUE_CONTROL) };
	const struct rblk_path_ends *ends = control->ends;

	return rblk_queue_connect(&control->fabric, ends->source.ss_family ? &ends->source : NULL,
				  &ends->target, &request, connect_deadline) ?:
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

/* Like rblk_control_call(), but each end proves that it has the key, if there is one. */
int rblk_signed_call(struct rblk_control *control, struct rblk_wire_control *entry,
		     unsigned long deadline)
{
	u8 signature[RBLK_PROOF_SIZE];
	int err;

	if (!control->key)
		return rblk_handshake_call(control, entry, deadline);

	entry->tag = cpu_to_le16(RBLK_TAG_CALL);
	rblk_sign(control->key, &control->greeting, entry, NULL);
	memcpy(signature, entry->signature, sizeof(signature));
	err = rblk_handshake_call(control, entry, deadline);
	if (err || rblk_needs_no_signature(le16_to_cpu(entry->status)) ||
	    rblk_signed_by(control->key, &control->greeting, entry, signature))
		return err;
	return rblk_qp_group_fail_as(control->fabric.group, RBLK_REASON_IMPOSTOR, -EKEYREJECTED,
				     "%pISpc cannot prove that it has the key; it may be an impostor",
				     &control->ends->target);
}
