// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <err.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "epoch.h"

/* The peer sends no PING unasked, and silence must not pass for a refusal. */
#define SILENCE_MS	60000

#define KNOWN_FEATURES	(RBLK_FEATURE_CHECKSUM | RBLK_FEATURE_HOST_ID | RBLK_FEATURE_UNSTABLE | \
			 RBLK_FEATURE_CREDITS | RBLK_FEATURE_GATHER | RBLK_FEATURE_LINEAGE | \
			 RBLK_FEATURE_POOLS | RBLK_FEATURE_BANS | RBLK_FEATURE_PR | \
			 PROTECTING_FEATURES)

/* The latest that succeeded, as an eavesdropper has them. "replay=1" sends one again. */
static struct {
	struct rblk_wire_control hello;
	struct rblk_wire_control attach;
	struct rblk_wire_connect io_request;
} recorded;

/* The secrets of the latest two HELLOs. */
static struct secret latest, earlier;

/* What "switch" has put aside, still connected. */
static struct epoch other;

struct rblk_wire_connect control_request(void)
{
	return (struct rblk_wire_connect) {
		.magic = htole32(RBLK_MAGIC),
		.version_min = htole16(1),
		.version_max = htole16(1),
		.kind = htole16(RBLK_QUEUE_CONTROL),
	};
}

bool epoch_has_checksums(const struct epoch *epoch)
{
	return is_agreed(&epoch->secret, RBLK_FEATURE_CHECKSUM);
}

const char *epoch_await(struct epoch *epoch, struct queue *queue, struct incoming *message)
{
	bool is_io = queue != epoch->control;
	size_t size = is_io ? sizeof(struct rblk_wire_completion) :
			      sizeof(struct rblk_wire_control);
	long deadline_ms = now_ms() + PATIENCE_MS;

	do {
		if (message_take(queue, message, size, is_io && epoch_has_checksums(epoch)))
			return NULL;
		if (epoch->control->state == QUEUE_ENDED)
			return "ENDED";
		/* The adapter turned the SEND away, and the target need not know. */
		if (queue->error == IBV_WC_RNR_RETRY_EXC_ERR)
			return "NO_RECEIVE";
	} while (queues_wait(deadline_ms));
	return "SILENT";
}

const char *epoch_await_end(struct epoch *epoch, struct step *step, int op)
{
	struct incoming message;

	return epoch_await(epoch, epoch->control, &message) ?: "UNASKED_ANSWER";
}

/* Sets *result only if the target accepts. */
static const char *try_connect(struct epoch *epoch, struct rblk_wire_connect *request,
			       struct step *step, struct queue **result)
{
	static const char *const reasons[] = {
		"NO_REASON", "MALFORMED", "VERSION", "NOT_LISTENING", "NO_RESOURCES", "NO_EPOCH",
	};
	struct queue *queue = queue_create(NULL, epoch->host);
	size_t reason;

	EDIT(step, request->magic);
	EDIT(step, request->version_min);
	EDIT(step, request->version_max);
	EDIT(step, request->kind);
	EDIT(step, request->epoch);
	EDIT(step, request->proof);
	queue_connect(queue, request, edit(step, "responder_resources", 1));
	if (le32toh(queue->theirs.accept.magic) != RBLK_MAGIC)
		errx(1, "the answer is not that of an rblk target");
	if (queue->state != QUEUE_REJECTED) {
		*result = queue;
		return le16toh(queue->theirs.accept.version) == 1 ? "OK" : "OTHER_VERSION";
	}
	queue_close(queue);
	reason = le16toh(queue->theirs.reject.reason);
	return reason < ARRAY_SIZE(reasons) ? reasons[reason] : "OTHER_REASON";
}

const char *epoch_connect(struct epoch *epoch, struct step *step, int op)
{
	struct rblk_wire_connect request = control_request();
	const char *outcome = try_connect(epoch, &request, step, &epoch->control);

	if (epoch->control)
		epoch->stage = STAGE_CONNECTED;
	return outcome;
}

/* "bare=1" offers the proof as the target sent it, and "old_proof=1" the recorded one. */
const char *epoch_connect_io(struct epoch *epoch, struct step *step, int op)
{
	struct rblk_wire_connect request = control_request();
	const char *outcome;

	request.kind = htole16(RBLK_QUEUE_IO);
	request.epoch = epoch->granted.epoch;
	EDIT(step, request.index);
	memcpy(request.proof, epoch->granted.proof, sizeof(request.proof));
	if (!edit(step, "bare", false))
		prove_queue(&epoch->secret, &request);
	if (edit(step, "old_proof", false))
		memcpy(request.proof, recorded.io_request.proof, sizeof(request.proof));
	if (edit(step, "replay", false))
		request = recorded.io_request;

	outcome = try_connect(epoch, &request, step, &epoch->io);
	if (!strcmp(outcome, "OK")) {
		protection_start(&epoch->io->protection, &epoch->secret,
				 (struct channel) { RBLK_QUEUE_IO, le16toh(request.index), true });
		epoch->io->credits.are_counted = is_agreed(&epoch->secret, RBLK_FEATURE_CREDITS);
		epoch->stage = STAGE_READY;
		recorded.io_request = request;
	}
	return outcome;
}

/* Of several answers, the last counts. */
static const char *call(struct epoch *epoch, const struct rblk_wire_control *request,
			struct step *step, struct rblk_wire_control *answer)
{
	static const char *const statuses[] = {
		"OK", "UNKNOWN_OP", "INVALID", "NO_EXPORT", "NOT_ALLOWED", "HELD", "TRY_AGAIN",
		"NO_RESOURCES", "WRONG_DISK", "REVOKED", "CANNOT_RECORD", "NEEDS_KEY", "WRONG_KEY",
		"MAY_ONLY_READ", "MEMORY_CAP", "DISK_GONE", "STALE", "NOT_OWNER", "UNATTENDED",
		"NEEDS_CIPHER", "NO_CIPHER", "BANNED", "UNKNOWN_HOST", "ONESELF", "CONFLICT",
	};
	int owed = message_send_control(epoch->control, *request, 0, step);
	struct incoming message;
	const char *outcome;
	size_t status;

	do {
		outcome = epoch_await(epoch, epoch->control, &message);
		if (outcome)
			return outcome;
	} while (--owed > 0);
	memcpy(answer, message.entries, sizeof(*answer));
	status = le16toh(answer->status);
	return status < ARRAY_SIZE(statuses) ? statuses[status] : "OTHER_STATUS";
}

static const char *judge_features(__u64 wanted, __u64 given)
{
	if (given & ~(wanted & KNOWN_FEATURES) ||
	    (given & RBLK_FEATURE_ENCRYPT && given & RBLK_FEATURE_CHECKSUM))
		return "OTHER_FEATURES";
	if (wanted & ~given & RBLK_FEATURE_SIGNING)
		return "NO_SIGNING";
	return wanted & ~given & RBLK_FEATURE_ENCRYPT ? "NO_ENCRYPT" : "OK";
}

/* "strip_request" and "strip_answer" are features that someone on the path takes out. */
const char *epoch_hello(struct epoch *epoch, struct step *step, int op)
{
	struct rblk_wire_control request = { .op = htole16(RBLK_CONTROL_HELLO), .body = {} };
	__u64 features = edit(step, "features", 0) & ~(__u64)PROTECTING_FEATURES;
	struct rblk_wire_control sent, answer;
	const char *outcome;

	randombytes_buf(request.hello.nonce, sizeof(request.hello.nonce));
	EDIT(step, request.hello.nonce);
	request.hello.features = htole64(features | epoch->script->features);
	if (edit(step, "replay", false))
		request = recorded.hello;
	sent = request;
	sent.hello.features &= ~htole64(edit(step, "strip_request", 0));
	outcome = call(epoch, &sent, step, &answer);
	if (strcmp(outcome, "OK"))
		return outcome;
	answer.hello.features &= ~htole64(edit(step, "strip_answer", 0));

	epoch->secret.hello_request = request;
	epoch->secret.hello_answer = answer;
	epoch->secret.earlier = latest.key ? &earlier : NULL;
	earlier = latest;
	latest = epoch->secret;
	epoch->stage = STAGE_GREETED;
	recorded.hello = request;
	return judge_features(le64toh(request.hello.features), le64toh(answer.hello.features));
}

/* While the target says TRY_AGAIN */
static const char *insist(const char *(*ask)(struct epoch *, const struct rblk_wire_control *,
					     struct step *, struct rblk_wire_control *),
			  struct epoch *epoch, const struct rblk_wire_control *request,
			  struct step *step, struct rblk_wire_control *answer)
{
	long deadline_ms = now_ms() + PATIENCE_MS;

	for (;;) {
		const char *outcome = ask(epoch, request, step, answer);

		if (strcmp(outcome, "TRY_AGAIN") || now_ms() > deadline_ms)
			return outcome;
		usleep(10000);
	}
}

static const char *call_signed(struct epoch *epoch, const struct rblk_wire_control *request,
			       struct step *step, struct rblk_wire_control *answer)
{
	const char *outcome = call(epoch, request, step, answer);
	struct rblk_wire_control correct = *answer;

	sign_answer(&epoch->secret, &correct, request);
	if (correct.flags == answer->flags &&
	    !memcmp(correct.signature, answer->signature, sizeof(correct.signature))) {
		protection_start(&epoch->control->protection, &epoch->secret,
				 (struct channel) { RBLK_QUEUE_CONTROL, 0, true });
		return outcome;
	}
	if (strstr("UNKNOWN_OP INVALID NO_EXPORT NOT_ALLOWED WRONG_KEY NEEDS_KEY ENDED", outcome))
		return outcome;
	return "BADLY_SIGNED";
}

static void fill_attach(struct rblk_wire_attach *attach, const char *export, struct step *step)
{
	snprintf((char *)attach->export_name, RBLK_NAME_SIZE, "%s", export);
	snprintf((char *)attach->host_name, RBLK_NAME_SIZE, "rblk-peer");
	randombytes_buf(attach->uuid, sizeof(attach->uuid));
	attach->limits = (struct rblk_wire_limits) {
		.queues = htole16(edit(step, "queues", 1)),
		.depth = htole16(edit(step, "depth", QUEUE_DEPTH)),
		.max_io = htole32(edit(step, "max_io", MAX_IO)),
		.max_inline = htole32(edit(step, "max_inline", MAX_PAYLOAD)),
		.max_payload = htole32(edit(step, "max_payload", MAX_PAYLOAD)),
	};
	attach->silence_ms = htole32(edit(step, "silence_ms", SILENCE_MS));
	EDIT(step, attach->export_name);
	EDIT(step, attach->host_name);
	EDIT(step, attach->uuid);
	EDIT(step, attach->host_id);
	EDIT(step, attach->flags);
	EDIT(step, attach->disk_id);
}

/*
 * "former_earlier=1" has the proof that the former key gave in the epoch before,
 * "for_another_key=1" the one that it gives for a move to some other key, and
 * "as_former=1" signs the request itself with that key.
 */
static void sign_attach(const struct epoch *epoch, struct rblk_wire_control *request,
			struct step *step)
{
	struct secret former = edit(step, "former_earlier", false) ? earlier : epoch->secret;
	bool is_for_another = edit(step, "for_another_key", false);
	static const __u8 another_key[RBLK_KEY_SIZE] = { 1 };

	former.key = epoch->script->former_key;
	if (former.key && epoch->secret.key)
		prove_former_key(&former, is_for_another ? another_key : epoch->secret.key,
				 &request->attach);
	edit_field(step, "former", &request->attach.former[RBLK_PROOF_SIZE - 1], 1);
	sign_request(edit(step, "as_former", false) ? &former : &epoch->secret, request);
}

const char *epoch_attach(struct epoch *epoch, struct step *step, int op)
{
	struct rblk_wire_control request = { .op = htole16(RBLK_CONTROL_ATTACH), .body = {} };
	struct rblk_wire_control answer = {};
	const char *outcome;

	fill_attach(&request.attach, epoch->script->export, step);
	sign_attach(epoch, &request, step);
	if (edit(step, "replay", false))
		request = recorded.attach;
	outcome = insist(call_signed, epoch, &request, step, &answer);
	if (strcmp(outcome, "OK"))
		return outcome;
	if (le32toh(request.attach.flags) & RBLK_ATTACH_TRIAL)
		return sodium_is_zero(answer.body, sizeof(answer.body)) ? outcome : "OTHER_BODY";
	if (le32toh(request.attach.silence_ms) == SILENCE_MS &&
	    le32toh(answer.attached.silence_ms) < SILENCE_MS)
		errx(1, "the target allows too little silence");
	epoch->granted = answer.attached;
	epoch->stage = STAGE_ATTACHED;
	recorded.attach = request;
	return outcome;
}

static void fill_petition(struct rblk_wire_petition *petition, struct step *step)
{
	snprintf((char *)petition->host_name, RBLK_NAME_SIZE, "rblk-peer");
	snprintf((char *)petition->text, RBLK_PETITION_SIZE, "destroy name=$(id)");
	EDIT(step, petition->ticket);
	EDIT(step, petition->host_name);
	EDIT(step, petition->text);
}

/* About the host "victim". "oneself=1" is about the peer, and "blank=1" has no signature. */
const char *epoch_ban(struct epoch *epoch, struct step *step, int op)
{
	static const char *const standings[] = {
		[RBLK_STANDING_UNKNOWN] = "is:unknown", [RBLK_STANDING_FREE] = "is:free",
		[RBLK_STANDING_PARTLY] = "is:partly", [RBLK_STANDING_BANNED] = "is:banned",
	};
	struct rblk_wire_control request = { .op = htole16(RBLK_CONTROL_BAN), .body = {} };
	struct rblk_wire_ban *ban = &request.ban;
	struct rblk_wire_control answer = {};
	const char *outcome;
	size_t standing;

	snprintf((char *)ban->host_name, RBLK_NAME_SIZE, "rblk-peer");
	snprintf((char *)ban->subject, RBLK_NAME_SIZE,
		 edit(step, "oneself", false) ? "rblk-peer" : "victim");
	ban->action = htole32(edit(step, "action", op));
	ban->flags = htole32(edit(step, "ban_flags", 0));
	EDIT(step, ban->subject);
	if (!edit(step, "blank", false))
		sign_request(&epoch->secret, &request);
	outcome = insist(call_signed, epoch, &request, step, &answer);
	if (strcmp(outcome, "OK"))
		return outcome;
	standing = le32toh(answer.standing);
	return standing < ARRAY_SIZE(standings) ? standings[standing] : "OTHER_STANDING";
}

/* If it succeeds, the outcome is the report's GENERATION/TYPE/NR_TOKENS. */
const char *epoch_pr(struct epoch *epoch, struct step *step, int op)
{
	struct rblk_wire_control request = { .op = htole16(RBLK_CONTROL_PR), .body = {} };
	struct rblk_wire_control answer = {};
	const struct rblk_wire_pr_report *report = &answer.pr_report;
	const char *outcome;
	static char text[40];

	request.pr.action = htole32(edit(step, "action", op));
	request.pr.flags = htole32(edit(step, "pr_flags", 0));
	EDIT(step, request.pr.serial);
	EDIT(step, request.pr.token);
	EDIT(step, request.pr.other_token);
	EDIT(step, request.pr.type);
	outcome = insist(call, epoch, &request, step, &answer);
	if (strcmp(outcome, "OK"))
		return outcome;
	snprintf(text, sizeof(text), "%u/%u/%u", le32toh(report->generation),
		 le32toh(report->type), le32toh(report->nr_tokens));
	return text;
}

/* Any other request. A FENCE is of the epoch put aside, or else of this one. */
const char *epoch_request(struct epoch *epoch, struct step *step, int op)
{
	struct rblk_wire_control request = { .op = htole16(op), .body = {} }, answer = {};

	if (op == RBLK_CONTROL_FENCE) {
		request.fence.epoch = other.control ? other.granted.epoch : epoch->granted.epoch;
		EDIT(step, request.fence.epoch);
	}
	if (op == RBLK_CONTROL_DISCOVER)
		EDIT(step, request.listing.export_name);
	else if (op == RBLK_CONTROL_PETITION)
		fill_petition(&request.petition, step);
	else
		return call(epoch, &request, step, &answer);
	sign_request(&epoch->secret, &request);
	return call_signed(epoch, &request, step, &answer);
}

/* A script can have two epochs at once, and goes from one to the other. */
const char *epoch_switch(struct epoch *epoch, struct step *step, int op)
{
	struct epoch next = other;

	if (!next.control) {
		next = (struct epoch) { .host = epoch->host, .script = epoch->script };
		next.secret.key = epoch->script->key;
	}
	other = *epoch;
	*epoch = next;
	return "OK";
}

/* Without a DETACH, so that the attachment stays. */
const char *epoch_hang_up(struct epoch *epoch, struct step *step, int op)
{
	for (struct queue *queue = queues; queue; queue = queue->next)
		queue_close(queue);
	epoch->stage = STAGE_NONE;
	epoch->control = NULL;
	epoch->io = NULL;
	other.control = NULL;
	return "OK";
}
