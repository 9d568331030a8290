/* SPDX-License-Identifier: GPL-2.0 */
/* The encryption of commands' data, by the rules of Documentation/dev/protocol.rst. */
#ifndef RBLK_CIPHER_H
#define RBLK_CIPHER_H

#include <linux/scatterlist.h>
#include <linux/sizes.h>

#include <core/auth.h>

/*
 * GCM checks a command's data only as a whole, so each queue must own room for the largest.
 * Beside the cipher's work, a command's own cost no longer shows at this size.
 */
#define RBLK_MAX_ENCRYPTED_IO		((u32)SZ_256K)
#define RBLK_MAX_CIPHERTEXT_PIECES	8
/* A generous guess at both ciphers of a queue, with what the crypto API keeps for them. */
#define RBLK_CIPHERS_FOOTPRINT		SZ_16K

struct rblk_cipher;

/**
 * struct rblk_ciphers - one queue's, or all zeroes if it does not encrypt
 * @out: for rblk_encrypt(); it has one user at a time
 * @in: for rblk_decrypt(); likewise
 */
struct rblk_ciphers {
	struct rblk_cipher *out;
	struct rblk_cipher *in;
};

int rblk_ciphers_prepare(struct rblk_reason *why);
void rblk_ciphers_exit(void);
int rblk_ciphers_create(struct rblk_ciphers *ciphers, const struct rblk_keying *keying);
void rblk_ciphers_destroy(struct rblk_ciphers *ciphers);
int rblk_encrypt(struct rblk_cipher *cipher, struct scatterlist *plaintext,
		 struct scatterlist *ciphertext, struct rblk_wire_envelope *envelope);
int rblk_decrypt(struct rblk_cipher *cipher, struct scatterlist *ciphertext,
		 struct scatterlist *plaintext, const struct rblk_wire_envelope *envelope);

#endif
