// SPDX-License-Identifier: GPL-2.0
#include "advice.h"
#include "command.h"
#include "message.h"
#include "output.h"
#include "pending.h"
#include "prometheus.h"
#include "state.h"
#include "watch.h"

#define MAX_INTERVAL	3600

static char *show_list(struct json_object *object, const char *key)
{
	return state_join(json_object_object_get(object, key));
}

static char *show_volume_or_path(struct json_object *object, const char *key)
{
	return strcmp(key, "address") ? show_text(object, key) : state_path_label(object);
}

static char *show_state(struct json_object *object, const char *key)
{
	if (strcmp(state_text(object, key), "away"))
		return show_text(object, key);
	return format("away, silent for %llu s", state_number(object, "silent_ms") / 1000);
}

static char *show_options(struct json_object *volume, const char *key)
{
	char *options = NULL;

	if (state_flag(volume, "checksum"))
		append(&options, ",", "checksum");
	if (*state_text(volume, "tos")) {
		append(&options, ",", "tos=");
		append(&options, "", state_text(volume, "tos"));
	}
	return options ?: format("%s", "");
}

static const struct column export_columns[] = {
	{ "EXPORT",	"name",		"name",		show_text, SCOLS_FL_TREE },
	{ "DEVICE",	"device",	NULL,		show_text },
	{ "SIZE",	"size",		NULL,		show_size, SCOLS_FL_RIGHT },
	{ "MODE",	"read_only",	"read_only",	show_mode },
	{ "STATE",	"state",	"state",	show_state },
	{ "ADDRESS",	"listen",	"addresses",	show_list },
	{ "ALLOW",	"allow",	NULL,		show_list },
	{ "KEY",	"key",		NULL,		show_text, SCOLS_FL_HIDDEN },
	{}
};

static const struct column volume_columns[] = {
	{ "VOLUME",	"name",		"address",	show_volume_or_path, SCOLS_FL_TREE },
	{ "DEVICE",	"device",	NULL,		show_text },
	{ "SIZE",	"size",		NULL,		show_size, SCOLS_FL_RIGHT },
	{ "MODE",	"read_only",	NULL,		show_mode },
	{ "STATE",	"state",	"state",	show_text },
	{ "EXPORT",	"export",	NULL,		show_text },
	{ "ADAPTER",	NULL,		"adapter",	show_text },
	{ "KEY",	"key",		NULL,		show_text, SCOLS_FL_HIDDEN },
	{ "OPTIONS",	"checksum",	NULL,		show_options, SCOLS_FL_HIDDEN },
	{}
};

static void print_memory(struct json_object *target)
{
	char *used = show_size(target, "memory_used");
	char *cap = show_size(target, "memory_cap");

	printf("\nMemory for hosts: %s of at most %s\n", used, cap);
	free(used);
	free(cap);
}

static void print_exports(struct json_object *exports, struct json_object *target)
{
	output_table(export_columns, exports, "hosts");
	if (target)
		print_memory(target);
	for (size_t i = 0; i < json_object_array_length(exports); i++)
		advice_print_export(json_object_array_get_idx(exports, i));
}

static void print_pending(struct json_object *pending)
{
	for (size_t i = 0; i < json_object_array_length(pending); i++) {
		struct json_object *each = json_object_array_get_idx(pending, i);
		const char *reason = state_text(each, "reason");

		printf("%s%s %s is not up: %s\n", i ? "" : "\n", state_text(each, "kind"),
		       state_text(each, "name"), *reason ? reason : "'rblk apply' brings it up");
	}
}

static void print_text(struct json_object *exports, struct json_object *volumes,
		       struct json_object *target)
{
	size_t nr_exports = json_object_array_length(exports);
	size_t nr_volumes = json_object_array_length(volumes);

	if (!nr_exports && !nr_volumes)
		puts("No exports and no volumes.");
	if (nr_exports)
		print_exports(exports, target);
	if (nr_exports && nr_volumes)
		putchar('\n');
	if (nr_volumes)
		output_table(volume_columns, volumes, "paths");
	for (size_t i = 0; i < nr_volumes; i++)
		advice_print_volume(json_object_array_get_idx(volumes, i));
}

static int print_once(const struct arguments *args)
{
	struct json_object *exports = state_read_exports();
	struct json_object *volumes = state_read_volumes();
	struct json_object *target = state_read_target();
	struct json_object *pending = pending_read(exports, volumes);
	struct json_object *root = output_new_root();

	json_object_object_add(root, "exports", exports);
	json_object_object_add(root, "volumes", volumes);
	json_object_object_add(root, "target", target);
	json_object_object_add(root, "pending", pending);
	if (args->json) {
		output_json(root);
	} else if (args->prometheus) {
		prometheus_print(root);
	} else {
		print_text(exports, volumes, target);
		print_pending(pending);
	}
	json_object_put(root);
	return EXIT_SUCCESS;
}

static int run_status(const struct arguments *args)
{
	unsigned int seconds = 1, count = 0;

	if (args->json + args->prometheus + args->watch > 1)
		return misuse("--json, --prometheus and --watch exclude each other");
	if (!args->watch && (args->interval || args->count))
		return misuse("--interval and --count are for --watch");
	if (!command_parse_count(args->interval, MAX_INTERVAL, &seconds))
		return misuse("--interval must be from 1 to %d seconds", MAX_INTERVAL);
	if (!command_parse_count(args->count, INT_MAX, &count))
		return misuse("--count must be from 1 to %d", INT_MAX);
	return args->watch ? watch(seconds, count) : print_once(args);
}

const struct command status_command = {
	.name = "status",
	.summary = "show exports and volumes",
	.details = "Show this host's exports with the hosts attached to them, and its volumes\n"
		   "with their paths and whatever is amiss. Any user may run this.",
	.options = {
		{ "json", NULL, offsetof(struct arguments, json),
		  "print JSON, whose keys rblk(8) describes" },
		{ "prometheus", NULL, offsetof(struct arguments, prometheus),
		  "print metrics for node_exporter's textfile collector" },
		{ "watch", NULL, offsetof(struct arguments, watch),
		  "keep showing rates, and latency on disk and fabric" },
		{ "interval", "SECONDS", offsetof(struct arguments, interval),
		  "between the screens of --watch (default: 1)" },
		{ "count", "N", offsetof(struct arguments, count),
		  "stop after so many screens" },
	},
	.run = run_status,
};
