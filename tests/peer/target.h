/* SPDX-License-Identifier: GPL-2.0 */
/* The target's side. Everything here is freed by the program's exit. */
#ifndef RBLK_PEER_TARGET_H
#define RBLK_PEER_TARGET_H

#include "keys.h"
#include "message.h"

#define DISK_SIZE	(1024 * 1024)

/* A port, with its own disk and faults. */
struct service {
	int port;
	struct script script;
	__u64 nr_attaches;		/* that have succeeded */
	const struct secret *latest;	/* of the last of those */
	/* The first answers, for "replay". */
	struct rblk_wire_control first_hello, first_attach;
	__u8 disk[DISK_SIZE];
	__u8 durable[DISK_SIZE];	/* what a volatile disk goes back to */
};

/* One epoch, which owns its queues. */
struct client {
	struct service *service;
	struct queue *control;
	struct secret secret;
	struct rblk_wire_attached granted;
};

/* Returns the service's step of that name whose turn has come, or else NULL. */
struct step *fault_at(struct service *service, const char *name);

void client_end(struct client *client);
struct client *client_find(const struct service *service, __le64 epoch);

/* Each answers one message, and returns false if there is none. */
bool serve_control(struct client *client);
bool serve_commands(struct client *client, struct queue *queue);

#endif
