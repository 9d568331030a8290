// SPDX-License-Identifier: GPL-2.0
/* status --watch: what the counters of two samples say of the time between them. */
#include <unistd.h>

#include "kernel/exports.h"
#include "kernel/stats.h"
#include "kernel/volumes.h"
#include "out/advice.h"
#include "out/table.h"
#include "out/watch.h"
#include "util/format.h"
#include "util/uptime.h"

#define CLEAR_SCREEN	"\033[H\033[J"

struct sample {
	struct exports exports;
	struct volumes volumes;
	double seconds;
};

static const struct column export_columns[] = {
	{ "EXPORT", SCOLS_FL_TREE },
	{ "DEVICE" },
	{ "READS/s", SCOLS_FL_RIGHT },
	{ "WRITES/s", SCOLS_FL_RIGHT },
	{ "R-MB/s", SCOLS_FL_RIGHT },
	{ "W-MB/s", SCOLS_FL_RIGHT },
	{}
};

static const struct column volume_columns[] = {
	{ "VOLUME" },
	{ "READS/s", SCOLS_FL_RIGHT },
	{ "WRITES/s", SCOLS_FL_RIGHT },
	{ "R-MB/s", SCOLS_FL_RIGHT },
	{ "W-MB/s", SCOLS_FL_RIGHT },
	{ "LATENCY", SCOLS_FL_RIGHT },
	{ "DISK", SCOLS_FL_RIGHT },
	{ "FABRIC", SCOLS_FL_RIGHT },
	{ "QUEUED", SCOLS_FL_RIGHT | SCOLS_FL_HIDDEN },
	{ "MOSTLY" },
	{}
};

static struct sample take_sample(const char *name)
{
	struct sample sample = {
		name ? exports_read_named(name) : exports_read_all(),
		name ? volumes_read_named(name) : volumes_read_all(),
	};

	sample.seconds = uptime();
	return sample;
}

static void drop_sample(struct sample *sample)
{
	exports_free(&sample->exports);
	volumes_free(&sample->volumes);
}

static char *format_time(double ns)
{
	if (ns < 1e6)
		return format("%.0fus", ns / 1e3);
	if (ns < 1e9)
		return format("%.1fms", ns / 1e6);
	return format("%.1fs", ns / 1e9);
}

static double growth(unsigned long long before, unsigned long long after)
{
	return after > before ? (double)(after - before) : 0;
}

static void add_rates(struct row *row, const struct disk_stats *before,
		      const struct disk_stats *after, double seconds)
{
	double read = growth(before->read_bytes, after->read_bytes) / seconds;
	double written = growth(before->written_bytes, after->written_bytes) / seconds;

	row_take(row, format("%.0f", growth(before->reads, after->reads) / seconds));
	row_take(row, format("%.0f", growth(before->writes, after->writes) / seconds));
	row_take(row, format("%.1f", read / 1e6));
	row_take(row, format("%.1f", written / 1e6));
}

/*
 * Time spent queued for memory or a turn is left out of the verdict: others
 * have those while they are on the disk or the fabric, in the same ratio.
 */
static void add_latencies(struct row *row, const struct volume_stats *before,
			  const struct volume_stats *after)
{
	struct time_spent time = time_spent_between(before, after);
	double count = growth(before->completions, after->completions);
	double disk = time.disk_ns, fabric = time.fabric_ns;

	if (!count || !(disk + fabric))
		return;
	row_take(row, format_time(time.total_ns / count));
	row_take(row, format_time(disk / count));
	row_take(row, format_time(fabric / count));
	row_take(row, time.queued_ns ? format_time(time.queued_ns / count) : NULL);
	row_take(row, format("%s %.0f%%", disk >= fabric ? "disk" : "fabric",
			     100 * (disk >= fabric ? disk : fabric) / (disk + fabric)));
}

/* The name of an attachment's folder passes to later ones. */
static const struct host_state *find_host(const struct hosts *hosts, const struct host_state *host)
{
	for (size_t i = 0; i < hosts->count; i++) {
		const struct host_state *each = &hosts->items[i];

		if (!strcmp(each->attachment, host->attachment) &&
		    !strcmp(each->uuid, host->uuid) && !strcmp(each->name, host->name))
			return each;
	}
	return NULL;
}

/* Only those that did I/O, since a thousand may be idle */
static void add_hosts(const struct row *parent, const struct hosts *earlier,
		      const struct hosts *hosts, double seconds)
{
	for (size_t i = 0; i < hosts->count; i++) {
		const struct host_state *host = &hosts->items[i];
		const struct host_state *before = find_host(earlier, host);
		struct row row;

		if (!before || !memcmp(&before->stats, &host->stats, sizeof(host->stats)))
			continue;
		row = table_add_row(parent->table, parent);
		row_add(&row, host->name);
		row_add(&row, "");
		add_rates(&row, &before->stats, &host->stats, seconds);
	}
}

/* The id tells an export from an earlier one of the same name. */
static void print_exports(const struct exports *earlier, const struct exports *exports,
			  double seconds)
{
	struct libscols_table *table = table_new(export_columns);

	for (size_t i = 0; i < exports->count; i++) {
		const struct export_state *export = &exports->items[i];
		const struct export_state *before = exports_find(earlier, export->name);
		struct row row = table_add_row(table, NULL);

		row_add(&row, export->name);
		row_add(&row, export->settings.device);
		if (before && before->has_stats && export->has_stats &&
		    !strcmp(before->settings.id, export->settings.id))
			add_rates(&row, &before->stats, &export->stats, seconds);
		if (before)
			add_hosts(&row, &before->hosts, &export->hosts, seconds);
	}
	table_print(table);
}

/* For a volume, the uuid does. */
static void print_volumes(const struct volumes *earlier, const struct volumes *volumes,
			  double seconds)
{
	struct libscols_table *table = table_new(volume_columns);

	for (size_t i = 0; i < volumes->count; i++) {
		const struct volume_state *volume = &volumes->items[i];
		const struct volume_state *before = volumes_find(earlier, volume->name);
		struct row row = table_add_row(table, NULL);

		row_add(&row, volume->name);
		if (!before || strcmp(before->uuid, volume->uuid))
			continue;
		add_rates(&row, &before->stats.disk, &volume->stats.disk, seconds);
		add_latencies(&row, &before->stats, &volume->stats);
	}
	table_print(table);
}

static void print_interval(const struct sample *before, const struct sample *after)
{
	size_t nr_exports = after->exports.count;
	size_t nr_volumes = after->volumes.count;
	double seconds = after->seconds - before->seconds;

	if (!nr_exports && !nr_volumes)
		puts("No exports and no volumes.");
	if (nr_exports)
		print_exports(&before->exports, &after->exports, seconds);
	if (nr_exports && nr_volumes)
		putchar('\n');
	if (nr_volumes)
		print_volumes(&before->volumes, &after->volumes, seconds);
	for (size_t i = 0; i < nr_exports; i++)
		advice_print_export(&after->exports.items[i]);
	for (size_t i = 0; i < nr_volumes; i++)
		advice_print_volume(&after->volumes.items[i]);
}

int watch(const char *name, unsigned int seconds, unsigned int count)
{
	struct sample before = take_sample(name);

	for (unsigned long done = 0; (!count || done < count) && !fflush(stdout); done++) {
		struct sample after;

		sleep(seconds);
		after = take_sample(name);
		if (isatty(STDOUT_FILENO))
			fputs(CLEAR_SCREEN, stdout);
		else if (done)
			putchar('\n');
		print_interval(&before, &after);
		drop_sample(&before);
		before = after;
	}
	drop_sample(&before);
	return EXIT_SUCCESS;
}
