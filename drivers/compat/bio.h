/* SPDX-License-Identifier: GPL-2.0 */
/* Making bios. */
#ifndef RBLK_COMPAT_BIO_H
#define RBLK_COMPAT_BIO_H

#include <linux/bio.h>
#include <linux/blkdev.h>
#include <linux/ioprio.h>

#include <compat/probes.h>

#ifndef IOPRIO_NR_LEVELS
#define IOPRIO_NR_LEVELS IOPRIO_BE_NR
#endif

#ifndef RBLK_HAVE_BLK_OPF
#define blk_opf_t unsigned int
#endif

#ifndef RBLK_HAVE_MULTIPAGE_BVEC
#define rblk_bio_iter_all int
#else
#define rblk_bio_iter_all struct bvec_iter_all
#endif

#ifndef RBLK_HAVE_BIO_INIT_BDEV
static inline void rblk_bio_init(struct bio *bio, struct block_device *bdev, struct bio_vec *vecs,
				 unsigned short max_vecs, blk_opf_t opf)
{
	bio_init(bio, vecs, max_vecs);
	bio_set_dev(bio, bdev);
	bio->bi_opf = opf;
}

/* @gfp may sleep, so this cannot fail. */
static inline struct bio *rblk_bio_alloc(struct block_device *bdev, unsigned short max_vecs,
					 blk_opf_t opf, gfp_t gfp)
{
	struct bio *bio = bio_alloc(gfp, max_vecs);

	bio_set_dev(bio, bdev);
	bio->bi_opf = opf;
	return bio;
}

#define bio_init(...)	rblk_bio_init(__VA_ARGS__)
#define bio_alloc(...)	rblk_bio_alloc(__VA_ARGS__)
#endif

#endif
