// SPDX-License-Identifier: GPL-2.0
/*
 * AES-256-GCM, through the crypto API. On x86 the fast drivers count as asynchronous,
 * though they end a request at once in process context. So all of this may sleep.
 */
#include <crypto/aead.h>
#include <crypto/gcm.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include <compat/crypto.h>
#include <core/cipher.h>

struct rblk_nonce {
	__le64 number;
	__le32 zero;
} __packed;
static_assert(sizeof(struct rblk_nonce) == GCM_AES_IV_SIZE);

/* One direction of one queue. Its key is its own, so @next_number alone keeps nonces apart. */
struct rblk_cipher {
	struct crypto_aead *aead;
	struct aead_request *request;
	u64 next_number;
	struct rblk_nonce nonce;
	/* The crypto API wants the icv in one list with the ciphertext. */
	struct scatterlist list[RBLK_MAX_CIPHERTEXT_PIECES + 1];
	u8 icv[RBLK_ICV_SIZE] ____cacheline_aligned;
};

/* Keeps the cipher's modules loaded. Set once, and freed when this module is unloaded. */
static struct crypto_aead *rblk_first_aead;

/* Writeback may wait for it, so not one that needs memory for every request. */
static struct crypto_aead *rblk_aead_alloc(void)
{
	return crypto_alloc_aead("gcm(aes)", 0, CRYPTO_ALG_ALLOCATES_MEMORY);
}

/**
 * rblk_ciphers_prepare() - make AES-GCM available until the fabric is unloaded
 * @why: filled in on failure
 *
 * Context: Process context. May load modules, so it is for whoever configures, and not
 *	for a reconnect. Needs no lock, and may be repeated.
 * Return: 0 or -EOPNOTSUPP.
 */
int rblk_ciphers_prepare(struct rblk_reason *why)
{
	struct crypto_aead *aead = rblk_aead_alloc();

	if (IS_ERR(aead))
		return rblk_explain(why, -EOPNOTSUPP,
				    "cannot use AES-GCM (%pe); load the module aesni_intel, or gcm",
				    aead);
	if (cmpxchg(&rblk_first_aead, NULL, aead))
		crypto_free_aead(aead);
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_ciphers_prepare);

void rblk_ciphers_exit(void)
{
	if (rblk_first_aead)
		crypto_free_aead(rblk_first_aead);
}

static void rblk_cipher_destroy(struct rblk_cipher *cipher)
{
	if (!cipher)
		return;
	aead_request_free(cipher->request);
	if (cipher->aead)
		crypto_free_aead(cipher->aead);
	kfree_sensitive(cipher);
}

static int rblk_cipher_init(struct rblk_cipher *cipher, const struct rblk_keying *keying,
			    enum rblk_purpose purpose)
{
	struct crypto_aead *aead = rblk_aead_alloc();
	u8 derived[RBLK_KEY_SIZE];
	int err;

	if (IS_ERR(aead))
		return PTR_ERR(aead);
	cipher->aead = aead;
	cipher->request = aead_request_alloc(aead, GFP_KERNEL);
	if (!cipher->request)
		return -ENOMEM;
	rblk_derive(keying, purpose, derived);
	err = crypto_aead_setkey(aead, derived, sizeof(derived));
	memzero_explicit(derived, sizeof(derived));
	return err ?: crypto_aead_setauthsize(aead, RBLK_ICV_SIZE);
}

/**
 * rblk_ciphers_create() - make a queue's ciphers, once rblk_ciphers_prepare() has succeeded
 * @ciphers: zeroed; needs rblk_ciphers_destroy() even after an error
 * @keying: of a queue that has never had ciphers, or nonces would repeat
 *
 * Context: Process context.
 * Return: 0 or an error, which is usually -ENOMEM.
 */
int rblk_ciphers_create(struct rblk_ciphers *ciphers, const struct rblk_keying *keying)
{
	bool is_target = keying->end == RBLK_TARGET;

	ciphers->out = kzalloc(sizeof(*ciphers->out), GFP_KERNEL);
	ciphers->in = kzalloc(sizeof(*ciphers->in), GFP_KERNEL);
	if (!ciphers->out || !ciphers->in)
		return -ENOMEM;
	return rblk_cipher_init(is_target ? ciphers->in : ciphers->out, keying,
				RBLK_PURPOSE_DATA_TO_TARGET) ?:
	       rblk_cipher_init(is_target ? ciphers->out : ciphers->in, keying,
				RBLK_PURPOSE_DATA_TO_INITIATOR);
}
EXPORT_SYMBOL_GPL(rblk_ciphers_create);

/**
 * rblk_ciphers_destroy() - wipe and free a queue's ciphers
 * @ciphers: not in use; may be all zeroes
 *
 * Context: Process context.
 */
void rblk_ciphers_destroy(struct rblk_ciphers *ciphers)
{
	rblk_cipher_destroy(ciphers->out);
	rblk_cipher_destroy(ciphers->in);
}
EXPORT_SYMBOL_GPL(rblk_ciphers_destroy);

/* Makes the cipher's list @ciphertext and then the icv. Returns the length of @ciphertext. */
static u32 rblk_cipher_list(struct rblk_cipher *cipher, struct scatterlist *ciphertext)
{
	struct scatterlist *to = cipher->list;
	u32 length = 0;

	sg_init_table(to, sg_nents(ciphertext) + 1);
	for (struct scatterlist *from = ciphertext; from; from = sg_next(from)) {
		sg_set_page(to++, sg_page(from), from->length, from->offset);
		length += from->length;
	}
	sg_set_buf(to, cipher->icv, sizeof(cipher->icv));
	return length;
}

static int rblk_cipher_run(struct rblk_cipher *cipher, int (*run)(struct aead_request *request),
			   struct scatterlist *from, struct scatterlist *to, u32 length,
			   __le64 number)
{
	DECLARE_CRYPTO_WAIT(wait);

	/* A whole batch of commands can come here in a row. */
	cond_resched();
	cipher->nonce = (struct rblk_nonce) { .number = number };
	aead_request_set_callback(cipher->request, CRYPTO_TFM_REQ_MAY_BACKLOG, crypto_req_done,
				  &wait);
	aead_request_set_ad(cipher->request, 0);
	aead_request_set_crypt(cipher->request, from, to, length, (u8 *)&cipher->nonce);
	return crypto_wait_req(run(cipher->request), &wait);
}

/**
 * rblk_encrypt() - encrypt one command's data, under a nonce that is never used again
 * @cipher: a queue's out
 * @plaintext: as long as @ciphertext, or NULL if the data is in that already
 * @ciphertext: in at most RBLK_MAX_CIPHERTEXT_PIECES, and out of any program's reach
 * @envelope: filled in
 *
 * Context: Process context. May sleep.
 * Return: 0, or an error that may pass, such as -ENOMEM. Nothing may then be sent.
 */
int rblk_encrypt(struct rblk_cipher *cipher, struct scatterlist *plaintext,
		 struct scatterlist *ciphertext, struct rblk_wire_envelope *envelope)
{
	u32 length = rblk_cipher_list(cipher, ciphertext);
	int err;

	envelope->number = cpu_to_le64(cipher->next_number++);
	err = rblk_cipher_run(cipher, crypto_aead_encrypt, plaintext ?: cipher->list, cipher->list,
			      length, envelope->number);
	memcpy(envelope->icv, cipher->icv, sizeof(cipher->icv));
	return err;
}
EXPORT_SYMBOL_GPL(rblk_encrypt);

/**
 * rblk_decrypt() - decrypt and check one command's data
 * @cipher: a queue's in
 * @ciphertext: as for rblk_encrypt(), and out of the peer's reach too
 * @plaintext: as long as @ciphertext, or NULL to overwrite that. After an error, what it
 *	holds must not be used
 * @envelope: from a message whose mac has been checked
 *
 * Context: Process context. May sleep.
 * Return: 0, -EBADMSG if the data is not what was sent, or an error that may pass.
 */
int rblk_decrypt(struct rblk_cipher *cipher, struct scatterlist *ciphertext,
		 struct scatterlist *plaintext, const struct rblk_wire_envelope *envelope)
{
	u32 length = rblk_cipher_list(cipher, ciphertext);

	memcpy(cipher->icv, envelope->icv, sizeof(cipher->icv));
	return rblk_cipher_run(cipher, crypto_aead_decrypt, cipher->list, plaintext ?: cipher->list,
			       length + RBLK_ICV_SIZE, envelope->number);
}
EXPORT_SYMBOL_GPL(rblk_decrypt);
