// SPDX-License-Identifier: GPL-2.0
#include "config/compare.h"
#include "config/origin.h"
#include "host/address.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/locate.h"
#include "host/path.h"
#include "kernel/gone-disk.h"
#include "ops/holders.h"
#include "ops/survey.h"
#include "settings/access.h"
#include "util/format.h"
#include "util/message.h"

static bool can_listen_on(const char *text)
{
	struct rblk_endpoint endpoint;
	struct addrinfo *address;
	struct rblk_reason why;
	bool is_local;

	if (rblk_endpoint_parse(text, &endpoint, &why) || address_resolve(&endpoint, &address))
		return false;
	is_local = address_is_local(address->ai_addr);
	freeaddrinfo(address);
	return is_local;
}

/* One is enough, lest a dead port keep the export off the others. It takes them as they come. */
static int require_address(const char *listen)
{
	char *copy = format("%s", listen);
	bool found = false;

	for (char *rest = copy; rest && !found;)
		found = can_listen_on(strsep(&rest, " "));
	free(copy);
	return found ? EXIT_SUCCESS : fail("this host lacks the address to listen on: %s", listen);
}

/* Both go on after a failure, so that all that is missing is named. */
static int survey_export(const struct export_settings *export, struct findings *found)
{
	int status = blockdev_resolve(export->device, &found->device);

	if (!status)
		found->disk_id = diskid_derive(found->device);
	return export->listen && require_address(export->listen) ? EXIT_FAILURE : status;
}

static int survey_volume(const struct rblk_spec *spec, struct findings *found)
{
	int status = EXIT_SUCCESS;

	for (unsigned int i = 0; i < spec->nr_paths; i++)
		if (path_resolve(&spec->paths[i], &found->paths[i]))
			status = EXIT_FAILURE;
	return status;
}

/* Two disks may have one id. Their files are all read, since a unit applies only one. */
static bool is_another_files_id(const char *dir, const struct entry *entry)
{
	struct config all = {
		.dir = dir,
		.only[KIND_EXPORT] = entry->name,
		.rivals_of = &(struct export_settings) { .disk_id = entry->export.disk_id },
	};
	bool found = false;

	config_load(&all);
	for (size_t i = 0; i < all.count && !found; i++)
		found = strcmp(all.entries[i].name, entry->name) &&
			!strcmp(all.entries[i].export.disk_id ?: "", entry->export.disk_id);
	config_clear(&all);
	return found;
}

static bool may_search(const char *dir, const struct entry *entry)
{
	return locate_yields_to_id(entry->export.device) && !is_another_files_id(dir, entry);
}

static void follow_disk(const char *dir, struct entry *entry)
{
	char *device = NULL, *notes;
	int status;

	if (!entry->export.disk_id || diskid_matches(entry->export.device, entry->export.disk_id) ||
	    !may_search(dir, entry))
		return;
	notes_keep();
	status = locate_disk(entry->export.disk_id, ANY_ARRIVAL, &device);
	notes = notes_take();
	if (status)
		entry->found.twins = notes;
	else
		free(notes);
	if (device && blockdev_is_removable(device)) {
		free(device);
	} else if (device) {
		free(entry->export.device);
		entry->export.device = device;
	}
}

static void survey_entry(const char *dir, struct entry *entry)
{
	char *notes;
	int status;

	follow_disk(dir, entry);
	entry->found.is_removable = blockdev_is_removable(entry->export.device);
	notes_keep();
	if (entry->kind == KIND_EXPORT)
		status = survey_export(&entry->export, &entry->found) ?:
			 access_require_resolved(&entry->key_gaps);
	else
		status = survey_volume(&entry->spec, &entry->found);
	notes = notes_take();
	if (status)
		entry->found.obstacle = notes;
	else
		free(notes);
}

/* The search for its holders goes through every mount, so is made only if a plan may ask. */
static bool is_in_question(const struct config *config, const struct instance *volume)
{
	const struct entry *entry = config_find(config, KIND_VOLUME, volume->name);

	if (!entry)
		return config->prune || volume->had_file;
	return volume_is(volume->volume, VOLUME_FAILED) ||
	       (!entry->found.obstacle && compare_instance(entry, volume));
}

static void survey_instance(const struct config *config, struct instance *instance)
{
	instance->had_file = origin_is(instance->kind, instance->name, config->dir);
	if (instance->volume && is_in_question(config, instance)) {
		notes_keep();
		holders_name(instance->volume->device);
		instance->holders = notes_take();
	} else if (instance->export && gone_disk_is_awaited(instance->export)) {
		instance->awaited_disk = format("%s", gone_disk_id(instance->export) ?: "");
	}
}

struct running survey_host(struct config *config)
{
	struct running running;

	for (size_t i = 0; i < config->count; i++)
		survey_entry(config->dir, &config->entries[i]);
	running = running_read(config->only);
	for (size_t i = 0; i < running.count; i++)
		survey_instance(config, &running.instances[i]);
	return running;
}
