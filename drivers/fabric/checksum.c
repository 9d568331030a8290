// SPDX-License-Identifier: GPL-2.0
/*
 * CRC32C, through the crypto API. The library's crc32c() is often a module,
 * which insmod would then need even where no checksum is wanted.
 */
#include <crypto/hash.h>

#include "checksum.h"

/* Set once, and freed when the module is unloaded. */
static struct crypto_shash *rblk_crc32c;

/**
 * rblk_checksum_prepare() - make CRC32C available until the fabric is unloaded
 * @why: filled in on failure
 *
 * Context: Process context. May load a module, so it is for whoever configures, and not
 *	for a reconnect. Needs no lock, and may be repeated.
 * Return: 0 or -EOPNOTSUPP.
 */
int rblk_checksum_prepare(struct rblk_reason *why)
{
	struct crypto_shash *crc32c = crypto_alloc_shash("crc32c", 0, 0);

	if (IS_ERR(crc32c))
		return rblk_explain(why, -EOPNOTSUPP,
				    "cannot use CRC32C (%pe); load the module crc32c", crc32c);
	if (WARN_ON(crypto_shash_statesize(crc32c) > sizeof(struct rblk_running_checksum))) {
		crypto_free_shash(crc32c);
		return rblk_explain(why, -EOPNOTSUPP, "cannot use this kernel's CRC32C");
	}
	if (cmpxchg(&rblk_crc32c, NULL, crc32c))
		crypto_free_shash(crc32c);
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_checksum_prepare);

void rblk_checksum_exit(void)
{
	crypto_free_shash(rblk_crc32c);
}

/**
 * rblk_checksum() - the CRC32C of a buffer, once rblk_checksum_prepare() has succeeded
 * @data: owned by the CPU
 * @length: in bytes
 *
 * Context: Process or softirq context.
 * Return: the checksum, as it goes on the wire.
 */
__le32 rblk_checksum(const void *data, u32 length)
{
	__le32 checksum;

	crypto_shash_tfm_digest(rblk_crc32c, data, length, (u8 *)&checksum);
	return checksum;
}
EXPORT_SYMBOL_GPL(rblk_checksum);

/**
 * rblk_checksum_sg() - rblk_checksum() of a scatterlist
 * @sg: owned by the CPU: not yet mapped for DMA, or no longer
 * @nents: entries in @sg
 *
 * Context: Process or softirq context.
 * Return: the checksum, as it goes on the wire.
 */
__le32 rblk_checksum_sg(struct scatterlist *sg, unsigned int nents)
{
	SHASH_DESC_ON_STACK(desc, rblk_crc32c);
	struct sg_mapping_iter iter;
	__le32 checksum;

	desc->tfm = rblk_crc32c;
	crypto_shash_init(desc);
	sg_miter_start(&iter, sg, nents, SG_MITER_ATOMIC | SG_MITER_FROM_SG);
	while (sg_miter_next(&iter))
		crypto_shash_update(desc, iter.addr, iter.length);
	sg_miter_stop(&iter);
	crypto_shash_final(desc, (u8 *)&checksum);
	return checksum;
}
EXPORT_SYMBOL_GPL(rblk_checksum_sg);

/**
 * rblk_checksum_begin() - start a checksum of data that comes in pieces
 * @running: overwritten
 *
 * Context: Process or softirq context.
 */
void rblk_checksum_begin(struct rblk_running_checksum *running)
{
	SHASH_DESC_ON_STACK(desc, rblk_crc32c);

	desc->tfm = rblk_crc32c;
	crypto_shash_init(desc);
	crypto_shash_export(desc, &running->state);
}
EXPORT_SYMBOL_GPL(rblk_checksum_begin);

/**
 * rblk_checksum_add() - add a piece to a running checksum
 * @running: begun
 * @vecs: of the fabric's own memory, and owned by the CPU
 * @nr_vecs: entries in @vecs
 *
 * Context: Process or softirq context.
 * Return: the checksum of all the pieces so far, as it goes on the wire.
 */
__le32 rblk_checksum_add(struct rblk_running_checksum *running, const struct bio_vec *vecs,
			 unsigned int nr_vecs)
{
	SHASH_DESC_ON_STACK(desc, rblk_crc32c);
	__le32 checksum;

	desc->tfm = rblk_crc32c;
	crypto_shash_import(desc, &running->state);
	for (; nr_vecs--; vecs++)
		crypto_shash_update(desc, page_address(vecs->bv_page) + vecs->bv_offset,
				    vecs->bv_len);
	crypto_shash_export(desc, &running->state);
	crypto_shash_final(desc, (u8 *)&checksum);
	return checksum;
}
EXPORT_SYMBOL_GPL(rblk_checksum_add);
