// SPDX-License-Identifier: GPL-2.0
/*
 * The target's control queue. It admits anyone, and is an old one but for these words:
 *
 *	signing		it agrees to that
 *	encrypt		it agrees to that, and admits nobody without it
 *	credits		it counts them, and gives each queue one tag
 *	reservations	it answers each request about them with an empty report
 *	volatile	its disk has a cache, which it loses at each ATTACH
 *
 * The step "replay" gives every epoch the first one's answers to HELLO and ATTACH.
 */
#include <endian.h>
#include <err.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "target.h"

#define MAX_QUEUES	2
#define SECTOR_SIZE	512

static void replay(struct service *service, struct rblk_wire_control *answer,
		   struct rblk_wire_control *first)
{
	if (!first->op)
		*first = *answer;
	else if (fault_at(service, "replay"))
		*answer = *first;
}

static __u64 choose_features(const struct script *script, __u64 wanted)
{
	__u64 features = wanted & (script->features | RBLK_FEATURE_CHECKSUM);

	if (!(features & RBLK_FEATURE_SIGNING))
		features &= ~(__u64)RBLK_FEATURE_ENCRYPT;
	if (features & (RBLK_FEATURE_ENCRYPT | RBLK_FEATURE_CREDITS))
		features &= ~(__u64)RBLK_FEATURE_CHECKSUM;
	/* It never gathers, but both sets of rules for invalidation want testing. */
	if (features & (RBLK_FEATURE_CHECKSUM | RBLK_FEATURE_CREDITS))
		features |= wanted & RBLK_FEATURE_GATHER;
	if (script->is_volatile)
		features |= wanted & RBLK_FEATURE_LINEAGE;
	return features;
}

/* "strip_request" and "strip_answer" are features that someone on the path takes out. */
static void answer_hello(struct client *client, struct rblk_wire_control *request,
			 struct rblk_wire_control *answer, struct step *step)
{
	struct service *service = client->service;

	request->hello.features &= ~htole64(edit(step, "strip_request", 0));
	answer->hello.features =
		htole64(choose_features(&service->script, le64toh(request->hello.features)));
	randombytes_buf(answer->hello.nonce, sizeof(answer->hello.nonce));
	EDIT(step, answer->hello.features);
	EDIT(step, answer->hello.nonce);
	replay(service, answer, &service->first_hello);
	client->secret.hello_request = *request;
	client->secret.hello_answer = *answer;
	client->secret.earlier = service->latest;
	answer->hello.features &= ~htole64(edit(step, "strip_answer", 0));
}

static struct rblk_wire_limits grant(const struct rblk_wire_limits *wanted, struct step *step)
{
	struct rblk_wire_limits limits = {
		.queues = htole16(MIN(le16toh(wanted->queues), MAX_QUEUES)),
		.depth = htole16(MIN(le16toh(wanted->depth), QUEUE_DEPTH)),
		.max_io = htole32(MAX_IO),
		.max_inline = htole32(MIN(le32toh(wanted->max_inline), MAX_PAYLOAD)),
		.max_payload = htole32(MIN(le32toh(wanted->max_payload), MAX_PAYLOAD)),
	};

	EDIT(step, limits.queues);
	EDIT(step, limits.depth);
	EDIT(step, limits.max_io);
	EDIT(step, limits.max_inline);
	EDIT(step, limits.max_payload);
	return limits;
}

static struct rblk_wire_disk describe_disk(struct step *step)
{
	struct rblk_wire_disk disk = {
		.sectors = htole64(DISK_SIZE / SECTOR_SIZE),
		.logical_block_size = htole32(SECTOR_SIZE),
		.physical_block_size = htole32(SECTOR_SIZE),
	};

	EDIT(step, disk.sectors);
	EDIT(step, disk.logical_block_size);
	EDIT(step, disk.physical_block_size);
	EDIT(step, disk.alignment_offset);
	EDIT(step, disk.io_min);
	EDIT(step, disk.io_opt);
	EDIT(step, disk.max_discard_sectors);
	EDIT(step, disk.discard_granularity);
	return disk;
}

static void lose_cache(struct service *service, struct rblk_wire_attached *attached)
{
	memcpy(service->disk, service->durable, DISK_SIZE);
	attached->incarnation = htole64(service->port + service->nr_attaches);
	attached->disk.flags = htole32(RBLK_DISK_WRITE_CACHE | RBLK_DISK_EXCLUSIVE);
}

static void admit_client(struct client *client, const struct rblk_wire_attach *attach,
			 struct rblk_wire_attached *attached, struct step *step)
{
	struct service *service = client->service;

	randombytes_buf(&attached->epoch, sizeof(attached->epoch));
	randombytes_buf(attached->proof, sizeof(attached->proof));
	attached->limits = grant(&attach->limits, step);
	if (is_agreed(&client->secret, RBLK_FEATURE_CREDITS))
		attached->limits.depth = htole16(1);
	attached->disk = describe_disk(step);
	attached->silence_ms = attach->silence_ms;
	attached->instance = htole64(service->port);
	attached->incarnation = attached->instance;
	snprintf((char *)attached->disk_id, RBLK_ID_SIZE, "peer-%d", service->port);
	if (service->script.is_volatile)
		lose_cache(service, attached);
	EDIT(step, attached->silence_ms);
	EDIT(step, attached->disk_id);
	service->nr_attaches++;
	service->latest = &client->secret;
}

/* "refusal" is a status that, unlike an edit of "status", is under the signature. */
static void answer_attach(struct client *client, const struct rblk_wire_control *request,
			  struct rblk_wire_control *answer, struct step *step)
{
	struct rblk_wire_control correct = *request;
	struct service *service = client->service;

	sign_request(&client->secret, &correct);
	if (!service->script.nr_steps &&
	    (correct.flags != request->flags ||
	     memcmp(correct.signature, request->signature, sizeof(correct.signature))))
		errx(1, "an ATTACH is badly signed");

	if (service->script.features & RBLK_FEATURE_ENCRYPT &&
	    !is_agreed(&client->secret, RBLK_FEATURE_ENCRYPT))
		answer->status = htole16(RBLK_CONTROL_NEEDS_CIPHER);
	edit_field(step, "refusal", &answer->status, sizeof(answer->status));
	if (!answer->status)
		admit_client(client, &request->attach, &answer->attached, step);
	sign_answer(&client->secret, answer, request);
	if (edit(step, "reflect", false))
		memcpy(answer->signature, request->signature, sizeof(answer->signature));
	replay(service, answer, &service->first_attach);
	client->granted = answer->attached;
}

bool serve_control(struct client *client)
{
	struct rblk_wire_control request, answer = { .body = {} };
	struct step *step = NULL;
	struct incoming message;
	size_t payload = 0;

	if (!message_take(client->control, &message, sizeof(request), false))
		return false;
	memcpy(&request, message.entries, sizeof(request));
	answer.op = request.op;
	answer.tag = request.tag;

	switch (le16toh(request.op)) {
	case RBLK_CONTROL_HELLO:
		step = fault_at(client->service, "hello");
		answer_hello(client, &request, &answer, step);
		break;
	case RBLK_CONTROL_ATTACH:
		step = fault_at(client->service, "attach");
		answer_attach(client, &request, &answer, step);
		break;
	case RBLK_CONTROL_PING:
		step = fault_at(client->service, "ping");
		answer.ping_reply.sectors = client->granted.disk.sectors;
		answer.ping_reply.incarnation = client->granted.incarnation;
		payload = message.payload_length;
		break;
	case RBLK_CONTROL_FENCE:
		step = fault_at(client->service, "fence");
		/* Commands run one at a time, so none is under way. */
		client_end(client_find(client->service, request.fence.epoch));
		break;
	case RBLK_CONTROL_PR:
		step = fault_at(client->service, "report");
		EDIT(step, answer.pr_report.type);
		EDIT(step, answer.pr_report.nr_tokens);
		break;
	case RBLK_CONTROL_DETACH:
		client_end(client);
		break;
	default:
		answer.status = htole16(RBLK_CONTROL_UNKNOWN_OP);
	}
	if (client->control->id)
		message_send_control(client->control, answer, payload, step);
	if (le16toh(answer.flags) & RBLK_CONTROL_SIGNED)
		protection_start(&client->control->protection, &client->secret,
				 (struct channel) { RBLK_QUEUE_CONTROL, 0, false });
	step_check_used(step);
	return true;
}
