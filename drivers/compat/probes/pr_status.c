// SPDX-License-Identifier: GPL-2.0
/* The results of pr_ops have names of their own. */
#include <linux/blkdev.h>
#include <linux/pr.h>

static __maybe_unused int probe(void)
{
	return PR_STS_RESERVATION_CONFLICT;
}
