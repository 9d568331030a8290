// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <sodium.h>
#include <string.h>

#include "keys.h"

#define HEAD_SIZE	offsetof(struct rblk_wire_control, signature)

/* HKDF's "info". The HELLOs are bytes, so that nothing pads them. */
struct derivation {
	__le32 purpose;
	__u8 hellos[2][sizeof(struct rblk_wire_control)];
	__le16 kind, index;
};

static const __u8 zeroes[RBLK_PROOF_SIZE];

bool is_agreed(const struct secret *secret, enum rblk_feature feature)
{
	return le64toh(secret->hello_answer.hello.features) & feature;
}

/* The data of every purpose is something, and then 32 bytes. */
static void mac(const struct secret *secret, enum rblk_purpose purpose, const void *first,
		size_t first_size, const __u8 *last, __u8 *result)
{
	const __le32 prefix = htole32(purpose);
	crypto_auth_hmacsha256_state state;

	crypto_auth_hmacsha256_init(&state, secret->key, RBLK_KEY_SIZE);
	crypto_auth_hmacsha256_update(&state, (const __u8 *)&prefix, sizeof(prefix));
	crypto_auth_hmacsha256_update(&state, (const __u8 *)&secret->hello_request,
				      sizeof(secret->hello_request));
	crypto_auth_hmacsha256_update(&state, (const __u8 *)&secret->hello_answer,
				      sizeof(secret->hello_answer));
	crypto_auth_hmacsha256_update(&state, first, first_size);
	crypto_auth_hmacsha256_update(&state, last, RBLK_PROOF_SIZE);
	crypto_auth_hmacsha256_final(&state, result);
}

void sign_request(const struct secret *secret, struct rblk_wire_control *request)
{
	if (!secret->key)
		return;
	request->flags |= htole16(RBLK_CONTROL_SIGNED);
	mac(secret, RBLK_PURPOSE_REQUEST, request, HEAD_SIZE, zeroes, request->signature);
}

void sign_answer(const struct secret *secret, struct rblk_wire_control *answer,
		 const struct rblk_wire_control *request)
{
	if (!secret->key)
		return;
	answer->flags |= htole16(RBLK_CONTROL_SIGNED);
	mac(secret, RBLK_PURPOSE_ANSWER, answer, HEAD_SIZE, request->signature, answer->signature);
}

void prove_queue(const struct secret *secret, struct rblk_wire_connect *request)
{
	if (secret->key)
		mac(secret, RBLK_PURPOSE_QUEUE, &request->index, sizeof(request->index),
		    request->proof, request->proof);
}

void prove_former_key(const struct secret *former, const __u8 *key, struct rblk_wire_attach *attach)
{
	struct secret present = *former;

	present.key = key;
	mac(&present, RBLK_PURPOSE_FORMER_KEY, attach->uuid, sizeof(attach->uuid), zeroes,
	    attach->former);
	mac(former, RBLK_PURPOSE_FORMER_KEY, attach->uuid, sizeof(attach->uuid), attach->former,
	    attach->former);
}

static void derive(const struct secret *secret, enum rblk_purpose purpose, struct channel channel,
		   __u8 *key, size_t size)
{
	struct derivation info = {
		.purpose = htole32(purpose),
		.kind = htole16(channel.kind),
		.index = htole16(channel.index),
	};
	EVP_PKEY_CTX *hkdf = EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, NULL);

	if (!secret)
		errx(2, "there was no earlier epoch");
	memcpy(info.hellos[0], &secret->hello_request, sizeof(info.hellos[0]));
	memcpy(info.hellos[1], &secret->hello_answer, sizeof(info.hellos[1]));
	if (!hkdf || EVP_PKEY_derive_init(hkdf) <= 0 ||
	    EVP_PKEY_CTX_set_hkdf_mode(hkdf, EVP_PKEY_HKDEF_MODE_EXPAND_ONLY) <= 0 ||
	    EVP_PKEY_CTX_set_hkdf_md(hkdf, EVP_sha256()) <= 0 ||
	    EVP_PKEY_CTX_set1_hkdf_key(hkdf, secret->key, RBLK_KEY_SIZE) <= 0 ||
	    EVP_PKEY_CTX_add1_hkdf_info(hkdf, (const __u8 *)&info, sizeof(info)) <= 0 ||
	    EVP_PKEY_derive(hkdf, key, &size) <= 0)
		errx(1, "cannot run HKDF");
	EVP_PKEY_CTX_free(hkdf);
}

void derive_mac_key(const struct secret *secret, struct channel channel, __u8 *key,
		    struct step *step)
{
	bool to_target = edit(step, "mac_to_target", channel.to_target);

	channel.kind = edit(step, "mac_kind", channel.kind);
	channel.index = edit(step, "mac_index", channel.index);
	derive(edit(step, "mac_earlier", false) ? secret->earlier : secret,
	       to_target ? RBLK_PURPOSE_SIGN_TO_TARGET : RBLK_PURPOSE_SIGN_TO_INITIATOR,
	       channel, key, MAC_KEY_SIZE);
}

void derive_data_key(const struct secret *secret, struct channel channel, __u8 *key,
		     struct step *step)
{
	bool to_target = edit(step, "data_to_target", channel.to_target);

	channel.index = edit(step, "data_index", channel.index);
	derive(edit(step, "data_earlier", false) ? secret->earlier : secret,
	       to_target ? RBLK_PURPOSE_DATA_TO_TARGET : RBLK_PURPOSE_DATA_TO_INITIATOR,
	       channel, key, DATA_KEY_SIZE);
}
