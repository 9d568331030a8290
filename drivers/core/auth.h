/* SPDX-License-Identifier: GPL-2.0 */
/* Keys, and the signatures by which each end proves that it has one. */
#ifndef RBLK_AUTH_H
#define RBLK_AUTH_H

#include <linux/kref.h>
#include <linux/uuid.h>

#include <common/text.h>

struct crypto_shash;

/* A connection's first HELLO and its answer, which every signature covers. */
struct rblk_greeting {
	struct rblk_wire_control request;
	struct rblk_wire_control answer;
};

/* Constant, and freed with its last reference. */
struct rblk_key {
	struct kref kref;
	struct crypto_shash *hmac;
	u8 fingerprint[RBLK_PROOF_SIZE];
	char name[RBLK_NAME_SIZE];
};

/* What stands for a uuid where that must stay secret. */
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

/* Here and in rblk_key_put() and rblk_key_same(), NULL stands for no key. */
static inline struct rblk_key *rblk_key_get(struct rblk_key *key)
{
	if (key)
		kref_get(&key->kref);
	return key;
}

#endif
