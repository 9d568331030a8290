// SPDX-License-Identifier: GPL-2.0
/*
 * The target's control queue. It admits anyone, and its disk has no cache to lose.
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

static void answer_hello(struct client *client, const struct rblk_wire_control *request,
			 struct rblk_wire_control *answer, struct step *step)
{
	answer->hello.features = request->hello.features & htole64(RBLK_FEATURE_CHECKSUM);
	/* It never gathers, but both sets of rules for invalidation want testing. */
	if (answer->hello.features)
		answer->hello.features |= request->hello.features & htole64(RBLK_FEATURE_GATHER);
	randombytes_buf(answer->hello.nonce, sizeof(answer->hello.nonce));
	EDIT(step, answer->hello.features);
	replay(client->service, answer, &client->service->first_hello);
	client->secret.hello_request = *request;
	client->secret.hello_answer = *answer;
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

static void answer_attach(struct client *client, const struct rblk_wire_control *request,
			  struct rblk_wire_control *answer, struct step *step)
{
	struct rblk_wire_attached *attached = &answer->attached;
	struct rblk_wire_control correct = *request;
	struct service *service = client->service;

	sign_request(&client->secret, &correct);
	if (!service->script.nr_steps &&
	    (correct.flags != request->flags ||
	     memcmp(correct.signature, request->signature, sizeof(correct.signature))))
		errx(1, "an ATTACH is badly signed");

	randombytes_buf(&attached->epoch, sizeof(attached->epoch));
	randombytes_buf(attached->proof, sizeof(attached->proof));
	attached->limits = grant(&request->attach.limits, step);
	attached->disk = describe_disk(step);
	attached->silence_ms = request->attach.silence_ms;
	attached->instance = htole64(service->port);
	attached->incarnation = attached->instance;
	snprintf((char *)attached->disk_id, RBLK_ID_SIZE, "peer-%d", service->port);
	EDIT(step, attached->silence_ms);
	EDIT(step, attached->disk_id);
	sign_answer(&client->secret, answer, request);
	if (edit(step, "reflect", false))
		memcpy(answer->signature, request->signature, sizeof(answer->signature));
	replay(service, answer, &service->first_attach);
	client->granted = *attached;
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
		/* Commands run one at a time, so none is under way. */
		client_end(client_find(client->service, request.fence.epoch));
		break;
	case RBLK_CONTROL_DETACH:
		client_end(client);
		break;
	default:
		answer.status = htole16(RBLK_CONTROL_UNKNOWN_OP);
	}
	if (client->control->id)
		message_send_control(client->control, answer, payload, step);
	step_check_used(step);
	return true;
}
