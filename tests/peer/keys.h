/* SPDX-License-Identifier: GPL-2.0 */
/* Signatures, proofs and derived keys. */
#ifndef RBLK_PEER_KEYS_H
#define RBLK_PEER_KEYS_H

#include <uapi/rblk_wire.h>

#include "script.h"

#define MAC_KEY_SIZE	16
#define DATA_KEY_SIZE	32

/* What every MAC of an epoch depends on. */
struct secret {
	const __u8 *key;	/* NULL if there is none */
	struct rblk_wire_control hello_request;
	struct rblk_wire_control hello_answer;
	const struct secret *earlier;	/* of the epoch before, if any */
};

/* One direction of a queue. */
struct channel {
	enum rblk_queue_kind kind;
	__u16 index;
	bool to_target;
};

bool is_agreed(const struct secret *secret, enum rblk_feature feature);

/* These set SIGNED and the signature, if there is a key. */
void sign_request(const struct secret *secret, struct rblk_wire_control *request);
void sign_answer(const struct secret *secret, struct rblk_wire_control *answer,
		 const struct rblk_wire_control *request);

/* Turns the proof in the answer to ATTACH into that of the request's queue. */
void prove_queue(const struct secret *secret, struct rblk_wire_connect *request);

/* Sets "former". The secret has the key that the attachment had; @key is to replace it. */
void prove_former_key(const struct secret *former, const __u8 *key,
		      struct rblk_wire_attach *attach);

/*
 * A step can ask for the key of some other place. The edits start with "mac" or "data":
 *
 *	_index, mac_kind	another queue
 *	_to_target^1		the other direction
 *	_earlier=1		the epoch before
 */
void derive_mac_key(const struct secret *secret, struct channel channel, __u8 *key,
		    struct step *step);
void derive_data_key(const struct secret *secret, struct channel channel, __u8 *key,
		     struct step *step);

#endif
