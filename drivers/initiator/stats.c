// SPDX-License-Identifier: GPL-2.0
/* The counters that sysfs shows. */
#include <linux/atomic.h>

#include <common/spec.h>

#include "hctx.h"
#include "log.h"
#include "stats.h"
#include "volume.h"

u64 rblk_path_stat(const struct rblk_volume *volume, unsigned int slot, enum rblk_stat stat)
{
	struct rblk_hctx *hctx;
	u64 sum = 0;

	rblk_for_each_hctx(hctx, volume)
		sum += READ_ONCE(hctx->tallies[slot].stats[stat]);
	return sum;
}

u64 rblk_volume_stat(const struct rblk_volume *volume, enum rblk_stat stat)
{
	unsigned int slot;
	u64 sum = 0;

	for (slot = 0; slot < RBLK_MAX_PATHS; slot++)
		sum += rblk_path_stat(volume, slot, stat);
	return sum;
}

void rblk_count_damage(struct rblk_volume *volume)
{
	atomic64_inc(&volume->mismatches.checksum_errors);
	pr_warn_ratelimited("%s: a checksum did not match\n", volume->spec.name);
}

void rblk_count_copy_retry(struct rblk_volume *volume)
{
	atomic64_inc(&volume->mismatches.copy_retries);
}

void rblk_count_forgery(struct rblk_volume *volume)
{
	atomic64_inc(&volume->mismatches.auth_errors);
}
