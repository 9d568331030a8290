/* SPDX-License-Identifier: GPL-2.0 */
/* Checking what a host sends against the protocol. */
#ifndef RBLK_VALIDATE_H
#define RBLK_VALIDATE_H

#include <common/convert.h>

struct rblkt_export;

/* What other hosts have to do with a connection's commands. */
enum rblkt_restraint {
	RBLKT_WRITES_WAIT	= 1 << 0,	/* for a writer that is away */
	RBLKT_NO_WRITES		= 1 << 1,	/* under a reservation */
	RBLKT_NO_READS		= 1 << 2,	/* likewise */
};

/* What was agreed for a connection. Its commands are checked against this. */
struct rblkt_params {
	struct rblkt_export *export;
	struct rblk_limits limits;
	struct rblk_wire_disk geometry;
	u64 incarnation;
	bool read_only;
	bool write_through;
	bool checksum;
	bool encrypts;
	u8 restraints;		/* the one part that changes, under rblkt_lock */
};

static inline bool rblkt_registered(const struct rblk_wire_command *wire)
{
	return wire->flags & RBLK_COMMAND_REGISTERED;
}

static inline bool rblkt_writes(const struct rblk_wire_command *wire)
{
	return wire->op != RBLK_OP_READ && wire->op != RBLK_OP_FLUSH;
}

/* How much of its message's payload is this command's. */
static inline u32 rblkt_payload_length(const struct rblk_wire_command *wire)
{
	return wire->op == RBLK_OP_WRITE && !rblkt_registered(wire) ? le32_to_cpu(wire->length) : 0;
}

bool rblkt_attach_legal(const struct rblk_wire_attach *request);

/* Whether its text is a line of printable ASCII, and not an empty one. */
bool rblkt_petition_legal(const struct rblk_wire_petition *request);

/* Whether its action and its flags are known, and its subject is a legal name. */
bool rblkt_ban_legal(const struct rblk_wire_ban *request);

/* Returns the violation in a message, or NULL. */
const char *rblkt_check_message(const struct rblkt_params *params,
				const struct rblk_wire_command *wires, unsigned int count,
				u32 payload_length);

/*
 * For a command of a message that has passed, on a disk that now has @size sectors.
 * The block layer checks a discard or a write-zeroes against the disk's present limits.
 */
enum rblk_status rblkt_check_command(const struct rblkt_params *params,
				     const struct rblk_wire_command *wire, u64 size);

#endif
