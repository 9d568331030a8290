// SPDX-License-Identifier: GPL-2.0
/* Scripts rely on these fields and their types: add rows, but never change or remove one. */
#include "host/blockdev.h"
#include "kernel/admin.h"
#include "kernel/exports.h"
#include "kernel/index.h"
#include "kernel/scan.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

const char *const export_phase_names[NR_EXPORT_PHASES] = {
	[EXPORT_RUNNING] = "running",
	[EXPORT_STOPPING] = "stopping",
	[EXPORT_STOPPED] = "stopped",
	[EXPORT_SUSPENDED] = "suspended",
	[EXPORT_STARTING] = "starting",
};

const char *const host_phase_names[NR_HOST_PHASES] = {
	[HOST_CONNECTED] = "connected",
	[HOST_AWAY] = "away",
	[HOST_LEAVING] = "leaving",
};

/* Beside its name and its settings */
const struct field export_fields[] = {
	{ "state", TEXT_FIELD(struct export_state, state) },
	{ "size", NUMBER_FIELD(struct export_state, size) },
	{ "health", TEXT_FIELD(struct export_state, health) },
	{}
};

const struct field host_fields[] = {
	{ "name", TEXT_FIELD(struct host_state, name), .file = "host" },
	{ "uuid", OPTIONAL_TEXT_FIELD(struct host_state, uuid), .may_be_absent = true },
	{ "host_id", OPTIONAL_TEXT_FIELD(struct host_state, host_id), .may_be_absent = true },
	{ "addresses", WORDS_FIELD(struct host_state, addresses) },
	{ "read_only", FLAG_FIELD(struct host_state, read_only) },
	{ "queues", NUMBER_FIELD(struct host_state, queues) },
	{ "state", TEXT_FIELD(struct host_state, state) },
	{ "silent_ms", NUMBER_FIELD(struct host_state, silent_ms) },
	{ "checksum_errors", NUMBER_FIELD(struct host_state, checksum_errors) },
	{ "outdated", FLAG_FIELD(struct host_state, outdated), .may_be_absent = true },
	{ "release", OPTIONAL_TEXT_FIELD(struct host_state, release), .may_be_absent = true },
	{ "key", OPTIONAL_TEXT_FIELD(struct host_state, key), .may_be_absent = true },
	{ "protection", OPTIONAL_TEXT_FIELD(struct host_state, protection), .may_be_absent = true },
	{ "auth_errors", OPTIONAL_NUMBER_FIELD(struct host_state, auth_errors),
	  .may_be_absent = true },
	{}
};

static void host_free(struct host_state *host)
{
	fields_free(host_fields, host);
	free(host->attachment);
}

void hosts_add(struct hosts *hosts, const struct host_state *host)
{
	hosts->items = grow(hosts->items, hosts->count, sizeof(*host));
	hosts->items[hosts->count++] = *host;
}

void hosts_free(struct hosts *hosts)
{
	for (size_t i = 0; i < hosts->count; i++)
		host_free(&hosts->items[i]);
	free(hosts->items);
}

static void export_free(struct export_state *export)
{
	free(export->name);
	export_settings_free(&export->settings);
	fields_free(export_fields, export);
	hosts_free(&export->hosts);
}

void exports_add(struct exports *exports, const struct export_state *export)
{
	exports->items = grow(exports->items, exports->count, sizeof(*export));
	map_add(&exports->by_name, export->name, exports->count);
	map_add(&exports->by_id, export->settings.id, exports->count);
	exports->items[exports->count++] = *export;
}

void exports_take(struct exports *exports, struct exports *others, const char *name)
{
	for (size_t i = 0; i < others->count; i++) {
		if (name && strcmp(others->items[i].name, name))
			export_free(&others->items[i]);
		else
			exports_add(exports, &others->items[i]);
	}
	others->count = 0;
	exports_free(others);
}

void exports_free(struct exports *exports)
{
	for (size_t i = 0; i < exports->count; i++)
		export_free(&exports->items[i]);
	free(exports->items);
	map_free(&exports->by_name);
	map_free(&exports->by_id);
}

struct export_state *exports_find(const struct exports *exports, const char *name)
{
	ssize_t index = map_find(&exports->by_name, name);

	return index < 0 ? NULL : &exports->items[index];
}

struct export_state *exports_find_id(const struct exports *exports, const char *id)
{
	ssize_t index = map_find(&exports->by_id, id);

	return index < 0 ? NULL : &exports->items[index];
}

struct host_state *hosts_find_in_phase(const struct hosts *hosts, enum host_phase phase)
{
	for (size_t i = 0; i < hosts->count; i++)
		if (host_is(&hosts->items[i], phase))
			return &hosts->items[i];
	return NULL;
}

static bool scan_settings(const char *dir, struct export_settings *settings)
{
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (!scan_field(dir, &setting->field, settings))
			return false;
	return true;
}

static void read_export(struct exports *exports, const char *dir)
{
	struct export_state export = { .name = format("%s", basename(dir)) };
	char *disk_dir;

	/* The state comes first: the settings of one that is seen running are complete. */
	if (!scan_fields(dir, export_fields, &export) || !scan_settings(dir, &export.settings) ||
	    !scan_was_whole(dir, export_fields)) {
		export_free(&export);
		return;
	}
	disk_dir = blockdev_sysfs_dir(export.settings.device);
	export.has_stats = disk_dir && disk_stats_read(disk_dir, &export.stats);
	free(disk_dir);
	exports_add(exports, &export);
}

static void read_host(struct exports *exports, const char *dir)
{
	char *name = scan_text(dir, "export");
	struct export_state *export = name ? exports_find(exports, name) : NULL;
	struct host_state host = { .attachment = format("%s", basename(dir)) };

	host.has_stats = export && scan_fields(dir, disk_stats_fields, &host.stats);
	if (export && scan_fields(dir, host_fields, &host) && scan_was_whole(dir, host_fields))
		hosts_add(&export->hosts, &host);
	else
		host_free(&host);
	free(name);
}

/* Takes over @dirs. */
static void read_hosts(struct exports *exports, struct strings dirs)
{
	for (size_t i = 0; i < dirs.count; i++)
		read_host(exports, dirs.items[i]);
	strings_free(&dirs);
}

struct exports exports_read_bare(struct strings names)
{
	struct exports exports = {};

	for (size_t i = 0; i < names.count; i++) {
		char *dir = format(EXPORTS_DIR "/%s", names.items[i]);

		read_export(&exports, dir);
		free(dir);
	}
	strings_free(&names);
	return exports;
}

struct exports exports_read_all(void)
{
	struct exports exports = exports_read_bare(index_all_exports());

	read_hosts(&exports, scan_folders(TARGET_DIR, "attachment"));
	return exports;
}

struct exports exports_read_named(const char *name)
{
	char *dir = index_export_dir(name);
	struct exports exports = {};

	if (dir)
		read_export(&exports, dir);
	if (exports.count && !export_is(exports.items, EXPORT_STOPPED))
		read_hosts(&exports, index_attachment_dirs(name));
	free(dir);
	return exports;
}

struct hosts hosts_read(const char *export_name)
{
	struct exports exports = exports_read_named(export_name);
	struct export_state *export = exports_find(&exports, export_name);
	struct hosts hosts = {};

	if (export) {
		hosts = export->hosts;
		export->hosts = (struct hosts) {};
	}
	exports_free(&exports);
	return hosts;
}

void host_note(const char *export_name, const struct host_state *host)
{
	note("%s is attached by %s (%s), %s, uuid %s%s%s", export_name, host->name,
	     *host->addresses ? host->addresses : "no known address", host->state, host->uuid,
	     *host->host_id ? ", host id " : "", host->host_id);
}
