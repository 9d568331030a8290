/* SPDX-License-Identifier: GPL-2.0 */
/* Describing memory to the block layer, and reaching what it describes. */
#ifndef RBLK_COMPAT_BVEC_H
#define RBLK_COMPAT_BVEC_H

#include <linux/bio.h>
#include <linux/highmem.h>
#include <linux/mm.h>

#include <compat/probes.h>

/*
 * Where a bvec cannot span pages, nothing refuses or splits one that does, and
 * the drivers below take it for a single page.
 */
#ifdef RBLK_HAVE_MULTIPAGE_BVEC
#define RBLK_MAX_BVECS(...)	1
#define rblk_bvec_room(...)	UINT_MAX
#else
#define RBLK_MAX_BVECS(bytes)	(DIV_ROUND_UP(bytes, PAGE_SIZE) + 1)
#define rblk_bvec_room(data)	(PAGE_SIZE - offset_in_page(data))
#endif

/* Describes contiguous memory, in at most RBLK_MAX_BVECS(@length). Returns how many. */
static inline unsigned int rblk_bvecs_set(struct bio_vec *vecs, void *data, u32 length)
{
	unsigned int count = 0;

	do {
		u32 piece = min_t(u32, length, rblk_bvec_room(data));

		vecs[count++] = (struct bio_vec) {
			.bv_page	= virt_to_page(data),
			.bv_len		= piece,
			.bv_offset	= offset_in_page(data),
		};
		data += piece;
		length -= piece;
	} while (length);
	return count;
}

#ifndef RBLK_HAVE_BVEC_KMAP_LOCAL
#undef kmap_local_page
#undef kunmap_local
#define kmap_local_page kmap_atomic
#define kunmap_local kunmap_atomic

static inline void *bvec_kmap_local(struct bio_vec *vec)
{
	return kmap_local_page(vec->bv_page) + vec->bv_offset;
}

static inline void memcpy_from_bvec(char *to, struct bio_vec *vec)
{
	void *from = bvec_kmap_local(vec);

	memcpy(to, from, vec->bv_len);
	kunmap_local(from);
}

static inline void memcpy_to_bvec(struct bio_vec *vec, const char *from)
{
	void *to = bvec_kmap_local(vec);

	memcpy(to, from, vec->bv_len);
	kunmap_local(to);
	flush_dcache_page(vec->bv_page);
}
#endif

#endif
