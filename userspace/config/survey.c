// SPDX-License-Identifier: GPL-2.0
#include "config/survey.h"
#include "host/address.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/path.h"
#include "kernel/state.h"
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

static void survey_entry(struct entry *entry)
{
	char *notes;
	int status;

	notes_hold();
	if (entry->kind == KIND_EXPORT)
		status = survey_export(&entry->export, &entry->found);
	else
		status = survey_volume(&entry->spec, &entry->found);
	notes = notes_take();
	if (status)
		entry->found.obstacle = notes;
	else
		free(notes);
}

static void add_holders(struct json_object *volume)
{
	char *holders;

	notes_hold();
	blockdev_name_holders(state_text(volume, "device"));
	holders = notes_take();
	if (holders)
		state_add_text(volume, "holders", holders);
	free(holders);
}

struct json_object *survey_host(struct config *config)
{
	struct json_object *running = or_exit(json_object_new_object());
	struct json_object *volumes;

	for (size_t i = 0; i < config->count; i++)
		survey_entry(&config->entries[i]);

	volumes = state_read_volumes();
	for (size_t i = 0; i < json_object_array_length(volumes); i++) {
		struct json_object *volume = json_object_array_get_idx(volumes, i);

		if (config_covers(config, KIND_VOLUME, state_text(volume, "name")))
			add_holders(volume);
	}
	json_object_object_add(running, "volumes", volumes);
	json_object_object_add(running, "exports", state_read_exports());
	return running;
}
