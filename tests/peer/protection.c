// SPDX-License-Identifier: GPL-2.0
/* SipHash is libsodium's. AES-GCM is OpenSSL's, which needs no AES-NI. */
#include <endian.h>
#include <err.h>
#include <openssl/evp.h>
#include <search.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "protection.h"

#define GCM_NONCE_SIZE	12

/* Never freed, since it is to be remembered. */
struct use {
	__u8 key[DATA_KEY_SIZE];
	__le64 number;
};

static void derive_keys(const struct protection *protection, struct channel channel,
			struct queue_keys *keys)
{
	derive_mac_key(&protection->secret, channel, keys->mac, NULL);
	if (protection->encrypts)
		derive_data_key(&protection->secret, channel, keys->data, NULL);
}

void protection_start(struct protection *protection, const struct secret *secret,
		      struct channel out)
{
	if (protection->signs || !secret->key || !is_agreed(secret, RBLK_FEATURE_SIGNING))
		return;
	*protection = (struct protection) {
		.signs = true,
		.encrypts = out.kind == RBLK_QUEUE_IO && is_agreed(secret, RBLK_FEATURE_ENCRYPT),
		.secret = *secret,
		.out = out,
		.in = { out.kind, out.index, !out.to_target },
	};
	derive_keys(protection, protection->out, &protection->out_keys);
	derive_keys(protection, protection->in, &protection->in_keys);
}

static struct rblk_wire_mac take_mac(const __u8 *key, const __u8 *bytes, size_t length,
				     __u64 counter)
{
	const __le64 suffix = htole64(counter);
	__u8 *input = malloc(length + sizeof(suffix));
	struct rblk_wire_mac mac;

	if (!input)
		err(1, "cannot allocate the input of a mac");
	memcpy(mempcpy(input, bytes, length), &suffix, sizeof(suffix));
	crypto_shorthash_siphash24((__u8 *)&mac, input, length + sizeof(suffix), key);
	free(input);
	return mac;
}

void sign_message(struct protection *protection, __u8 *bytes, size_t length, struct step *step)
{
	struct queue_keys keys = protection->out_keys;
	struct rblk_wire_mac mac;

	if (step)
		derive_mac_key(&protection->secret, protection->out, keys.mac, step);
	mac = take_mac(keys.mac, bytes, length, edit(step, "counter", protection->nr_signed++));
	EDIT(step, mac);
	memcpy(bytes + length, &mac, sizeof(mac));
}

bool verify_message(struct protection *protection, const __u8 *bytes, size_t length)
{
	struct rblk_wire_mac mac;

	mac = take_mac(protection->in_keys.mac, bytes, length, protection->nr_verified++);
	return !memcmp(bytes + length, &mac, sizeof(mac));
}

/* Does all but the icv. */
static EVP_CIPHER_CTX *run_gcm(const __u8 *key, __le64 number, __u8 *data, size_t length,
			       int (*start)(EVP_CIPHER_CTX *, const EVP_CIPHER *, const __u8 *,
					    const __u8 *))
{
	EVP_CIPHER_CTX *gcm = EVP_CIPHER_CTX_new();
	__u8 nonce[GCM_NONCE_SIZE] = {};
	int done;

	memcpy(nonce, &number, sizeof(number));
	if (!gcm || !start(gcm, EVP_aes_256_gcm(), key, nonce) ||
	    !EVP_CipherUpdate(gcm, data, &done, data, length))
		errx(1, "cannot run AES-GCM");
	return gcm;
}

struct rblk_wire_envelope encrypt_data(struct protection *protection, __u8 *data, size_t length,
				       struct step *step)
{
	struct rblk_wire_envelope envelope = { .number = htole64(protection->nr_encrypted++) };
	struct queue_keys keys = protection->out_keys;
	EVP_CIPHER_CTX *gcm;
	int done;

	if (step)
		derive_data_key(&protection->secret, protection->out, keys.data, step);
	gcm = run_gcm(keys.data, envelope.number, data, length, EVP_EncryptInit);
	if (!EVP_EncryptFinal_ex(gcm, data + length, &done) ||
	    !EVP_CIPHER_CTX_ctrl(gcm, EVP_CTRL_AEAD_GET_TAG, sizeof(envelope.icv), envelope.icv))
		errx(1, "cannot finish AES-GCM");
	EVP_CIPHER_CTX_free(gcm);

	EDIT(step, envelope.number);
	edit_field(step, "icv", &envelope.icv[sizeof(envelope.icv) - 1], 1);
	edit_field(step, "ciphertext", &data[length ? length - 1 : 0], 1);
	return envelope;
}

bool decrypt_data(const struct protection *protection, struct rblk_wire_envelope envelope,
		  __u8 *data, size_t length)
{
	EVP_CIPHER_CTX *gcm;
	bool matches;
	int done;

	gcm = run_gcm(protection->in_keys.data, envelope.number, data, length, EVP_DecryptInit);
	matches = EVP_CIPHER_CTX_ctrl(gcm, EVP_CTRL_AEAD_SET_TAG, sizeof(envelope.icv),
				      envelope.icv) &&
		  EVP_DecryptFinal_ex(gcm, data + length, &done) > 0;
	EVP_CIPHER_CTX_free(gcm);
	return matches;
}

static int compare_uses(const void *one, const void *other)
{
	return memcmp(one, other, sizeof(struct use));
}

void check_number_is_new(const struct protection *protection, struct rblk_wire_envelope envelope)
{
	struct use *use = malloc(sizeof(*use)), **first;
	static void *uses;

	if (!use)
		err(1, "cannot remember a number");
	memcpy(use->key, protection->in_keys.data, sizeof(use->key));
	use->number = envelope.number;
	first = tsearch(use, &uses, compare_uses);
	if (!first)
		err(1, "cannot remember a number");
	if (*first != use)
		errx(1, "number %llu was used twice under one key", (__u64)le64toh(use->number));
}
