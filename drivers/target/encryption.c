// SPDX-License-Identifier: GPL-2.0
/*
 * The data of an encrypted connection, without the queue's lock. submit_work decrypts each
 * write before it makes the bio, and reply_work encrypts each read where the disk left it.
 *
 * A small write is not decrypted in its receive. That is mapped for the adapter to write, and
 * an unmapping could put the ciphertext back while the disk still reads it.
 */
#include <core/cipher.h>

#include "io.h"

/* Returns whether the write is to go to the disk. */
bool rblkt_decrypt_write(struct rblkt_command *command)
{
	struct rblkt_queue *queue = command->queue;
	struct scatterlist ciphertext, plaintext;
	int err;

	if (command->rw) {
		err = rblk_decrypt(queue->ciphers.in, rblk_rw_list(command->rw), NULL,
				   &command->envelope);
	} else {
		sg_init_one(&ciphertext, command->payload, command->send_buf->length);
		sg_init_one(&plaintext, command->send_buf->data, command->send_buf->length);
		err = rblk_decrypt(queue->ciphers.in, &ciphertext, &plaintext, &command->envelope);
	}
	if (likely(!err))
		return true;
	if (err == -EBADMSG)
		rblk_qp_group_fail_forged(queue->fabric.group, "the data of a write");
	command->status = RBLK_STATUS_AGAIN;
	return false;
}

static void rblkt_encrypt_read(struct rblkt_command *command)
{
	struct scatterlist small, *data = &small;

	if (command->rw)
		data = rblk_rw_list(command->rw);
	else
		sg_init_one(&small, command->send_buf->data, command->send_buf->length);
	if (rblk_encrypt(command->queue->ciphers.out, NULL, data, &command->envelope))
		command->status = RBLK_STATUS_AGAIN;
}

/* Moves the first few of @ended to @ready, so that their replies need not wait for the rest. */
void rblkt_encrypt_reads(struct list_head *ended, struct list_head *ready)
{
	struct rblkt_command *command, *next;
	u32 bytes = 0;

	list_for_each_entry_safe(command, next, ended, entry) {
		list_move_tail(&command->entry, ready);
		if (!rblkt_delivers(command))
			continue;
		rblkt_encrypt_read(command);
		bytes += le32_to_cpu(command->wire.length);
		if (bytes >= RBLK_MAX_ENCRYPTED_IO)
			return;
	}
}
