// SPDX-License-Identifier: GPL-2.0
/*
 * Scripts rely on these keys and their types: add to the tables, but never
 * change or remove a row.
 */
#include <dirent.h>

#include "host/blockdev.h"
#include "kernel/control.h"
#include "kernel/state.h"
#include "util/attr.h"
#include "util/message.h"

/* A table of fields ends with an empty row. */
struct field {
	const char *key;
	const char *file;
	struct json_object *(*convert)(char *text);
	/* Null if it is root's alone, or the module that is loaded is older than the tool. */
	bool optional;
};

/* Returns the object that @dir describes, or NULL to leave it out. */
typedef struct json_object *(*read_fn)(const char *dir, const char *name);

static struct json_object *as_string(char *text)
{
	return or_exit(json_object_new_string(text));
}

static struct json_object *as_string_or_null(char *text)
{
	return *text ? as_string(text) : NULL;
}

static struct json_object *as_number(char *text)
{
	return or_exit(json_object_new_uint64(strtoull(text, NULL, 10)));
}

static struct json_object *as_number_or_null(char *text)
{
	return *text ? as_number(text) : NULL;
}

static struct json_object *as_time_limit(char *text)
{
	return strcmp(text, "wait") ? as_number(text) : NULL;
}

static struct json_object *as_boolean(char *text)
{
	return or_exit(json_object_new_boolean(!strcmp(text, "1")));
}

static struct json_object *as_array(char *text)
{
	struct json_object *array = or_exit(json_object_new_array());

	while (text && *text)
		json_object_array_add(array, as_string(strsep(&text, " ")));
	return array;
}

static struct json_object *as_device_path(char *text)
{
	char *path = format("/dev/%s", text);
	struct json_object *string = as_string(path);

	free(path);
	return string;
}

static const struct field target_fields[] = {
	{ "memory_used", "memory_used",	as_number },
	{ "memory_cap",	"memory_cap",	as_number },
	{}
};

static const struct field export_fields[] = {
	{ "device",	"device",	as_string_or_null },
	{ "state",	"state",	as_string },
	{ "size",	"size",		as_number },
	{ "read_only",	"read_only",	as_boolean },
	{ "allow",	"allow",	as_array },
	{ "listen",	"listen",	as_array },
	{ "id",		"id",		as_string_or_null },
	{ "disk_id",	"disk_id",	as_string_or_null, .optional = true },
	{ "shared",	"shared",	as_boolean },
	{ "priority",	"priority",	as_boolean },
	{ "disk_group",	"disk_group",	as_string_or_null },
	{ "cache",	"cache",	as_string },
	{ "lease",	"lease",	as_number },
	{ "key",	"key",		as_string_or_null },
	{ "health",	"health",	as_string },
	{}
};

static const struct field host_fields[] = {
	{ "name",	"host",		as_string },
	{ "export",	"export",	as_string },
	{ "uuid",	"uuid",		as_string, .optional = true },
	{ "host_id",	"host_id",	as_string_or_null, .optional = true },
	{ "addresses",	"addresses",	as_array },
	{ "read_only",	"read_only",	as_boolean },
	{ "queues",	"queues",	as_number },
	{ "state",	"state",	as_string },
	{ "silent_ms",	"silent_ms",	as_number },
	{ "checksum_errors", "checksum_errors", as_number },
	{}
};

static const struct field volume_fields[] = {
	{ "name",	"name",		as_string },
	{ "export",	"export",	as_string },
	{ "device",	"disk",		as_device_path },
	{ "uuid",	"uuid",		as_string, .optional = true },
	{ "host_id",	"host_id",	as_string_or_null, .optional = true },
	{ "host_id_name", "host_id_name", as_string_or_null, .optional = true },
	{ "state",	"state",	as_string },
	{ "size",	"size",		as_number },
	{ "read_only",	"read_only",	as_boolean },
	{ "queues",	"queues",	as_number },
	{ "poll_queues", "poll_queues",	as_number },
	{ "depth",	"depth",	as_number },
	{ "inline",	"inline",	as_number },
	{ "id",		"id",		as_string },
	{ "error",	"error",	as_string_or_null },
	{ "no_path",	"no_path",	as_time_limit },
	{ "cache_loss",	"cache_loss",	as_string },
	{ "unflushed",	"unflushed",	as_boolean },
	{ "waiting_ms",	"waiting_ms",	as_number },
	{ "key",	"key",		as_string_or_null },
	{ "checksum",	"checksum",	as_boolean },
	{ "tos",	"tos",		as_number_or_null },
	{ "health",	"health",	as_string },
	{}
};

static const struct field stats_fields[] = {
	{ "commands",		"stats/commands",	as_number },
	{ "replies",		"stats/replies",	as_number },
	{ "registrations",	"stats/registrations",	as_number },
	{ "completions",	"stats/completions",	as_number },
	{ "round_trip_time_ns",	"stats/round_trip_time_ns", as_number },
	{ "queued_time_ns",	"stats/queued_time_ns",	as_number },
	{ "disk_time_ns",	"stats/disk_time_ns",	as_number },
	{ "checksum_errors",	"stats/checksum_errors", as_number },
	{ "copy_retries",	"stats/copy_retries",	as_number, .optional = true },
	{}
};

static const struct field path_fields[] = {
	{ "address",	"address",	as_string },
	{ "adapter",	"adapter",	as_string_or_null },
	{ "state",	"state",	as_string },
	{ "error",	"error",	as_string_or_null },
	{ "source",	"source",	as_string_or_null },
	{ "connects",	"connects",	as_number },
	{ "commands",	"commands",	as_number },
	{}
};

/* Objects come and go while they are being read; any other error is fatal. */
static void exit_unless_gone(const char *path)
{
	if (errno != ENOENT && errno != ENODEV && errno != ENOTDIR)
		exit(fail("cannot read %s: %s", path, strerror(errno)));
}

/* Adds to @object and returns it, or frees it and returns NULL if @dir has gone. */
static struct json_object *add_fields(struct json_object *object, const char *dir,
				      const struct field *fields)
{
	for (const struct field *field = fields; field->key; field++) {
		char *text = attr_read(dir, field->file);

		if (!text && field->optional && (errno == EACCES || errno == ENOENT)) {
			json_object_object_add(object, field->key, NULL);
			continue;
		}
		if (!text) {
			exit_unless_gone(dir);
			json_object_put(object);
			return NULL;
		}
		json_object_object_add(object, field->key, field->convert(text));
		free(text);
	}
	return object;
}

static struct json_object *read_fields(const char *dir, const struct field *fields)
{
	return add_fields(or_exit(json_object_new_object()), dir, fields);
}

/* Adds the block layer's counts to @stats, unless the device in @dir has gone. */
static bool add_block_stats(struct json_object *stats, const char *dir)
{
	static const struct {
		const char *key;
		unsigned int unit;
	} columns[] = {
		[0] = { "reads", 1 },
		[2] = { "read_bytes", 1 << SECTOR_SHIFT },
		[4] = { "writes", 1 },
		[6] = { "written_bytes", 1 << SECTOR_SHIFT },
	};
	char *text = dir ? attr_read(dir, "stat") : NULL;
	char *rest = text;

	if (!text)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		unsigned long long count = strtoull(rest, &rest, 10) * columns[i].unit;

		if (columns[i].key)
			json_object_object_add(stats, columns[i].key,
					       or_exit(json_object_new_uint64(count)));
	}
	free(text);
	return true;
}

static void add_entry(struct json_object *array, const char *parent, const char *name,
		      read_fn read_entry)
{
	char *dir = format("%s/%s", parent, name);
	struct json_object *object = read_entry(dir, name);

	if (object)
		json_object_array_add(array, object);
	free(dir);
}

/* Reads each directory in @parent whose name starts with @prefix. */
static struct json_object *read_entries(const char *parent, const char *prefix,
					read_fn read_entry)
{
	struct json_object *array = or_exit(json_object_new_array());
	struct dirent **entries = NULL;
	int count = scandir(parent, &entries, NULL, versionsort);

	if (count < 0)
		exit_unless_gone(parent);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (name[0] != '.' && !strncmp(name, prefix, strlen(prefix)))
			add_entry(array, parent, name, read_entry);
		free(entries[i]);
	}
	free(entries);
	return array;
}

static struct json_object *read_host(const char *dir, const char *name)
{
	struct json_object *host = read_fields(dir, host_fields);

	if (host)
		state_add_text(host, "attachment", name);
	return host;
}

static struct json_object *read_export_stats(struct json_object *export)
{
	struct json_object *stats = or_exit(json_object_new_object());
	char *dir = blockdev_sysfs_dir(state_text(export, "device"));

	if (!add_block_stats(stats, dir)) {
		json_object_put(stats);
		stats = NULL;
	}
	free(dir);
	return stats;
}

static struct json_object *read_export(const char *dir, const char *name)
{
	struct json_object *export = or_exit(json_object_new_object());

	state_add_text(export, "name", name);
	export = add_fields(export, dir, export_fields);
	if (!export)
		return NULL;
	json_object_object_add(export, "stats", read_export_stats(export));
	json_object_object_add(export, "hosts", or_exit(json_object_new_array()));
	return export;
}

struct json_object *state_read_exports(void)
{
	struct json_object *exports = read_entries(EXPORTS_DIR, "", read_export);
	struct json_object *hosts = read_entries(TARGET_DIR, "attachment", read_host);

	for (size_t i = 0; i < json_object_array_length(hosts); i++) {
		struct json_object *host = json_object_array_get_idx(hosts, i);
		struct json_object *export;

		export = state_find(exports, "name", state_text(host, "export"));
		if (!export)
			continue;
		json_object_object_del(host, "export");
		json_object_array_add(json_object_object_get(export, "hosts"),
				      json_object_get(host));
	}
	json_object_put(hosts);
	return exports;
}

struct json_object *state_read_target(void)
{
	return read_fields(TARGET_DIR, target_fields);
}

static struct json_object *read_path(const char *dir, const char *name)
{
	return read_fields(dir, path_fields);
}

static struct json_object *read_volume(const char *dir, const char *name)
{
	struct json_object *volume = read_fields(dir, volume_fields);
	struct json_object *stats = read_fields(dir, stats_fields);
	char *disk_dir = format("%s/%s", dir, basename(state_text(volume, "device")));
	bool whole = volume && stats && add_block_stats(stats, disk_dir);

	free(disk_dir);
	if (!whole) {
		json_object_put(volume);
		json_object_put(stats);
		return NULL;
	}
	json_object_object_add(volume, "paths", read_entries(dir, "path", read_path));
	json_object_object_add(volume, "stats", stats);
	return volume;
}

struct json_object *state_read_volumes(void)
{
	return read_entries(INITIATOR_DIR, "volume", read_volume);
}

/* @line is "NAME BYTES ro|rw". */
static struct json_object *parse_discovered(char *line)
{
	struct json_object *export = or_exit(json_object_new_object());

	json_object_object_add(export, "name", as_string(strsep(&line, " ")));
	json_object_object_add(export, "size", as_number(strsep(&line, " ") ?: ""));
	json_object_object_add(export, "read_only",
			       or_exit(json_object_new_boolean(line && !strcmp(line, "ro"))));
	return export;
}

void state_read_discovered(struct json_object *exports)
{
	char *lines = attr_read(INITIATOR_DIR, "discover");

	if (!lines)
		exit(fail("cannot read " INITIATOR_DIR "/discover: %s", strerror(errno)));
	for (char *rest = lines; rest && *rest;)
		json_object_array_add(exports, parse_discovered(strsep(&rest, "\n")));
	free(lines);
}

struct json_object *state_find(struct json_object *array, const char *key, const char *value)
{
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *object = json_object_array_get_idx(array, i);

		if (!strcmp(state_text(object, key), value))
			return object;
	}
	return NULL;
}

struct json_object *state_keep_named(struct json_object *array, const char *name)
{
	for (size_t i = json_object_array_length(array); name && i--;)
		if (strcmp(state_text(json_object_array_get_idx(array, i), "name"), name))
			json_object_array_del_idx(array, i, 1);
	return array;
}

char *state_join(struct json_object *strings)
{
	char *joined = NULL;

	for (size_t i = 0; i < json_object_array_length(strings); i++)
		append_word(&joined, state_item(strings, i));
	return joined ?: format("%s", "");
}

char *state_path_label(struct json_object *path)
{
	const char *source = state_text(path, "source");
	const char *address = state_text(path, "address");

	if (strchr(source, ':') && *source != '[')
		return format("%s@[%s]", address, source);
	return format("%s%s%s", address, *source ? "@" : "", source);
}

void state_note_host(const char *export_name, struct json_object *host)
{
	char *addresses = state_join(json_object_object_get(host, "addresses"));
	const char *host_id = state_text(host, "host_id");

	note("%s is attached by %s (%s), %s, uuid %s%s%s", export_name, state_text(host, "name"),
	     *addresses ? addresses : "no known address", state_text(host, "state"),
	     state_text(host, "uuid"), *host_id ? ", host id " : "", host_id);
	free(addresses);
}
