// SPDX-License-Identifier: GPL-2.0
/* A shrinker is allocated by the kernel. */
#include <linux/mm.h>

static __maybe_unused struct shrinker *probe(void)
{
	return shrinker_alloc(0, "probe");
}
