// SPDX-License-Identifier: GPL-2.0
/* A disk can be asked for its reservation and its keys. */
#include <linux/blkdev.h>
#include <linux/pr.h>

static __maybe_unused bool probe(const struct pr_ops *ops)
{
	return ops->pr_read_keys && ops->pr_read_reservation;
}
