// SPDX-License-Identifier: GPL-2.0
/* Scripts rely on these fields and their types: add rows, but never change or remove one. */
#include <math.h>

#include <common/shim.h>

#include "kernel/stats.h"
#include "util/attr.h"

const struct field disk_stats_fields[] = {
	{ "reads", NUMBER_FIELD(struct disk_stats, reads) },
	{ "read_bytes", NUMBER_FIELD(struct disk_stats, read_bytes) },
	{ "writes", NUMBER_FIELD(struct disk_stats, writes) },
	{ "written_bytes", NUMBER_FIELD(struct disk_stats, written_bytes) },
	{}
};

/* Their files are in stats/. */
const struct field volume_stats_fields[] = {
	{ "commands", NUMBER_FIELD(struct volume_stats, commands) },
	{ "replies", NUMBER_FIELD(struct volume_stats, replies) },
	{ "registrations", NUMBER_FIELD(struct volume_stats, registrations) },
	{ "completions", NUMBER_FIELD(struct volume_stats, completions) },
	{ "round_trip_time_ns", NUMBER_FIELD(struct volume_stats, round_trip_time_ns) },
	{ "queued_time_ns", NUMBER_FIELD(struct volume_stats, queued_time_ns) },
	{ "disk_time_ns", NUMBER_FIELD(struct volume_stats, disk_time_ns) },
	{ "checksum_errors", NUMBER_FIELD(struct volume_stats, checksum_errors) },
	{ "copy_retries", OPTIONAL_NUMBER_FIELD(struct volume_stats, copy_retries),
	  .may_be_absent = true },
	{ "replays", OPTIONAL_NUMBER_FIELD(struct volume_stats, replays), .may_be_absent = true },
	{ "replayed_bytes", OPTIONAL_NUMBER_FIELD(struct volume_stats, replayed_bytes),
	  .may_be_absent = true },
	{ "unkept_writes", OPTIONAL_NUMBER_FIELD(struct volume_stats, unkept_writes),
	  .may_be_absent = true },
	{ "auth_errors", OPTIONAL_NUMBER_FIELD(struct volume_stats, auth_errors),
	  .may_be_absent = true },
	{}
};

bool disk_stats_read(const char *dir, struct disk_stats *stats)
{
	enum { READS = 0, READ_SECTORS = 2, WRITES = 4, WRITTEN_SECTORS = 6, NR_COLUMNS };
	char *text = attr_read(dir, "stat"), *rest = text;
	unsigned long long columns[NR_COLUMNS];

	if (!text)
		return false;
	for (size_t i = 0; i < NR_COLUMNS; i++)
		columns[i] = strtoull(rest, &rest, 10);
	*stats = (struct disk_stats) {
		.reads = columns[READS],
		.read_bytes = columns[READ_SECTORS] << SECTOR_SHIFT,
		.writes = columns[WRITES],
		.written_bytes = columns[WRITTEN_SECTORS] << SECTOR_SHIFT,
	};
	free(text);
	return true;
}

struct time_spent time_spent_between(const struct volume_stats *before,
				     const struct volume_stats *after)
{
	struct time_spent time = {
		.total_ns = fdim(after->round_trip_time_ns, before->round_trip_time_ns),
		.disk_ns = fdim(after->disk_time_ns, before->disk_time_ns),
		.queued_ns = fdim(after->queued_time_ns, before->queued_time_ns),
	};

	/* The counters are not read at one instant, nor kept by one clock. */
	time.fabric_ns = fmax(0, time.total_ns - time.disk_ns - time.queued_ns);
	return time;
}
