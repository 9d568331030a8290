// SPDX-License-Identifier: GPL-2.0
/* status --watch: what the counters of two samples say of the time between them. */
#include <unistd.h>

#include "kernel/state.h"
#include "kernel/time-spent.h"
#include "out/advice.h"
#include "out/output.h"
#include "out/watch.h"
#include "util/message.h"
#include "util/uptime.h"

#define CLEAR_SCREEN	"\033[H\033[J"

struct sample {
	struct json_object *exports;
	struct json_object *volumes;
	double seconds;
};

/* One export's or volume's counters, at both ends of an interval. */
struct interval {
	struct json_object *before;
	struct json_object *after;
	double seconds;
};

static const struct column export_columns[] = {
	{ "EXPORT",	"name",		NULL, show_text },
	{ "DEVICE",	"device",	NULL, show_text },
	{ "READS/s",	"reads",	NULL, show_text, SCOLS_FL_RIGHT },
	{ "WRITES/s",	"writes",	NULL, show_text, SCOLS_FL_RIGHT },
	{ "R-MB/s",	"read_bytes",	NULL, show_text, SCOLS_FL_RIGHT },
	{ "W-MB/s",	"written_bytes", NULL, show_text, SCOLS_FL_RIGHT },
	{}
};

static const struct column volume_columns[] = {
	{ "VOLUME",	"name",		NULL, show_text },
	{ "READS/s",	"reads",	NULL, show_text, SCOLS_FL_RIGHT },
	{ "WRITES/s",	"writes",	NULL, show_text, SCOLS_FL_RIGHT },
	{ "R-MB/s",	"read_bytes",	NULL, show_text, SCOLS_FL_RIGHT },
	{ "W-MB/s",	"written_bytes", NULL, show_text, SCOLS_FL_RIGHT },
	{ "LATENCY",	"latency",	NULL, show_text, SCOLS_FL_RIGHT },
	{ "DISK",	"disk",		NULL, show_text, SCOLS_FL_RIGHT },
	{ "FABRIC",	"fabric",	NULL, show_text, SCOLS_FL_RIGHT },
	{ "QUEUED",	"queued",	NULL, show_text, SCOLS_FL_RIGHT | SCOLS_FL_HIDDEN },
	{ "MOSTLY",	"mostly",	NULL, show_text },
	{}
};

static struct sample take_sample(const char *name)
{
	struct sample sample = {
		.exports = state_keep_named(state_read_exports(), name),
		.volumes = state_keep_named(state_read_volumes(), name),
	};

	sample.seconds = uptime();
	return sample;
}

static void drop_sample(struct sample *sample)
{
	json_object_put(sample->exports);
	json_object_put(sample->volumes);
}

static double growth(const struct interval *interval, const char *key)
{
	unsigned long long before = state_number(interval->before, key);
	unsigned long long after = state_number(interval->after, key);

	return after > before ? (double)(after - before) : 0;
}

/* Takes over @text. */
static void set_cell(struct json_object *row, const char *key, char *text)
{
	state_add_text(row, key, text);
	free(text);
}

static char *format_time(double ns)
{
	if (ns < 1e6)
		return format("%.0fus", ns / 1e3);
	if (ns < 1e9)
		return format("%.1fms", ns / 1e6);
	return format("%.1fs", ns / 1e9);
}

static void set_rates(struct json_object *row, const struct interval *interval)
{
	static const struct {
		const char *key;
		double unit;
		int decimals;
	} rates[] = {
		{ "reads", 1, 0 },
		{ "writes", 1, 0 },
		{ "read_bytes", 1e6, 1 },
		{ "written_bytes", 1e6, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		double rate = growth(interval, rates[i].key) / interval->seconds;

		set_cell(row, rates[i].key,
			 format("%.*f", rates[i].decimals, rate / rates[i].unit));
	}
}

/*
 * Time spent queued for memory or a turn is left out of the verdict: others
 * hold those while they are on the disk or the fabric, in the same ratio.
 */
static void set_latencies(struct json_object *row, const struct interval *interval)
{
	struct time_spent time = time_spent_between(time_spent_read(interval->before),
						    time_spent_read(interval->after));
	double disk = time.disk_ns, fabric = time.fabric_ns;
	double count = growth(interval, "completions");

	if (!count || !(disk + fabric))
		return;
	set_cell(row, "latency", format_time(time.total_ns / count));
	set_cell(row, "disk", format_time(disk / count));
	set_cell(row, "fabric", format_time(fabric / count));
	if (time.queued_ns)
		set_cell(row, "queued", format_time(time.queued_ns / count));
	set_cell(row, "mostly", format("%s %.0f%%", disk >= fabric ? "disk" : "fabric",
				       100 * (disk >= fabric ? disk : fabric) / (disk + fabric)));
}

/* @identity is the key that tells an object from an earlier one of the same name. */
static void print_table(const struct column *columns, struct json_object *earlier,
			struct json_object *objects, const char *identity, double seconds)
{
	for (size_t i = 0; i < json_object_array_length(objects); i++) {
		struct json_object *row = json_object_array_get_idx(objects, i);
		struct json_object *before = state_find(earlier, "name", state_text(row, "name"));
		const struct interval interval = {
			.before		= json_object_object_get(before, "stats"),
			.after		= json_object_object_get(row, "stats"),
			.seconds	= seconds,
		};

		if (!interval.before || !interval.after ||
		    strcmp(state_text(before, identity), state_text(row, identity)) != 0)
			continue;
		set_rates(row, &interval);
		set_latencies(row, &interval);
	}
	output_table(columns, objects, NULL);
}

static void print_interval(const struct sample *before, const struct sample *after)
{
	size_t nr_exports = json_object_array_length(after->exports);
	size_t nr_volumes = json_object_array_length(after->volumes);
	double seconds = after->seconds - before->seconds;

	if (!nr_exports && !nr_volumes)
		puts("No exports and no volumes.");
	if (nr_exports)
		print_table(export_columns, before->exports, after->exports, "id", seconds);
	if (nr_exports && nr_volumes)
		putchar('\n');
	if (nr_volumes)
		print_table(volume_columns, before->volumes, after->volumes, "uuid", seconds);
	for (size_t i = 0; i < nr_exports; i++)
		advice_print_export(json_object_array_get_idx(after->exports, i));
	for (size_t i = 0; i < nr_volumes; i++)
		advice_print_volume(json_object_array_get_idx(after->volumes, i));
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
