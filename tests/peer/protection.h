/* SPDX-License-Identifier: GPL-2.0 */
/* The macs and the encryption of one queue. */
#ifndef RBLK_PEER_PROTECTION_H
#define RBLK_PEER_PROTECTION_H

#include "keys.h"

struct queue_keys {
	__u8 mac[MAC_KEY_SIZE];
	__u8 data[DATA_KEY_SIZE];
};

/* All zero for a queue whose messages are not signed. */
struct protection {
	bool signs;
	bool encrypts;
	struct secret secret;
	struct channel out, in;
	struct queue_keys out_keys, in_keys;
	__u64 nr_signed, nr_verified, nr_encrypted;
};

/* From now on, the queue has whatever the HELLOs agreed. */
void protection_start(struct protection *protection, const struct secret *secret,
		      struct channel out);

/*
 * Each puts the mac after the bytes, or expects it there. A step can edit "counter",
 * "mac", and the key by the prefix "mac"; see keys.h.
 */
void sign_message(struct protection *protection, __u8 *bytes, size_t length, struct step *step);
bool verify_message(struct protection *protection, const __u8 *bytes, size_t length);

/*
 * In place. A step can edit the key by the prefix "data", and afterwards "number", and the
 * last byte of "icv" or "ciphertext". The mac is taken later, and so is right.
 */
struct rblk_wire_envelope encrypt_data(struct protection *protection, __u8 *data, size_t length,
				       struct step *step);
/* In place. Returns whether the data matches its icv. */
bool decrypt_data(const struct protection *protection, struct rblk_wire_envelope envelope,
		  __u8 *data, size_t length);

/* Exits if the other end has had this key and number before, on any connection. */
void check_number_is_new(const struct protection *protection, struct rblk_wire_envelope envelope);

#endif
