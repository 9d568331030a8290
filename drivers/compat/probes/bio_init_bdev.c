// SPDX-License-Identifier: GPL-2.0
/* A bio is made with its device and its operation. */
#include <linux/bio.h>

static __maybe_unused void probe(struct bio *bio)
{
	bio_init(bio, NULL, NULL, 0, REQ_OP_READ);
}
