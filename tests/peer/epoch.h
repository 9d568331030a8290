/* SPDX-License-Identifier: GPL-2.0 */
/* The initiator's side of an epoch. Each step returns one word for its outcome. */
#ifndef RBLK_PEER_EPOCH_H
#define RBLK_PEER_EPOCH_H

#include "keys.h"
#include "message.h"

enum stage {
	STAGE_NONE,
	STAGE_CONNECTED,
	STAGE_GREETED,
	STAGE_ATTACHED,
	STAGE_READY,
};

struct epoch {
	const char *host;
	const struct script *script;
	enum stage stage;
	struct secret secret;
	struct rblk_wire_attached granted;
	struct queue *control;
	struct queue *io;	/* the latest to connect */
};

struct rblk_wire_connect control_request(void);

/* Returns NULL once it has the message, or else the outcome. */
const char *epoch_await(struct epoch *epoch, struct queue *queue, struct incoming *message);
const char *epoch_await_end(struct epoch *epoch, struct step *step, int op);

bool epoch_has_checksums(const struct epoch *epoch);

const char *epoch_connect(struct epoch *epoch, struct step *step, int op);
const char *epoch_hello(struct epoch *epoch, struct step *step, int op);
const char *epoch_attach(struct epoch *epoch, struct step *step, int op);
const char *epoch_connect_io(struct epoch *epoch, struct step *step, int op);
const char *epoch_ban(struct epoch *epoch, struct step *step, int op);
const char *epoch_pr(struct epoch *epoch, struct step *step, int op);
const char *epoch_request(struct epoch *epoch, struct step *step, int op);
const char *epoch_switch(struct epoch *epoch, struct step *step, int op);
const char *epoch_hang_up(struct epoch *epoch, struct step *step, int op);

/* In command.c. The op may have KEYED added. */
#define KEYED	0x100
const char *epoch_command(struct epoch *epoch, struct step *step, int op);
const char *epoch_send_credit(struct epoch *epoch, struct step *step, int op);
const char *epoch_await_credit(struct epoch *epoch, struct step *step, int op);

#endif
