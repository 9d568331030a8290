/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_ENCRYPTION_H
#define RBLK_ENCRYPTION_H

#include <core/auth.h>

struct rblk_encryption;
struct rblk_io_queue;
struct rblk_tag;

/* Returns NULL if memory is short. */
struct rblk_encryption *rblk_encryption_create(const struct rblk_keying *keying);
void rblk_encryption_destroy(struct rblk_encryption *encryption);

/* These may sleep. Each returns OK, or AGAIN for a command that is to start afresh. */
enum rblk_status rblk_encrypt_payload(struct rblk_io_queue *queue, struct rblk_tag *tag);
enum rblk_status rblk_encrypt_to_bounce(struct rblk_io_queue *queue, struct rblk_tag *tag);
enum rblk_status rblk_decrypt_payload(struct rblk_io_queue *queue, struct rblk_tag *tag,
				      const void *payload);
enum rblk_status rblk_decrypt_from_bounce(struct rblk_io_queue *queue, struct rblk_tag *tag);

#endif
