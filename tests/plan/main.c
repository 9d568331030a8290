// SPDX-License-Identifier: GPL-2.0
/*
 * Prints what rblk apply would plan on a made-up host, or what status would say of
 * its files; or changes a file as rblk set would.
 *
 * usage: rblk-plan CONFIG_DIR [--prune | --drift] <HOST
 *        rblk-plan CONFIG_DIR export|volume NAME OPTION=VALUE...
 *
 * HOST is JSON: the "exports" and "volumes" of status --json, with any members left
 * out, and with the "had_file", "awaits_disk" and "holders" that a survey finds;
 * "disks", which gives each device that exists its id or null; and "names", which
 * gives each host name its numeric choices.
 */
#include <json.h>
#include <unistd.h>

#include "config/amend.h"
#include "config/config.h"
#include "config/drift.h"
#include "config/entry.h"
#include "config/plan.h"
#include "config/running.h"
#include "host/address.h"
#include "host/key.h"
#include "kernel/exports.h"
#include "kernel/volumes.h"
#include "settings/export.h"
#include "settings/volume.h"
#include "util/field.h"
#include "util/format.h"
#include "util/list.h"
#include "util/message.h"

/* Returns NULL if there is none. */
static const char *text_of(struct json_object *object, const char *name)
{
	return json_object_get_string(json_object_object_get(object, name));
}

static char *copy_text(struct json_object *object, const char *name)
{
	return text_of(object, name) ? format("%s", text_of(object, name)) : NULL;
}

static size_t count_in(struct json_object *object, const char *name)
{
	struct json_object *array = json_object_object_get(object, name);

	return array ? json_object_array_length(array) : 0;
}

static struct json_object *item_in(struct json_object *object, const char *name, size_t index)
{
	return json_object_array_get_idx(json_object_object_get(object, name), index);
}

static void load_field(struct json_object *json, const struct field *field, void *object)
{
	struct json_object *value = json_object_object_get(json, field->name);
	char *text = NULL;

	if (field->type == FIELD_WORDS)
		for (size_t i = 0; i < count_in(json, field->name); i++)
			append_word(&text, json_object_get_string(item_in(json, field->name, i)));
	else if (field->type == FIELD_FLAG)
		text = format("%d", json_object_get_boolean(value));
	else
		text = copy_text(json, field->name);
	field_parse(field, object, text ?: "");
	free(text);
}

static void load_fields(struct json_object *json, const struct field *fields, void *object)
{
	for (; fields->name; fields++)
		load_field(json, fields, object);
}

static struct export_state load_export(struct json_object *json)
{
	struct export_state export = { .name = copy_text(json, "name") };

	load_fields(json, export_fields, &export);
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		load_field(json, &setting->field, &export.settings);
	for (size_t i = 0; i < count_in(json, "hosts"); i++) {
		struct host_state host = {};

		load_fields(item_in(json, "hosts", i), host_fields, &host);
		hosts_add(&export.hosts, &host);
	}
	return export;
}

static struct volume_state load_volume(struct json_object *json)
{
	struct volume_state volume = { .paths.count = count_in(json, "paths") };

	load_fields(json, volume_fields, &volume);
	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->field.name)
			load_field(json, &setting->field, &volume.settings);
	volume.paths.items = or_exit(calloc(volume.paths.count + 1, sizeof(*volume.paths.items)));
	for (size_t i = 0; i < volume.paths.count; i++)
		load_fields(item_in(json, "paths", i), path_fields, &volume.paths.items[i]);
	return volume;
}

static struct running load_running(struct json_object *host)
{
	struct exports exports = {};
	struct volumes volumes = {};
	struct running running;

	for (size_t i = 0; i < count_in(host, "exports"); i++) {
		struct export_state export = load_export(item_in(host, "exports", i));

		exports_add(&exports, &export);
	}
	for (size_t i = 0; i < count_in(host, "volumes"); i++) {
		struct volume_state volume = load_volume(item_in(host, "volumes", i));

		volumes_add(&volumes, &volume);
	}
	running = running_of(exports, volumes);
	for (size_t i = 0; i < running.count; i++) {
		struct json_object *json = i < exports.count ? item_in(host, "exports", i) :
					   item_in(host, "volumes", i - exports.count);
		struct instance *instance = &running.instances[i];

		instance->had_file = !strcmp(text_of(json, "had_file") ?: "", "true");
		instance->awaited_disk = copy_text(json, "awaits_disk");
		instance->holders = copy_text(json, "holders");
	}
	return running;
}

static void find_disk(struct entry *entry, struct json_object *disks)
{
	const char *device = entry->export.device;
	struct json_object *id;

	if (!json_object_object_get_ex(disks, device, &id)) {
		entry->found.obstacle = format("no %s", device);
		return;
	}
	entry->found.device = format("%s", device);
	entry->found.disk_id = id ? format("%s", json_object_get_string(id)) : NULL;
}

/* Returns NULL for a name that is unknown. Sources must be IPv4. */
static char *find_choices(const struct rblk_path_spec *path, struct json_object *names)
{
	const char *host = path->target.host, *source = path->source.host;

	if (!address_is_numeric(host))
		return copy_text(names, host);
	return format(strchr(host, ':') ? "[%s]:%u%s%s" : "%s:%u%s%s", host, path->target.port,
		      *source ? "@" : "", source);
}

static void find_paths(struct entry *entry, struct json_object *names)
{
	for (unsigned int i = 0; i < entry->spec.nr_paths && !entry->found.obstacle; i++) {
		entry->found.paths[i] = find_choices(&entry->spec.paths[i], names);
		if (!entry->found.paths[i])
			entry->found.obstacle = format("no %s", entry->spec.paths[i].target.host);
	}
}

static int print_plan(struct config *config, struct json_object *host,
		      const struct running *running)
{
	struct plan plan = {};

	if (config_read(config)) {
		config_clear(config);
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < config->count; i++) {
		if (config->entries[i].kind == KIND_EXPORT)
			find_disk(&config->entries[i], json_object_object_get(host, "disks"));
		else
			find_paths(&config->entries[i], json_object_object_get(host, "names"));
	}
	plan_make(&plan, config, running);
	for (size_t i = 0; i < plan.count; i++) {
		char *line = plan_describe(&plan.steps[i]);

		puts(line);
		free(line);
	}
	plan_free(&plan);
	config_clear(config);
	return EXIT_SUCCESS;
}

static int print_drift(struct config *config, const struct running *running)
{
	struct drifts drifts = drifts_find(config, running);

	for (size_t i = 0; i < drifts.count; i++)
		printf("%s: %s\n", drifts.items[i].state, drifts.items[i].message);
	drifts_free(&drifts);
	return EXIT_SUCCESS;
}

static int amend(const char *dir, enum kind kind, const char *name, char **words)
{
	char *path = config_path(dir, kind, name);
	struct amendment file;
	int status = amend_open(&file, kind, name, path);

	for (; *words && !status; words++) {
		const char *option = strsep(words, "=");

		status = amend_option(&file, option, *words ?: "");
	}
	status = status ?: amend_store(&file);
	amend_close(&file);
	free(path);
	return status;
}

int main(int argc, char **argv)
{
	const char *flag = argc > 2 ? argv[2] : "";
	struct config config = { .prune = !strcmp(flag, "--prune") };
	struct json_object *host;
	struct running running;
	int status;

	if (argc < 2)
		return misuse("usage: rblk-plan CONFIG_DIR [--prune | --drift] <HOST");
	key_withhold();
	config.dir = argv[1];
	if (argc > 4)
		return amend(config.dir, strcmp(flag, "export") ? KIND_VOLUME : KIND_EXPORT,
			     argv[3], argv + 4);

	host = json_object_from_fd(STDIN_FILENO);
	if (!host)
		return misuse("%s", json_util_get_last_err());
	running = load_running(host);
	status = strcmp(flag, "--drift") ? print_plan(&config, host, &running) :
					   print_drift(&config, &running);
	running_free(&running);
	json_object_put(host);
	return status;
}
