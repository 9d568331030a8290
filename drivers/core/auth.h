/* SPDX-License-Identifier: GPL-2.0 */
/* Keys, and the signatures by which each end proves that it has one. */
#ifndef RBLK_AUTH_H
#define RBLK_AUTH_H

#include <linux/kref.h>
#include <linux/uuid.h>

#include <common/text.h>

struct crypto_shash;

/**
 * struct rblk_greeting - what every signature of a connection covers
 * @request: its first HELLO, with the initiator's nonce
 * @answer: the answer to that, with the target's
 */
struct rblk_greeting {
	struct rblk_wire_control request;
	struct rblk_wire_control answer;
};

/**
 * struct rblk_key - a shared secret
 * @name: for messages, and not an identity; see rblk_key_same()
 * @pair: NULLs, or while keys change the two that a target takes. It is itself the same as
 *	the first. A connection refers to one alone, so that the other goes when it is retired
 *
 * It is constant, so any number of users may share it with no lock. It is freed with
 * its last reference.
 */
struct rblk_key {
	/* private: */
	struct kref kref;
	struct crypto_shash *hmac;
	u8 fingerprint[RBLK_PROOF_SIZE];
	/* public: */
	char name[RBLK_NAME_SIZE];
	struct rblk_key *pair[2];
};

/**
 * enum rblk_end - one end of a connection
 * @RBLK_INITIATOR: the one that connects
 * @RBLK_TARGET: the one that accepts
 */
enum rblk_end {
	RBLK_INITIATOR,
	RBLK_TARGET,
};

/**
 * struct rblk_keying - all that one queue's own keys are derived from
 * @key: the connection's; not NULL
 * @greeting: the connection's
 * @end: this host's
 * @kind: the queue's
 * @index: likewise, or 0 for the control queue
 */
struct rblk_keying {
	const struct rblk_key *key;
	const struct rblk_greeting *greeting;
	enum rblk_end end;
	enum rblk_queue_kind kind;
	u16 index;
};

/**
 * enum rblk_protection - what guards a connection, from the least to the most
 * @RBLK_PROTECTION_UNKNOWN: there has been no connection
 * @RBLK_PROTECTION_NONE: it has no key
 * @RBLK_PROTECTION_HANDSHAKE: one end is too old to sign its messages
 * @RBLK_PROTECTION_SIGNED: every message is signed
 * @RBLK_PROTECTION_ENCRYPTED: and all data is encrypted
 */
enum rblk_protection {
	RBLK_PROTECTION_UNKNOWN,
	RBLK_PROTECTION_NONE,
	RBLK_PROTECTION_HANDSHAKE,
	RBLK_PROTECTION_SIGNED,
	RBLK_PROTECTION_ENCRYPTED,
};

/**
 * rblk_uuid_hint() - what stands for a uuid where that must stay secret
 * @uuid: an attachment's
 *
 * Return: its first four bytes.
 */
static inline __le32 rblk_uuid_hint(const uuid_t *uuid)
{
	__le32 hint;

	memcpy(&hint, uuid, sizeof(hint));
	return hint;
}

struct rblk_key *rblk_key_create(const char *name, const u8 *secret, struct rblk_reason *why);
struct rblk_key *rblk_key_load(const char *name, struct rblk_reason *why);
void rblk_key_put(struct rblk_key *key);
bool rblk_key_same(const struct rblk_key *a, const struct rblk_key *b);
void rblk_sign(const struct rblk_key *key, const struct rblk_greeting *greeting,
	       struct rblk_wire_control *entry, const u8 *request_signature);
bool rblk_signed_by(const struct rblk_key *key, const struct rblk_greeting *greeting,
		    const struct rblk_wire_control *entry, const u8 *request_signature);
void rblk_queue_proof(const struct rblk_key *key, const struct rblk_greeting *greeting,
		      __le16 index, const u8 *issued, u8 *proof);
void rblk_derive(const struct rblk_keying *keying, enum rblk_purpose purpose, u8 *derived);
void rblk_former_proof(const struct rblk_key *former, const struct rblk_key *key,
		       const struct rblk_greeting *greeting, const u8 *uuid, u8 *proof);
enum rblk_protection rblk_protection_of(const struct rblk_key *key, u64 features);
const char *rblk_protection_name(enum rblk_protection protection);

/**
 * rblk_key_get() - take another reference, in any context
 * @key: the caller has a reference; or NULL, for no key
 *
 * Return: @key.
 */
static inline struct rblk_key *rblk_key_get(struct rblk_key *key)
{
	if (key)
		kref_get(&key->kref);
	return key;
}

#endif
