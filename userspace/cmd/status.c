// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "config/pending.h"
#include "host/blockdev.h"
#include "kernel/resuming.h"
#include "kernel/state.h"
#include "kernel/suspended.h"
#include "out/advice.h"
#include "out/output.h"
#include "out/prometheus.h"
#include "out/watch.h"
#include "util/message.h"

#define MAX_INTERVAL	3600

static bool is_suspended(struct json_object *export)
{
	return state_is(export, "suspended");
}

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
	if (!strcmp(state_text(object, "health"), "gone"))
		return format("%s, disk gone", state_text(object, key));
	if (strcmp(state_text(object, key), "away"))
		return show_text(object, key);
	return format("away, silent for %llu s", state_number(object, "silent_ms") / 1000);
}

static char *show_lease(struct json_object *export, const char *key)
{
	return state_number(export, key) ? format("%llu s", state_number(export, key)) :
					   format("%s", "");
}

/* A state file does not have the export's mode. */
static char *show_known_mode(struct json_object *object, const char *key)
{
	return is_suspended(object) ? format("%s", "") : show_mode(object, key);
}

static char *show_known_size(struct json_object *export, const char *key)
{
	return state_number(export, key) ? show_size(export, key) : format("%s", "");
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
	{ "SIZE",	"size",		NULL,		show_known_size, SCOLS_FL_RIGHT },
	{ "MODE",	"read_only",	"read_only",	show_known_mode },
	{ "STATE",	"state",	"state",	show_state },
	{ "ADDRESS",	"listen",	"addresses",	show_list },
	{ "ALLOW",	"allow",	NULL,		show_list },
	{ "KEY",	"key",		NULL,		show_text, SCOLS_FL_HIDDEN },
	{ "LEASE",	"lease",	NULL,		show_lease, SCOLS_FL_HIDDEN },
	{}
};

static const struct column volume_columns[] = {
	{ "VOLUME",	"name",		"address",	show_volume_or_path, SCOLS_FL_TREE },
	{ "DEVICE",	"device",	NULL,		show_text },
	{ "SIZE",	"size",		NULL,		show_size, SCOLS_FL_RIGHT },
	{ "MODE",	"read_only",	NULL,		show_mode },
	{ "STATE",	"state",	"state",	show_state },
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

static void print_suspension(struct json_object *export)
{
	const char *name = state_text(export, "name");

	printf("\n%s is suspended: its hosts wait for the disk with the id %s to be exported;\n",
	       name, state_text(export, "id"));
	printf("'rblk unexport --force %s' gives them up\n", name);
}

static void print_silent_writer(struct json_object *export)
{
	struct json_object *hosts = json_object_object_get(export, "hosts");
	struct json_object *host = state_find(hosts, "state", "away");
	const char *name = state_text(export, "name");

	if (!host || state_flag(host, "read_only") || state_flag(export, "shared"))
		return;
	printf("\n%s: %s keeps it while silent", name, state_text(host, "name"));
	if (state_number(export, "lease"))
		printf(", but after %llu s another writer may take it\n",
		       state_number(export, "lease"));
	else
		printf(", until 'rblk evict' or 'rblk attach --takeover', as there is no lease\n");
}

static void print_advice(struct json_object *export)
{
	advice_print_export(export);
	if (is_suspended(export))
		print_suspension(export);
	else if (strcmp(state_text(export, "health"), "gone"))
		print_silent_writer(export);
}

static void print_exports(struct json_object *exports, struct json_object *target)
{
	output_table(export_columns, exports, "hosts");
	if (target)
		print_memory(target);
	for (size_t i = 0; i < json_object_array_length(exports); i++)
		print_advice(json_object_array_get_idx(exports, i));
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

static void print_drift(struct json_object *drift)
{
	for (size_t i = 0; i < json_object_array_length(drift); i++)
		printf("%s%s\n", i ? "" : "\n",
		       state_text(json_object_array_get_idx(drift, i), "message"));
}

static void print_text(struct json_object *root)
{
	struct json_object *exports = json_object_object_get(root, "exports");
	struct json_object *volumes = json_object_object_get(root, "volumes");
	size_t nr_exports = json_object_array_length(exports);
	size_t nr_volumes = json_object_array_length(volumes);

	if (!nr_exports && !nr_volumes)
		puts("No exports and no volumes.");
	if (nr_exports)
		print_exports(exports, json_object_object_get(root, "target"));
	if (nr_exports && nr_volumes)
		putchar('\n');
	if (nr_volumes)
		output_table(volume_columns, volumes, "paths");
	for (size_t i = 0; i < nr_volumes; i++)
		advice_print_volume(json_object_array_get_idx(volumes, i));
	print_pending(json_object_object_get(root, "pending"));
	print_drift(json_object_object_get(root, "drift"));
}

/* Adds to what the kernel says of @exports what only files can tell. */
static void add_stored(struct json_object *exports)
{
	struct json_object *suspended = suspended_read(exports);

	for (size_t i = 0; i < json_object_array_length(exports); i++)
		if (resume_is_due(json_object_array_get_idx(exports, i)))
			state_add_text(json_object_array_get_idx(exports, i), "health", "gone");
	for (size_t i = 0; i < json_object_array_length(suspended); i++)
		json_object_array_add(exports,
				      json_object_get(json_object_array_get_idx(suspended, i)));
	json_object_put(suspended);
}

static struct json_object *read_status(void)
{
	struct json_object *exports = state_read_exports();
	struct json_object *volumes = state_read_volumes();
	struct json_object *root = output_new_root();

	json_object_object_add(root, "exports", exports);
	json_object_object_add(root, "volumes", volumes);
	json_object_object_add(root, "target", state_read_target());
	json_object_object_add(root, "pending", pending_read(exports, volumes));
	json_object_object_add(root, "drift", pending_read_drift(exports, volumes));
	add_stored(exports);
	return root;
}

/* Returns whether anything is left. */
static bool narrow(struct json_object *root, const char *name)
{
	struct json_object_iter each;
	size_t count = 0;

	json_object_object_foreachC(root, each) {
		if (json_object_is_type(each.val, json_type_array))
			count += json_object_array_length(state_keep_named(each.val, name));
	}
	return count;
}

/* A volume may be given by its disk, too. Returns a string for the caller to free. */
static char *resolve_name(struct json_object *root, const char *given)
{
	struct json_object *volumes = json_object_object_get(root, "volumes"), *volume = NULL;
	char *path = *given == '/' ? blockdev_kernel_path(given) : format("/dev/%s", given);

	if (path && !state_find(volumes, "name", given) &&
	    !state_find(json_object_object_get(root, "exports"), "name", given))
		volume = state_find(volumes, "device", path);
	free(path);
	return format("%s", volume ? state_text(volume, "name") : given);
}

static int show(const struct arguments *args, unsigned int seconds, unsigned int count)
{
	struct json_object *root = read_status();
	char *name = args->operands[0] ? resolve_name(root, args->operands[0]) : NULL;
	int status = EXIT_SUCCESS;

	if (name && !narrow(root, name))
		status = fail("no export or volume is named %s", name);
	else if (args->watch)
		status = watch(name, seconds, count);
	else if (args->json)
		output_json(root);
	else if (args->prometheus)
		prometheus_print(root);
	else
		print_text(root);
	free(name);
	json_object_put(root);
	return status;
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
	return show(args, seconds, count);
}

const struct command status_command = {
	.name = "status",
	.operands = { "[NAME]" },
	.summary = "show exports and volumes",
	.details = "Show this host's exports with the hosts attached to them, and its volumes\n"
		   "with their paths and whatever is amiss; or only the one called NAME. Any user\n"
		   "may run this, but only root sees uuids, host ids and suspended exports.",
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
