// SPDX-License-Identifier: GPL-2.0
/* A shrinker is given a name as it is registered. */
#include <linux/mm.h>

static __maybe_unused int probe(struct shrinker *shrinker)
{
	return register_shrinker(shrinker, "probe");
}
