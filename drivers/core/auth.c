// SPDX-License-Identifier: GPL-2.0
/*
 * Keys, and the signatures of Documentation/dev/protocol.rst. A key is copied from
 * the keyring of whoever configures, and from then on lives only in its HMAC.
 */
#include <crypto/algapi.h>
#include <crypto/hash.h>
#include <keys/user-type.h>
#include <linux/random.h>

#include <core/auth.h>

static const u8 rblk_no_signature[RBLK_PROOF_SIZE];

static void rblk_key_release(struct kref *kref)
{
	struct rblk_key *key = container_of(kref, struct rblk_key, kref);

	crypto_free_shash(key->hmac);
	rblk_key_put(key->pair[0]);
	rblk_key_put(key->pair[1]);
	kfree_sensitive(key);
}

/**
 * rblk_key_put() - drop a reference; the last wipes and frees the key
 * @key: or NULL, for no key
 *
 * Context: Process context.
 */
void rblk_key_put(struct rblk_key *key)
{
	if (key)
		kref_put(&key->kref, rblk_key_release);
}
EXPORT_SYMBOL_GPL(rblk_key_put);

/**
 * rblk_key_create() - make a key from its bytes
 * @name: copied
 * @secret: RBLK_KEY_SIZE bytes, which the caller may wipe afterwards
 * @why: filled in on failure
 *
 * Context: Process context. May load modules, and waits until the kernel's random
 *	numbers are ready, so it is for whoever configures.
 * Return: a key with one reference, or an ERR_PTR() of -EINTR, -ENOMEM, -EOPNOTSUPP or
 *	-EINVAL.
 */
struct rblk_key *rblk_key_create(const char *name, const u8 *secret, struct rblk_reason *why)
{
	struct rblk_key *key;
	int err = 0;

	/* Early in a boot, a nonce could otherwise be an earlier boot's. */
	if (wait_for_random_bytes())
		return ERR_PTR(rblk_explain(why, -EINTR, "interrupted"));
	key = kzalloc(sizeof(*key), GFP_KERNEL);
	if (!key)
		return ERR_PTR(rblk_explain(why, -ENOMEM, "out of memory"));

	kref_init(&key->kref);
	strscpy(key->name, name, sizeof(key->name));
	key->hmac = crypto_alloc_shash("hmac(sha256)", 0, 0);
	if (IS_ERR(key->hmac))
		err = rblk_explain(why, -EOPNOTSUPP,
				   "cannot use HMAC-SHA256 (%pe); load the modules hmac and sha256",
				   key->hmac);
	else if (crypto_shash_setkey(key->hmac, secret, RBLK_KEY_SIZE) ||
		 crypto_shash_tfm_digest(key->hmac, NULL, 0, key->fingerprint))
		err = rblk_explain(why, -EINVAL, "HMAC-SHA256 refuses the key %s", name);
	if (!err)
		return key;
	rblk_key_put(key);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(rblk_key_create);

/* The tool names a pair FIRST.SECOND. Under a name with no dot, both have that. */
static void rblk_name_members(struct rblk_key *key)
{
	const char *dot = strchr(key->name, '.');

	if (!dot || !dot[1])
		return;
	key->pair[0]->name[dot - key->name] = '\0';
	strscpy(key->pair[1]->name, dot + 1, RBLK_NAME_SIZE);
}

static struct rblk_key *rblk_key_take(const char *name, struct key *source, struct rblk_reason *why)
{
	const struct user_key_payload *payload = user_key_payload_locked(source);
	struct rblk_key *key, *member;

	if (!payload)
		return ERR_PTR(rblk_explain(why, -ENOKEY, "the key %s has been revoked",
					    source->description));
	if (payload->datalen != RBLK_KEY_SIZE && payload->datalen != 2 * RBLK_KEY_SIZE)
		return ERR_PTR(rblk_explain(why, -EINVAL, "the key %s has %u bytes, not %d",
					    source->description, payload->datalen, RBLK_KEY_SIZE));
	key = rblk_key_create(name, (const u8 *)payload->data, why);
	if (IS_ERR(key) || payload->datalen == RBLK_KEY_SIZE)
		return key;

	for (size_t i = 0; i < ARRAY_SIZE(key->pair); i++) {
		member = rblk_key_create(name, (const u8 *)payload->data + i * RBLK_KEY_SIZE, why);
		if (IS_ERR(member)) {
			rblk_key_put(key);
			return member;
		}
		key->pair[i] = member;
	}
	rblk_name_members(key);
	return key;
}

/**
 * rblk_key_load() - copy a logon key from the calling process's keyrings
 * @name: its description, without RBLK_KEY_PREFIX
 * @why: filled in on failure
 *
 * One of twice the size is a pair of keys. What happens to the keyring afterwards
 * does not affect the copy.
 *
 * Context: As for rblk_key_create(). A worker would search the wrong keyrings.
 * Return: as for rblk_key_create(), or an ERR_PTR() of -ENOKEY.
 */
struct rblk_key *rblk_key_load(const char *name, struct rblk_reason *why)
{
	char description[sizeof(RBLK_KEY_PREFIX) + RBLK_NAME_SIZE];
	int err = rblk_name_check(name, why);
	struct rblk_key *key;
	struct key *source;

	if (err)
		return ERR_PTR(err);
	snprintf(description, sizeof(description), RBLK_KEY_PREFIX "%s", name);
	source = request_key(&key_type_logon, description, NULL);
	if (IS_ERR(source))
		return ERR_PTR(rblk_explain(why, -ENOKEY,
					    "this process's keyrings have no usable logon key %s: %pe",
					    description, source));
	down_read(&source->sem);
	key = rblk_key_take(name, source, why);
	up_read(&source->sem);
	key_put(source);
	return key;
}
EXPORT_SYMBOL_GPL(rblk_key_load);

/**
 * rblk_key_same() - compare keys by their secrets, since a name can be reused
 * @a: a key, or NULL for none
 * @b: likewise
 *
 * Context: Any context.
 * Return: whether both have one secret, or both are NULL.
 */
bool rblk_key_same(const struct rblk_key *a, const struct rblk_key *b)
{
	return a && b ? !crypto_memneq(a->fingerprint, b->fingerprint, RBLK_PROOF_SIZE) : a == b;
}
EXPORT_SYMBOL_GPL(rblk_key_same);

/* @tail is RBLK_PROOF_SIZE bytes, or NULL. Should hashing fail, @mac matches nothing. */
static void rblk_mac(const struct rblk_key *key, enum rblk_purpose purpose,
		     const struct rblk_greeting *greeting, const void *head, size_t length,
		     const u8 *tail, u8 *mac)
{
	SHASH_DESC_ON_STACK(desc, key->hmac);
	__le32 wire_purpose = cpu_to_le32(purpose);

	desc->tfm = key->hmac;
	if (crypto_shash_init(desc) ||
	    crypto_shash_update(desc, (const u8 *)&wire_purpose, sizeof(wire_purpose)) ||
	    crypto_shash_update(desc, (const u8 *)greeting, sizeof(*greeting)) ||
	    crypto_shash_update(desc, head, length) ||
	    (tail && crypto_shash_update(desc, tail, RBLK_PROOF_SIZE)) ||
	    crypto_shash_final(desc, mac))
		get_random_bytes(mac, RBLK_PROOF_SIZE);
	shash_desc_zero(desc);
}

static void rblk_signature(const struct rblk_key *key, const struct rblk_greeting *greeting,
			   const struct rblk_wire_control *entry, const u8 *request_signature,
			   u8 *signature)
{
	rblk_mac(key, request_signature ? RBLK_PURPOSE_ANSWER : RBLK_PURPOSE_REQUEST, greeting,
		 entry, offsetof(struct rblk_wire_control, signature),
		 request_signature ?: rblk_no_signature, signature);
}

/**
 * rblk_sign() - mark a control entry as signed, and sign it
 * @key: not NULL
 * @greeting: the connection's
 * @entry: complete, with its tag
 * @request_signature: that of the request which @entry answers, or NULL if @entry is a
 *	request
 *
 * Should hashing fail, the signature matches nothing.
 *
 * Context: Process or softirq context.
 */
void rblk_sign(const struct rblk_key *key, const struct rblk_greeting *greeting,
	       struct rblk_wire_control *entry, const u8 *request_signature)
{
	entry->flags |= cpu_to_le16(RBLK_CONTROL_SIGNED);
	rblk_signature(key, greeting, entry, request_signature, entry->signature);
}
EXPORT_SYMBOL_GPL(rblk_sign);

/**
 * rblk_signed_by() - check a control entry's signature, in constant time
 * @key: or NULL, to ask that there be no signature
 * @greeting: the connection's
 * @entry: as received
 * @request_signature: as for rblk_sign()
 *
 * Context: Process or softirq context.
 * Return: whether @entry is signed with @key, or with no key, whether it is unsigned.
 */
bool rblk_signed_by(const struct rblk_key *key, const struct rblk_greeting *greeting,
		    const struct rblk_wire_control *entry, const u8 *request_signature)
{
	bool is_signed = le16_to_cpu(entry->flags) & RBLK_CONTROL_SIGNED;
	u8 signature[RBLK_PROOF_SIZE];

	if (!key || !is_signed)
		return !key && !is_signed;
	rblk_signature(key, greeting, entry, request_signature, signature);
	return !crypto_memneq(signature, entry->signature, sizeof(signature));
}
EXPORT_SYMBOL_GPL(rblk_signed_by);

/**
 * rblk_queue_proof() - compute what shows that an I/O queue belongs to a connection
 * @key: the connection's, or NULL
 * @greeting: the connection's
 * @index: the queue's
 * @issued: the proof in the answer to ATTACH
 * @proof: gets RBLK_PROOF_SIZE bytes; compare them with crypto_memneq()
 *
 * With a key, to have overheard that answer or another queue's proof is no help.
 * Without one, @proof is just @issued.
 *
 * Context: Process or softirq context.
 */
void rblk_queue_proof(const struct rblk_key *key, const struct rblk_greeting *greeting,
		      __le16 index, const u8 *issued, u8 *proof)
{
	if (key)
		rblk_mac(key, RBLK_PURPOSE_QUEUE, greeting, &index, sizeof(index), issued, proof);
	else
		memcpy(proof, issued, RBLK_PROOF_SIZE);
}
EXPORT_SYMBOL_GPL(rblk_queue_proof);

/**
 * rblk_former_proof() - compute what lets an attachment move from one key to another
 * @former: the key that it had, or NULL for none
 * @key: the one that it is to have. The proof covers it, or whoever relays it could use another
 * @greeting: of the connection that has the new key
 * @uuid: the attachment's
 * @proof: gets RBLK_PROOF_SIZE bytes; compare them with crypto_memneq()
 *
 * Context: Process or softirq context.
 */
void rblk_former_proof(const struct rblk_key *former, const struct rblk_key *key,
		       const struct rblk_greeting *greeting, const u8 *uuid, u8 *proof)
{
	memset(proof, 0, RBLK_PROOF_SIZE);
	if (!former || !key)
		return;
	rblk_mac(key, RBLK_PURPOSE_FORMER_KEY, greeting, uuid, RBLK_UUID_SIZE, proof, proof);
	rblk_mac(former, RBLK_PURPOSE_FORMER_KEY, greeting, uuid, RBLK_UUID_SIZE, proof, proof);
}
EXPORT_SYMBOL_GPL(rblk_former_proof);

/**
 * rblk_derive() - compute one of a queue's own keys
 * @keying: of that queue
 * @purpose: which of its keys
 * @derived: gets RBLK_KEY_SIZE bytes, which the caller must wipe
 *
 * This is HKDF-Expand, which for so few bytes is one HMAC.
 *
 * Context: Process or softirq context.
 */
void rblk_derive(const struct rblk_keying *keying, enum rblk_purpose purpose, u8 *derived)
{
	const struct {
		__le16 kind;
		__le16 index;
		u8 block;
	} __packed rest = { cpu_to_le16(keying->kind), cpu_to_le16(keying->index), 1 };

	rblk_mac(keying->key, purpose, keying->greeting, &rest, sizeof(rest), NULL, derived);
}

/**
 * rblk_protection_of() - what guards a connection that has been admitted
 * @key: the connection's, or NULL
 * @features: those that were agreed
 *
 * Return: any protection but RBLK_PROTECTION_UNKNOWN.
 */
enum rblk_protection rblk_protection_of(const struct rblk_key *key, u64 features)
{
	if (!key)
		return RBLK_PROTECTION_NONE;
	if (!(features & RBLK_FEATURE_SIGNING))
		return RBLK_PROTECTION_HANDSHAKE;
	return features & RBLK_FEATURE_ENCRYPT ? RBLK_PROTECTION_ENCRYPTED : RBLK_PROTECTION_SIGNED;
}
EXPORT_SYMBOL_GPL(rblk_protection_of);

/**
 * rblk_protection_name() - the word for a protection, as sysfs shows it
 * @protection: any
 *
 * Return: a constant string, which is empty if the protection is unknown.
 */
const char *rblk_protection_name(enum rblk_protection protection)
{
	static const char * const names[] = {
		[RBLK_PROTECTION_UNKNOWN]	= "",
		[RBLK_PROTECTION_NONE]		= "none",
		[RBLK_PROTECTION_HANDSHAKE]	= "handshake",
		[RBLK_PROTECTION_SIGNED]	= "signed",
		[RBLK_PROTECTION_ENCRYPTED]	= "encrypted",
	};

	return names[protection];
}
EXPORT_SYMBOL_GPL(rblk_protection_name);
