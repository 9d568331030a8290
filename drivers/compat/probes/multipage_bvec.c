// SPDX-License-Identifier: GPL-2.0
/* A bvec can span pages. */
#include <linux/bio.h>

static __maybe_unused struct bio_vec probe(struct bio *bio)
{
	return mp_bvec_iter_bvec(bio->bi_io_vec, bio->bi_iter);
}
