// SPDX-License-Identifier: GPL-2.0
/* A bvec can be mapped, and copied to and from. */
#include <linux/bio.h>

static __maybe_unused void *probe(struct bio_vec *vec)
{
	return bvec_kmap_local(vec);
}
