// SPDX-License-Identifier: GPL-2.0
/*
 * rblk-peer target ADDR PORT SCRIPT...
 *
 * Serves a RAM disk for each script, on consecutive ports and under any name,
 * until it is killed. Each step of a script names the answer that its edits spoil:
 *
 *	connect, queue		an accept; "sends=0" never gives it
 *	hello, attach, ping,
 *	fence, report		see answer.c, which also has "replay"
 *	[keyed-]read, -write	see disk.c, which also has "credit"
 *
 * "after=N" spares the first N, and "times=N" all but the next N. With "attaches=N",
 * nothing counts until so many ATTACHes have succeeded. The peer prints
 * "listening", and then the port each time that a fault strikes.
 *
 * Without a step it checks the initiator's signature and proofs. With one it
 * takes any, as an impostor would. It always checks macs, icvs and numbers.
 */
#include <endian.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "roles.h"
#include "target.h"

static bool takes_turn(const struct service *service, struct step *step)
{
	__u64 after = edit(step, "after", 0), times = edit(step, "times", UINT_MAX), chance;

	if (service->nr_attaches < edit(step, "attaches", 0))
		return false;
	chance = step->chances++;
	return chance >= after && chance < after + times;
}

struct step *fault_at(struct service *service, const char *name)
{
	struct step *steps = service->script.steps, *fault = NULL;

	for (struct step *step = steps; step < steps + service->script.nr_steps; step++)
		if (!strcmp(step->name, name) && takes_turn(service, step))
			fault = step;
	if (fault)
		printf("%d\n", service->port);
	return fault;
}

void client_end(struct client *client)
{
	for (struct queue *queue = queues; client && queue; queue = queue->next)
		if (queue->owner == client)
			queue_close(queue);
}

struct client *client_find(const struct service *service, __le64 epoch)
{
	for (struct queue *queue = queues; queue; queue = queue->next) {
		struct client *client = queue->owner;

		if (queue->id && client && client->service == service &&
		    client->granted.epoch == epoch)
			return client;
	}
	return NULL;
}

static struct client *new_client(struct queue *control)
{
	struct client *client = calloc(1, sizeof(*client));

	if (!client)
		err(1, "cannot allocate an epoch");
	client->service = control->service;
	client->control = control;
	client->secret.key = client->service->script.key;
	return client;
}

static void check_proof(const struct client *client, const struct rblk_wire_connect *request)
{
	struct rblk_wire_connect correct = *request;

	memcpy(correct.proof, client->granted.proof, sizeof(correct.proof));
	prove_queue(&client->secret, &correct);
	if (memcmp(correct.proof, request->proof, sizeof(correct.proof)))
		errx(1, "an I/O queue has the wrong proof");
}

static void prepare_io(struct queue *queue, const struct client *client)
{
	const struct rblk_wire_connect *request = &queue->theirs.request;

	if (!client->service->script.nr_steps)
		check_proof(client, request);
	protection_start(&queue->protection, &client->secret,
			 (struct channel) { RBLK_QUEUE_IO, le16toh(request->index), false });
	queue->credits.are_counted = is_agreed(&client->secret, RBLK_FEATURE_CREDITS);
	queue->credits.held = RBLK_FIRST_CREDITS;
}

static void admit(struct queue *queue)
{
	struct rblk_wire_accept accept = { .magic = htole32(RBLK_MAGIC), .version = htole16(1) };
	const struct rblk_wire_connect *request = &queue->theirs.request;
	bool is_io = le16toh(request->kind) == RBLK_QUEUE_IO;
	struct service *service = queue->service;
	struct step *step;

	if (le32toh(request->magic) != RBLK_MAGIC || le16toh(request->version_min) != 1)
		errx(1, "a request has the wrong magic or version");
	queue->owner = is_io ? client_find(service, request->epoch) : new_client(queue);
	if (!queue->owner) {
		queue_close(queue);
		return;
	}
	if (is_io)
		prepare_io(queue, queue->owner);

	step = fault_at(service, is_io ? "queue" : "connect");
	EDIT(step, accept.magic);
	EDIT(step, accept.version);
	if (edit(step, "sends", 1))
		queue_accept(queue, &accept);
	step_check_used(step);
}

/* Returns whether there was anything to do. */
static bool serve(struct queue *queue)
{
	struct client *client = queue->owner;

	if (!queue->id)
		return false;
	if (!client)
		admit(queue);
	else if (queue->error || queue->state >= QUEUE_REJECTED)
		client_end(client);
	else if (queue == client->control)
		return serve_control(client);
	else
		return serve_commands(client, queue);
	return true;
}

void play_target(const char *host, char **arguments)
{
	int port = strtol(*arguments++, NULL, 0);

	for (; *arguments; arguments++) {
		struct service *service = calloc(1, sizeof(*service));

		if (!service)
			err(1, "cannot allocate a disk");
		service->port = port++;
		script_parse(&service->script, *arguments);
		queue_listen(host, service->port, service);
	}
	puts("listening");
	for (;;) {
		bool busy = false;

		/* Serving one queue takes in the events of all, so look again before waiting. */
		for (struct queue *queue = queues; queue; queue = queue->next)
			busy |= serve(queue);
		if (!busy)
			queues_wait(now_ms() + PATIENCE_MS);
	}
}
