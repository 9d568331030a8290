/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's counts of I/O, and where its time went. */
#ifndef RBLK_TOOL_KERNEL_STATS_H
#define RBLK_TOOL_KERNEL_STATS_H

#include "util/field.h"

/* The block layer's of a disk, or the target's of a host */
struct disk_stats {
	unsigned long long reads;
	unsigned long long read_bytes;
	unsigned long long writes;
	unsigned long long written_bytes;
};

struct volume_stats {
	unsigned long long commands;
	unsigned long long replies;
	unsigned long long registrations;
	unsigned long long completions;
	unsigned long long round_trip_time_ns;
	unsigned long long queued_time_ns;
	unsigned long long disk_time_ns;
	unsigned long long checksum_errors;
	struct optional_number copy_retries;
	struct optional_number replays;
	struct optional_number replayed_bytes;
	struct optional_number unkept_writes;
	struct optional_number auth_errors;
	struct disk_stats disk;
};

extern const struct field disk_stats_fields[];
extern const struct field volume_stats_fields[];

/* Returns false if the disk in @dir has gone. */
bool disk_stats_read(const char *dir, struct disk_stats *stats);

struct time_spent {
	double total_ns;
	double disk_ns;
	double queued_ns;
	double fabric_ns;	/* the rest */
};

struct time_spent time_spent_between(const struct volume_stats *before,
				     const struct volume_stats *after);

#endif
