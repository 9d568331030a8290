// SPDX-License-Identifier: GPL-2.0
/*
 * status --prometheus, in the text exposition format. Dashboards rely on these
 * names and labels: add to the tables, but never change or remove a row.
 */
#include "config/drift.h"
#include "config/pool-state.h"
#include "kernel/exports.h"
#include "kernel/target.h"
#include "kernel/volumes.h"
#include "out/status.h"
#include "util/field.h"
#include "util/format.h"
#include "util/list.h"
#include "util/map.h"

#define PUBLIC_UUID_DIGITS	8

enum metric_kind {
	GAUGE,
	COUNTER,
	GAUGE_FROM_MS,
	COUNTER_FROM_NS,
	ONE_OF,		/* a series for each of @choices, of which the present one is 1 */
};

/* A table of metrics ends with an empty row. */
struct metric {
	const char *name;
	enum metric_kind kind;
	const char *help;
	struct field field;
	const char *const *choices;
	size_t nr_choices;
	bool (*is_known)(const void *object);	/* NULL if it always is */
};

#define CHOICES(names)	.choices = (names), .nr_choices = sizeof(names) / sizeof(char *)

/* The objects of one kind, each with its labels, which it owns */
struct population {
	struct strings labels;
	const void **objects;
	struct map by_labels;
};

static bool has_stats(const void *export)
{
	return ((const struct export_state *)export)->has_stats;
}

static bool host_has_stats(const void *host)
{
	return ((const struct host_state *)host)->has_stats;
}

static const struct metric target_metrics[] = {
	{ "memory_used_bytes", GAUGE, "Memory in use for hosts",
	  { NUMBER_FIELD(struct target_state, memory_used) } },
	{ "memory_cap_bytes", GAUGE, "Memory beyond which hosts are refused",
	  { NUMBER_FIELD(struct target_state, memory_cap) } },
	{}
};

static const struct metric export_metrics[] = {
	{ "state", ONE_OF, "State of the export",
	  { TEXT_FIELD(struct export_state, state) }, CHOICES(export_phase_names) },
	{ "health", ONE_OF, "Health of the disk or array that it is on",
	  { TEXT_FIELD(struct export_state, health) }, CHOICES(rblk_health_names) },
	{ "size_bytes", GAUGE, "Size of its device",
	  { NUMBER_FIELD(struct export_state, size) } },
	{ "reads_total", COUNTER, "Reads of its device",
	  { NUMBER_FIELD(struct export_state, stats.reads) }, .is_known = has_stats },
	{ "writes_total", COUNTER, "Writes to its device",
	  { NUMBER_FIELD(struct export_state, stats.writes) }, .is_known = has_stats },
	{ "read_bytes_total", COUNTER, "Bytes read from its device",
	  { NUMBER_FIELD(struct export_state, stats.read_bytes) }, .is_known = has_stats },
	{ "written_bytes_total", COUNTER, "Bytes written to its device",
	  { NUMBER_FIELD(struct export_state, stats.written_bytes) }, .is_known = has_stats },
	{}
};

static const struct metric host_metrics[] = {
	{ "state", ONE_OF, "State of the host",
	  { TEXT_FIELD(struct host_state, state) }, CHOICES(host_phase_names) },
	{ "silent_seconds", GAUGE_FROM_MS, "Time since it was last heard",
	  { NUMBER_FIELD(struct host_state, silent_ms) } },
	{ "checksum_errors_total", COUNTER, "Damage in what it has sent",
	  { NUMBER_FIELD(struct host_state, checksum_errors) } },
	{ "auth_errors_total", COUNTER, "Its connections that a forged or changed message ended",
	  { OPTIONAL_NUMBER_FIELD(struct host_state, auth_errors) } },
	{ "reads_total", COUNTER, "Its reads",
	  { NUMBER_FIELD(struct host_state, stats.reads) }, .is_known = host_has_stats },
	{ "writes_total", COUNTER, "Its writes",
	  { NUMBER_FIELD(struct host_state, stats.writes) }, .is_known = host_has_stats },
	{ "read_bytes_total", COUNTER, "Bytes that it has read",
	  { NUMBER_FIELD(struct host_state, stats.read_bytes) }, .is_known = host_has_stats },
	{ "written_bytes_total", COUNTER, "Bytes that it has written",
	  { NUMBER_FIELD(struct host_state, stats.written_bytes) }, .is_known = host_has_stats },
	{}
};

static const struct metric volume_metrics[] = {
	{ "state", ONE_OF, "State of the volume",
	  { TEXT_FIELD(struct volume_state, state) }, CHOICES(volume_phase_names) },
	{ "health", ONE_OF, "Health of the target's disk or array",
	  { TEXT_FIELD(struct volume_state, health) }, CHOICES(rblk_health_names) },
	{ "size_bytes", GAUGE, "Size of its disk",
	  { NUMBER_FIELD(struct volume_state, size) } },
	{ "waiting_seconds", GAUGE_FROM_MS, "Age of its oldest request",
	  { NUMBER_FIELD(struct volume_state, waiting_ms) } },
	{ "unflushed_bytes", GAUGE, "Completed writes that no flush has covered",
	  { OPTIONAL_NUMBER_FIELD(struct volume_state, unflushed_bytes) } },
	{ "replay_memory_bytes", GAUGE, "Memory that holds copies of those",
	  { OPTIONAL_NUMBER_FIELD(struct volume_state, replay_memory) } },
	{ "replays_total", COUNTER, "Times that it has written them again, after a lost cache",
	  { OPTIONAL_NUMBER_FIELD(struct volume_state, stats.replays) } },
	{ "replayed_bytes_total", COUNTER, "Bytes written again",
	  { OPTIONAL_NUMBER_FIELD(struct volume_state, stats.replayed_bytes) } },
	{ "unkept_writes_total", COUNTER, "Writes that waited for a flush, with no room for a copy",
	  { OPTIONAL_NUMBER_FIELD(struct volume_state, stats.unkept_writes) } },
	{ "reads_total", COUNTER, "Reads of its disk",
	  { NUMBER_FIELD(struct volume_state, stats.disk.reads) } },
	{ "writes_total", COUNTER, "Writes to its disk",
	  { NUMBER_FIELD(struct volume_state, stats.disk.writes) } },
	{ "read_bytes_total", COUNTER, "Bytes read from its disk",
	  { NUMBER_FIELD(struct volume_state, stats.disk.read_bytes) } },
	{ "written_bytes_total", COUNTER, "Bytes written to its disk",
	  { NUMBER_FIELD(struct volume_state, stats.disk.written_bytes) } },
	{ "completions_total", COUNTER, "Commands that were answered",
	  { NUMBER_FIELD(struct volume_state, stats.completions) } },
	{ "round_trip_seconds_total", COUNTER_FROM_NS,
	  "Time from sending those commands to their answers",
	  { NUMBER_FIELD(struct volume_state, stats.round_trip_time_ns) } },
	{ "disk_seconds_total", COUNTER_FROM_NS, "The part of that time spent on the target's disk",
	  { NUMBER_FIELD(struct volume_state, stats.disk_time_ns) } },
	{ "queued_seconds_total", COUNTER_FROM_NS,
	  "The part spent waiting for the target's memory, or for a turn on its disks",
	  { NUMBER_FIELD(struct volume_state, stats.queued_time_ns) } },
	{ "checksum_errors_total", COUNTER, "Damage that was found",
	  { NUMBER_FIELD(struct volume_state, stats.checksum_errors) } },
	{ "auth_errors_total", COUNTER, "Connections that a forged or changed message ended",
	  { OPTIONAL_NUMBER_FIELD(struct volume_state, stats.auth_errors) } },
	{ "copy_retries_total", COUNTER,
	  "Requests sent again from a copy, as when a program changes its buffer",
	  { OPTIONAL_NUMBER_FIELD(struct volume_state, stats.copy_retries) } },
	{}
};

static const struct metric path_metrics[] = {
	{ "state", ONE_OF, "State of the path",
	  { TEXT_FIELD(struct path_state, state) }, CHOICES(path_phase_names) },
	{ "connects_total", COUNTER, "Times that it has come up",
	  { NUMBER_FIELD(struct path_state, connects) } },
	{ "commands_total", COUNTER, "Commands sent on it",
	  { NUMBER_FIELD(struct path_state, commands) } },
	{}
};

static const struct metric pool_metrics[] = {
	{ "state", ONE_OF, "State of the pool",
	  { TEXT_FIELD(struct pool_state, state) }, CHOICES(pool_phase_names) },
	{ "data_size_bytes", GAUGE, "Its space for data",
	  { OPTIONAL_NUMBER_FIELD(struct pool_state, data_size) } },
	{ "data_used_bytes", GAUGE, "The part of that in use",
	  { OPTIONAL_NUMBER_FIELD(struct pool_state, data_used) } },
	{ "metadata_size_bytes", GAUGE, "Its space for metadata",
	  { OPTIONAL_NUMBER_FIELD(struct pool_state, metadata_size) } },
	{ "metadata_used_bytes", GAUGE, "The part of that in use",
	  { OPTIONAL_NUMBER_FIELD(struct pool_state, metadata_used) } },
	{ "promised_bytes", GAUGE, "Sum of the sizes of its exports",
	  { NUMBER_FIELD(struct pool_state, promised) } },
	{ "exports", GAUGE, "Number of its exports",
	  { NUMBER_FIELD(struct pool_state, exports) } },
	{}
};

static const struct metric file_metrics[] = {
	{ "state", ONE_OF, "What is amiss with a file of the configuration",
	  { TEXT_FIELD(struct drift, state) }, CHOICES(drift_cause_names) },
	{}
};

static void add_label(char **labels, const char *name, const char *value)
{
	append(labels, ",", name);
	append(labels, "", "=\"");
	for (; *value; value++) {
		const char plain[] = { *value, '\0' };

		if (strchr("\\\"\n", *value))
			append(labels, "", "\\");
		append(labels, "", *value == '\n' ? "n" : plain);
	}
	append(labels, "", "\"");
}

/*
 * @pairs are the names and values of its labels, and end with NULL. No two series may
 * have the same labels, so a later object replaces an earlier.
 */
static void enrol(struct population *population, const void *object, const char *const *pairs)
{
	char *labels = NULL;
	size_t index;

	for (; *pairs; pairs += 2)
		add_label(&labels, pairs[0], pairs[1]);
	population->objects = grow(population->objects, population->labels.count, sizeof(object));
	index = map_add(&population->by_labels, labels ?: "", population->labels.count);
	if (index == population->labels.count)
		strings_add(&population->labels, labels ?: "");
	population->objects[index] = object;
	free(labels);
}

#define LABELS(...)	((const char *const[]) { __VA_ARGS__, NULL })

static void print_choices(const char *name, const char *labels, const struct metric *metric,
			  const char *present)
{
	for (size_t i = 0; i < metric->nr_choices; i++)
		printf("%s{%s,%s=\"%s\"} %d\n", name, labels, metric->name, metric->choices[i],
		       !strcmp(present, metric->choices[i]));
}

static void print_number(const char *name, const char *labels, enum metric_kind kind,
			 unsigned long long number)
{
	printf(*labels ? "%s{%s} " : "%s%s ", name, labels);
	if (kind == GAUGE_FROM_MS)
		printf("%llu.%03llu\n", number / 1000, number % 1000);
	else if (kind == COUNTER_FROM_NS)
		printf("%llu.%09llu\n", number / 1000000000, number % 1000000000);
	else
		printf("%llu\n", number);
}

static void print_metric(const char *subject, const struct metric *metric,
			 const struct population *population)
{
	bool counts = metric->kind == COUNTER || metric->kind == COUNTER_FROM_NS;
	char *name = format("rblk_%s_%s", subject, metric->name);
	const struct field *field = &metric->field;

	printf("# HELP %s %s.\n# TYPE %s %s\n", name, metric->help, name,
	       counts ? "counter" : "gauge");
	for (size_t i = 0; i < population->labels.count; i++) {
		const char *labels = population->labels.items[i];
		const void *object = population->objects[i];

		if (metric->is_known && !metric->is_known(object))
			continue;
		if (metric->kind == ONE_OF)
			print_choices(name, labels, metric, field_text(field, object));
		else if (field_number(field, object).is_set)
			print_number(name, labels, metric->kind, field_number(field, object).value);
	}
	free(name);
}

/* Frees @population too. */
static void print_metrics(const char *subject, const struct metric *metrics,
			  struct population *population)
{
	for (; metrics->name && population->labels.count; metrics++)
		print_metric(subject, metrics, population);
	strings_free(&population->labels);
	free(population->objects);
	map_free(&population->by_labels);
}

/* Metrics are public, and the whole uuid would let a local user join the attachment. */
static void enrol_host(struct population *hosts, const char *export, const struct host_state *host)
{
	char *uuid = *host->uuid ? format("%.*s", PUBLIC_UUID_DIGITS, host->uuid) :
				   format("%s", host->attachment);

	enrol(hosts, host, LABELS("export", export, "host", host->name, "uuid", uuid));
	free(uuid);
}

static void print_exports(const struct exports *all)
{
	struct population exports = {}, hosts = {};

	for (size_t i = 0; i < all->count; i++) {
		const struct export_state *export = &all->items[i];

		enrol(&exports, export, LABELS("export", export->name));
		for (size_t j = 0; j < export->hosts.count; j++)
			enrol_host(&hosts, export->name, &export->hosts.items[j]);
	}
	print_metrics("export", export_metrics, &exports);
	print_metrics("host", host_metrics, &hosts);
}

static void enrol_path(struct population *paths, const char *volume, const struct path_state *path)
{
	enrol(paths, path,
	      LABELS("volume", volume, "address", path->address, "source", path->source));
}

static void print_volumes(const struct volumes *all)
{
	struct population volumes = {}, paths = {};

	for (size_t i = 0; i < all->count; i++) {
		const struct volume_state *volume = &all->items[i];

		enrol(&volumes, volume, LABELS("volume", volume->name));
		for (size_t j = 0; j < volume->paths.count; j++)
			enrol_path(&paths, volume->name, &volume->paths.items[j]);
	}
	print_metrics("volume", volume_metrics, &volumes);
	print_metrics("path", path_metrics, &paths);
}

void status_print_metrics(const struct host_status *status)
{
	struct population targets = {}, pools = {}, files = {};

	if (status->has_target)
		enrol(&targets, &status->target, LABELS(NULL));
	print_metrics("target", target_metrics, &targets);
	print_exports(&status->exports);
	print_volumes(&status->volumes);
	for (size_t i = 0; i < status->pools.count; i++)
		enrol(&pools, &status->pools.items[i], LABELS("pool", status->pools.items[i].name));
	print_metrics("pool", pool_metrics, &pools);
	for (size_t i = 0; i < status->drifts.count; i++)
		enrol(&files, &status->drifts.items[i],
		      LABELS("path", status->drifts.items[i].path));
	print_metrics("file", file_metrics, &files);
}
