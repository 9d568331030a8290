// SPDX-License-Identifier: GPL-2.0
/* Scripts rely on these fields and their types: add rows, but never change or remove one. */
#include "kernel/admin.h"
#include "kernel/index.h"
#include "kernel/scan.h"
#include "kernel/volumes.h"
#include "util/format.h"
#include "util/list.h"

const char *const volume_phase_names[NR_VOLUME_PHASES] = {
	[VOLUME_LIVE] = "live",
	[VOLUME_RECONNECTING] = "reconnecting",
	[VOLUME_OFFLINE] = "offline",
	[VOLUME_FAILED] = "failed",
};

const char *const path_phase_names[NR_PATH_PHASES] = {
	[PATH_CONNECTING] = "connecting",
	[PATH_UP] = "up",
	[PATH_DOWN] = "down",
	[PATH_BACKING_OFF] = "held",
};

/* Beside its settings */
const struct field volume_fields[] = {
	{ "name", TEXT_FIELD(struct volume_state, name) },
	{ "export", TEXT_FIELD(struct volume_state, export) },
	{ "device", TEXT_FIELD(struct volume_state, device), .file = "disk" },
	{ "uuid", OPTIONAL_TEXT_FIELD(struct volume_state, uuid), .may_be_absent = true },
	{ "state", TEXT_FIELD(struct volume_state, state) },
	{ "size", NUMBER_FIELD(struct volume_state, size) },
	{ "error", OPTIONAL_TEXT_FIELD(struct volume_state, error) },
	{ "unflushed", FLAG_FIELD(struct volume_state, unflushed) },
	{ "waiting_ms", NUMBER_FIELD(struct volume_state, waiting_ms) },
	{ "health", TEXT_FIELD(struct volume_state, health) },
	{ "unflushed_bytes", OPTIONAL_NUMBER_FIELD(struct volume_state, unflushed_bytes),
	  .may_be_absent = true },
	{ "replay_memory", OPTIONAL_NUMBER_FIELD(struct volume_state, replay_memory),
	  .may_be_absent = true },
	{ "replaying", FLAG_FIELD(struct volume_state, replaying), .may_be_absent = true },
	{ "target_release", OPTIONAL_TEXT_FIELD(struct volume_state, target_release),
	  .may_be_absent = true },
	{ "protection", OPTIONAL_TEXT_FIELD(struct volume_state, protection),
	  .may_be_absent = true },
	{}
};

const struct field path_fields[] = {
	{ "address", TEXT_FIELD(struct path_state, address) },
	{ "adapter", OPTIONAL_TEXT_FIELD(struct path_state, adapter) },
	{ "state", TEXT_FIELD(struct path_state, state) },
	{ "error", OPTIONAL_TEXT_FIELD(struct path_state, error) },
	{ "source", OPTIONAL_TEXT_FIELD(struct path_state, source) },
	{ "connects", NUMBER_FIELD(struct path_state, connects) },
	{ "commands", NUMBER_FIELD(struct path_state, commands) },
	{}
};

void paths_free(struct paths *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		fields_free(path_fields, &paths->items[i]);
	free(paths->items);
}

static void volume_free(struct volume_state *volume)
{
	fields_free(volume_fields, volume);
	volume_settings_free(&volume->settings);
	paths_free(&volume->paths);
}

void volumes_add(struct volumes *volumes, const struct volume_state *volume)
{
	volumes->items = grow(volumes->items, volumes->count, sizeof(*volume));
	map_add(&volumes->by_name, volume->name, volumes->count);
	volumes->items[volumes->count++] = *volume;
}

void volumes_free(struct volumes *volumes)
{
	for (size_t i = 0; i < volumes->count; i++)
		volume_free(&volumes->items[i]);
	free(volumes->items);
	map_free(&volumes->by_name);
}

struct volume_state *volumes_find(const struct volumes *volumes, const char *name)
{
	ssize_t index = map_find(&volumes->by_name, name);

	return index < 0 ? NULL : &volumes->items[index];
}

struct volume_state *volumes_find_device(const struct volumes *volumes, const char *device)
{
	char *name = index_volume_on(device);
	struct volume_state *volume = name ? volumes_find(volumes, name) : NULL;

	free(name);
	return volume && !strcmp(volume->device, device) ? volume : NULL;
}

static struct paths scan_paths(const char *volume_dir)
{
	struct strings dirs = scan_folders(volume_dir, "path");
	struct paths paths = {};

	for (size_t i = 0; i < dirs.count; i++) {
		struct path_state path = {};

		if (!scan_fields(dirs.items[i], path_fields, &path) ||
		    !scan_was_whole(dirs.items[i], path_fields)) {
			fields_free(path_fields, &path);
			continue;
		}
		paths.items = grow(paths.items, paths.count, sizeof(path));
		paths.items[paths.count++] = path;
	}
	strings_free(&dirs);
	return paths;
}

static bool scan_settings(const char *dir, struct volume_settings *settings)
{
	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->field.name && !scan_field(dir, &setting->field, settings))
			return false;
	return true;
}

static bool scan_stats(const char *dir, const char *disk, struct volume_stats *stats)
{
	char *own_dir = format("%s/stats", dir), *disk_dir = format("%s/%s", dir, disk);
	bool is_whole = scan_fields(own_dir, volume_stats_fields, stats) &&
			disk_stats_read(disk_dir, &stats->disk);

	free(disk_dir);
	free(own_dir);
	return is_whole;
}

static void read_volume(struct volumes *volumes, const char *dir)
{
	struct volume_state volume = {};
	char *disk;

	if (!scan_fields(dir, volume_fields, &volume) || !scan_settings(dir, &volume.settings) ||
	    !scan_stats(dir, volume.device, &volume.stats) || !scan_was_whole(dir, volume_fields)) {
		volume_free(&volume);
		return;
	}
	disk = volume.device;
	volume.device = format("/dev/%s", disk);
	free(disk);
	volume.paths = scan_paths(dir);
	volumes_add(volumes, &volume);
}

struct volumes volumes_read_all(void)
{
	struct strings dirs = scan_folders(INITIATOR_DIR, "volume");
	struct volumes volumes = {};

	for (size_t i = 0; i < dirs.count; i++)
		read_volume(&volumes, dirs.items[i]);
	strings_free(&dirs);
	return volumes;
}

struct volumes volumes_read_named(const char *name)
{
	char *dir = index_volume_dir(name);
	struct volumes volumes = {};

	if (dir)
		read_volume(&volumes, dir);
	free(dir);
	return volumes;
}

struct paths paths_read(const char *volume_name)
{
	struct volumes volumes = volumes_read_named(volume_name);
	struct volume_state *volume = volumes_find(&volumes, volume_name);
	struct paths paths = {};

	if (volume) {
		paths = volume->paths;
		volume->paths = (struct paths) {};
	}
	volumes_free(&volumes);
	return paths;
}

char *path_label(const struct path_state *path)
{
	if (strchr(path->source, ':') && *path->source != '[')
		return format("%s@[%s]", path->address, path->source);
	return format("%s%s%s", path->address, *path->source ? "@" : "", path->source);
}
