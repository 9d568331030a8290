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

/* For a command that the disk has ended, before its data is handed to the adapter. */
void rblkt_encrypt_read(struct rblkt_command *command)
{
	struct scatterlist small, *data = &small;

	if (!rblkt_delivers(command))
		return;
	if (command->rw)
		data = rblk_rw_list(command->rw);
	else
		sg_init_one(&small, command->send_buf->data, command->send_buf->length);
	if (rblk_encrypt(command->queue->ciphers.out, NULL, data, &command->envelope))
		command->status = RBLK_STATUS_AGAIN;
}
