// SPDX-License-Identifier: GPL-2.0
/*
 * status --prometheus, in the text exposition format. Dashboards rely on these
 * names and labels: add to the tables, but never change or remove a row.
 */
#include "kernel/state.h"
#include "out/output.h"
#include "out/prometheus.h"
#include "util/message.h"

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
	const char *pointer;	/* to its value, as in RFC 6901 */
	enum metric_kind kind;
	const char *help;
	const char *choices[5];
};

/* A kind of object. Its series carry its parent's labels, then its own. */
struct subject {
	const char *name;
	const char *key;	/* of its array, in the parent or the root */
	struct {
		const char *name;
		const char *key;
		char *(*show)(struct json_object *object, const char *key);	/* optional */
	} labels[2];
	const struct metric *metrics;
	const struct subject *parent;
};

static const struct metric target_metrics[] = {
	{ "memory_used_bytes", "/memory_used", GAUGE, "Memory in use for hosts" },
	{ "memory_cap_bytes", "/memory_cap", GAUGE, "Memory beyond which hosts are refused" },
	{}
};

static const struct metric export_metrics[] = {
	{ "state", "/state", ONE_OF, "State of the export",
	  { "running", "stopping", "stopped", "suspended", "starting" } },
	{ "health", "/health", ONE_OF, "Health of the disk or array that it is on",
	  { "unknown", "clean", "rebuilding", "degraded", "gone" } },
	{ "size_bytes", "/size", GAUGE, "Size of its device" },
	{ "reads_total", "/stats/reads", COUNTER, "Reads of its device" },
	{ "writes_total", "/stats/writes", COUNTER, "Writes to its device" },
	{ "read_bytes_total", "/stats/read_bytes", COUNTER, "Bytes read from its device" },
	{ "written_bytes_total", "/stats/written_bytes", COUNTER, "Bytes written to its device" },
	{}
};

static const struct metric host_metrics[] = {
	{ "state", "/state", ONE_OF, "State of the host", { "connected", "away", "leaving" } },
	{ "silent_seconds", "/silent_ms", GAUGE_FROM_MS, "Time since it was last heard" },
	{ "checksum_errors_total", "/checksum_errors", COUNTER, "Damage in what it has sent" },
	{}
};

static const struct metric volume_metrics[] = {
	{ "state", "/state", ONE_OF, "State of the volume",
	  { "live", "reconnecting", "offline", "failed" } },
	{ "health", "/health", ONE_OF, "Health of the target's disk or array",
	  { "unknown", "clean", "rebuilding", "degraded", "gone" } },
	{ "size_bytes", "/size", GAUGE, "Size of its disk" },
	{ "waiting_seconds", "/waiting_ms", GAUGE_FROM_MS, "Age of its oldest request" },
	{ "reads_total", "/stats/reads", COUNTER, "Reads of its disk" },
	{ "writes_total", "/stats/writes", COUNTER, "Writes to its disk" },
	{ "read_bytes_total", "/stats/read_bytes", COUNTER, "Bytes read from its disk" },
	{ "written_bytes_total", "/stats/written_bytes", COUNTER, "Bytes written to its disk" },
	{ "completions_total", "/stats/completions", COUNTER, "Commands that were answered" },
	{ "round_trip_seconds_total", "/stats/round_trip_time_ns", COUNTER_FROM_NS,
	  "Time from sending those commands to their answers" },
	{ "disk_seconds_total", "/stats/disk_time_ns", COUNTER_FROM_NS,
	  "The part of that time spent on the target's disk" },
	{ "queued_seconds_total", "/stats/queued_time_ns", COUNTER_FROM_NS,
	  "The part spent waiting for the target's memory, or for a turn on its disks" },
	{ "checksum_errors_total", "/stats/checksum_errors", COUNTER, "Damage that was found" },
	{ "copy_retries_total", "/stats/copy_retries", COUNTER,
	  "Requests sent again from a copy, as when a program changes its buffer" },
	{}
};

static const struct metric path_metrics[] = {
	{ "state", "/state", ONE_OF, "State of the path", { "connecting", "up", "down", "held" } },
	{ "connects_total", "/connects", COUNTER, "Times that it has come up" },
	{ "commands_total", "/commands", COUNTER, "Commands sent on it" },
	{}
};

static const struct metric file_metrics[] = {
	{ "state", "/state", ONE_OF, "What is amiss with a file of the configuration",
	  { "bad", "stray", "differs", "removed", "unproven" } },
	{}
};

/* Metrics are public, and the whole uuid would let a local user join the attachment. */
static char *show_attachment(struct json_object *object, const char *key)
{
	if (!*state_text(object, key))
		return show_text(object, "attachment");
	return format("%.*s", PUBLIC_UUID_DIGITS, state_text(object, key));
}

static const struct subject target = { "target", "target", {}, target_metrics };
static const struct subject export = {
	"export", "exports", { { "export", "name" } }, export_metrics,
};

static const struct subject host = {
	"host", "hosts", { { "host", "name" }, { "uuid", "uuid", show_attachment } },
	host_metrics, &export,
};

static const struct subject volume = {
	"volume", "volumes", { { "volume", "name" } }, volume_metrics,
};

static const struct subject path = {
	"path", "paths", { { "address", "address" }, { "source", "source" } }, path_metrics,
	&volume,
};

static const struct subject file = { "file", "drift", { { "path", "path" } }, file_metrics };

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

static void add_labels(char **labels, const struct subject *subject, struct json_object *object)
{
	for (size_t i = 0; i < ARRAY_SIZE(subject->labels) && subject->labels[i].name; i++) {
		const char *key = subject->labels[i].key;
		char *value = (subject->labels[i].show ?: show_text)(object, key);

		add_label(labels, subject->labels[i].name, value);
		free(value);
	}
}

/* Returns an object whose keys are label lists, each with what it names. */
static struct json_object *label_all(const struct subject *subject, struct json_object *parents)
{
	struct json_object *labelled = or_exit(json_object_new_object());

	json_object_object_foreach(parents, inherited, parent) {
		struct json_object *objects = json_object_object_get(parent, subject->key);

		if (json_object_is_type(objects, json_type_object))
			json_object_object_add(labelled, inherited, json_object_get(objects));
		if (!json_object_is_type(objects, json_type_array))
			continue;
		for (size_t i = 0; i < json_object_array_length(objects); i++) {
			struct json_object *object = json_object_array_get_idx(objects, i);
			char *labels = *inherited ? format("%s", inherited) : NULL;

			add_labels(&labels, subject, object);
			json_object_object_add(labelled, labels, json_object_get(object));
			free(labels);
		}
	}
	return labelled;
}

static void print_choices(const char *name, const char *labels, const struct metric *metric,
			  const char *present)
{
	for (size_t i = 0; i < ARRAY_SIZE(metric->choices) && metric->choices[i]; i++)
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

static void print_metric(const struct subject *subject, const struct metric *metric,
			 struct json_object *labelled)
{
	bool counts = metric->kind == COUNTER || metric->kind == COUNTER_FROM_NS;
	char *name = format("rblk_%s_%s", subject->name, metric->name);
	struct json_object *value;

	printf("# HELP %s %s.\n# TYPE %s %s\n", name, metric->help, name,
	       counts ? "counter" : "gauge");
	json_object_object_foreach(labelled, labels, object) {
		if (json_pointer_get(object, metric->pointer, &value) || !value)
			continue;
		if (metric->kind == ONE_OF)
			print_choices(name, labels, metric, json_object_get_string(value));
		else
			print_number(name, labels, metric->kind, json_object_get_uint64(value));
	}
	free(name);
}

static void print_subject(const struct subject *subject, struct json_object *top)
{
	struct json_object *parents = subject->parent ? label_all(subject->parent, top) :
							json_object_get(top);
	struct json_object *labelled = label_all(subject, parents);

	if (json_object_object_length(labelled))
		for (const struct metric *metric = subject->metrics; metric->name; metric++)
			print_metric(subject, metric, labelled);
	json_object_put(labelled);
	json_object_put(parents);
}

void prometheus_print(struct json_object *root)
{
	static const struct subject *const subjects[] = {
		&target, &export, &host, &volume, &path, &file,
	};
	struct json_object *top = or_exit(json_object_new_object());

	json_object_object_add(top, "", json_object_get(root));
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
		print_subject(subjects[i], top);
	json_object_put(top);
}
