// SPDX-License-Identifier: GPL-2.0
/*
 * Prints what rblk apply would plan on a made-up host, or what status would say of
 * its files; or changes a file as rblk set would.
 *
 * usage: rblk-plan CONFIG_DIR [--prune | --drift] <HOST
 *        rblk-plan CONFIG_DIR export|volume NAME OPTION=VALUE...
 *
 * HOST is JSON: the "exports" and "volumes" that plan_make() takes; "disks",
 * which gives each device that exists its id or null; and "names", which gives
 * each host name its numeric choices.
 */
#include <unistd.h>

#include "config/amend.h"
#include "config/config.h"
#include "config/drift.h"
#include "config/entry.h"
#include "config/plan.h"
#include "host/address.h"
#include "host/key.h"
#include "kernel/state.h"
#include "util/message.h"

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
		return *state_text(names, host) ? format("%s", state_text(names, host)) : NULL;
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

static int print_plan(struct config *config, struct json_object *host)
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
	plan_make(&plan, config, host);
	for (size_t i = 0; i < plan.count; i++) {
		char *line = plan_describe(&plan.steps[i]);

		puts(line);
		free(line);
	}
	plan_free(&plan);
	config_clear(config);
	return EXIT_SUCCESS;
}

static int print_drift(struct config *config, struct json_object *host)
{
	struct json_object *running[NR_KINDS] = {
		[KIND_EXPORT] = json_object_object_get(host, "exports"),
		[KIND_VOLUME] = json_object_object_get(host, "volumes"),
	};
	struct json_object *drift = drift_find(config, running);

	for (size_t i = 0; i < json_object_array_length(drift); i++) {
		struct json_object *each = json_object_array_get_idx(drift, i);

		printf("%s: %s\n", state_text(each, "state"), state_text(each, "message"));
	}
	json_object_put(drift);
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
	status = strcmp(flag, "--drift") ? print_plan(&config, host) : print_drift(&config, host);
	json_object_put(host);
	return status;
}
