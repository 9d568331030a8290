// SPDX-License-Identifier: GPL-2.0
/*
 * The data of an encrypted volume. The cipher takes the place of the copy to or from a
 * message, and a registered request goes by way of a bounce. So ciphertext is never in a
 * program's pages, where that could change it, and the target never reaches plaintext.
 *
 * Submitters encrypt, and the completion handler decrypts. On such a volume both may sleep.
 */
#include <linux/mutex.h>

#include <compat/blk-mq.h>
#include <core/cipher.h>

#include "encryption.h"
#include "io.h"

/* As many as blk-mq lets any request of such a volume have. */
#define RBLK_MAX_PLAINTEXT_PIECES	(RBLK_MAX_ENCRYPTED_IO / RBLK_MR_PAGE + 1)

static_assert(DIV_ROUND_UP(RBLK_MAX_ENCRYPTED_IO, RBLK_CHUNK_SIZE) <= RBLK_MAX_CIPHERTEXT_PIECES);

/* One I/O queue's, and freed with it. */
struct rblk_encryption {
	struct rblk_ciphers ciphers;
	struct mutex out_lock;		/* guards the cipher that encrypts, and @out_pages */
	struct scatterlist out_pages[RBLK_MAX_PLAINTEXT_PIECES];
	struct scatterlist in_pages[RBLK_MAX_PLAINTEXT_PIECES];	/* the completion handler's */
};

void rblk_encryption_destroy(struct rblk_encryption *encryption)
{
	if (encryption)
		rblk_ciphers_destroy(&encryption->ciphers);
	kvfree(encryption);
}

struct rblk_encryption *rblk_encryption_create(const struct rblk_keying *keying)
{
	struct rblk_encryption *encryption = kvzalloc(sizeof(*encryption), GFP_KERNEL);

	if (!encryption)
		return NULL;
	mutex_init(&encryption->out_lock);
	sg_init_table(encryption->out_pages, ARRAY_SIZE(encryption->out_pages));
	sg_init_table(encryption->in_pages, ARRAY_SIZE(encryption->in_pages));
	if (!rblk_ciphers_create(&encryption->ciphers, keying))
		return encryption;
	rblk_encryption_destroy(encryption);
	return NULL;
}

/* From its request to its send buffer. */
enum rblk_status rblk_encrypt_payload(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	struct rblk_encryption *encryption = queue->encryption;
	struct scatterlist ciphertext;
	int err;

	sg_init_one(&ciphertext, tag->send_buf->data, tag->send_buf->length);
	mutex_lock(&encryption->out_lock);
	rblk_rq_map_sg(tag->rq, encryption->out_pages);
	err = rblk_encrypt(encryption->ciphers.out, encryption->out_pages, &ciphertext,
			   &tag->envelope);
	mutex_unlock(&encryption->out_lock);
	return err ? RBLK_STATUS_AGAIN : RBLK_STATUS_OK;
}

/* From the pages that its MR's table lists. */
enum rblk_status rblk_encrypt_to_bounce(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	struct rblk_encryption *encryption = queue->encryption;
	int err;

	mutex_lock(&encryption->out_lock);
	err = rblk_encrypt(encryption->ciphers.out, tag->mr->table, rblk_rw_list(tag->bounce),
			   &tag->envelope);
	mutex_unlock(&encryption->out_lock);
	return err ? RBLK_STATUS_AGAIN : RBLK_STATUS_OK;
}

static enum rblk_status rblk_decrypt_read(struct rblk_io_queue *queue, struct rblk_tag *tag,
					  struct scatterlist *ciphertext,
					  struct scatterlist *plaintext)
{
	int err = rblk_decrypt(queue->encryption->ciphers.in, ciphertext, plaintext,
			       &tag->envelope);

	if (unlikely(err == -EBADMSG))
		rblk_qp_group_fail_forged(queue->fabric.group, "the data of a read");
	return err ? RBLK_STATUS_AGAIN : RBLK_STATUS_OK;
}

/* To its request. */
enum rblk_status rblk_decrypt_payload(struct rblk_io_queue *queue, struct rblk_tag *tag,
				      const void *payload)
{
	struct scatterlist ciphertext;

	sg_init_one(&ciphertext, payload, blk_rq_bytes(tag->rq));
	rblk_rq_map_sg(tag->rq, queue->encryption->in_pages);
	return rblk_decrypt_read(queue, tag, &ciphertext, queue->encryption->in_pages);
}

/* To the pages that its MR's table lists, once that is unmapped. */
enum rblk_status rblk_decrypt_from_bounce(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	return rblk_decrypt_read(queue, tag, rblk_rw_list(tag->bounce), tag->mr->table);
}
