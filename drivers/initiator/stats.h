/* SPDX-License-Identifier: GPL-2.0 */
/* Statistics are for people. Nothing in the driver may decide by them. */
#ifndef RBLK_STATS_H
#define RBLK_STATS_H

#include <linux/atomic.h>

struct rblk_volume;

/* What each hctx counts for each slot of the path table. */
enum rblk_stat {
	RBLK_STAT_COMMANDS,
	RBLK_STAT_REGISTRATIONS,
	RBLK_STAT_REPLIES,
	RBLK_STAT_COMPLETIONS,
	RBLK_STAT_ROUND_TRIP_TIME,
	RBLK_STAT_DISK_TIME,
	RBLK_STAT_QUEUED_TIME,
	RBLK_STAT_UNKEPT_WRITES,
	RBLK_NR_STATS,
};

/* What a volume has received that did not match its checksum or its key. */
struct rblk_mismatches {
	atomic64_t checksum_errors;
	atomic64_t copy_retries;
	atomic64_t auth_errors;
};

u64 rblk_path_stat(const struct rblk_volume *volume, unsigned int slot, enum rblk_stat stat);
u64 rblk_volume_stat(const struct rblk_volume *volume, enum rblk_stat stat);
void rblk_count_damage(struct rblk_volume *volume);
void rblk_count_copy_retry(struct rblk_volume *volume);
void rblk_count_forgery(struct rblk_volume *volume);

#endif
