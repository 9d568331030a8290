// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/diskid.h"
#include "host/system.h"
#include "kernel/control.h"
#include "kernel/enable.h"
#include "kernel/resuming.h"
#include "kernel/state.h"
#include "kernel/suspended.h"
#include "kernel/target.h"
#include "ops/diskgroup.h"
#include "ops/export.h"
#include "ops/holders.h"
#include "ops/shield.h"
#include "util/attr.h"
#include "util/lock.h"
#include "util/message.h"

/* Returns 0 or a negative errno. */
static int configure(const char *dir, const struct export_settings *settings, const char *disk_id)
{
	char *disk_group = diskgroup_choose(settings->device);
	const struct {
		const char *file, *text;
	} writes[] = {
		{ "device", settings->device },
		{ "key", settings->key },
		{ "allow", settings->allow },
		{ "listen", settings->listen },
		{ "read_only", settings->read_only ? "1" : NULL },
		{ "shared", settings->shared ? "1" : NULL },
		{ "priority", settings->priority ? "1" : NULL },
		{ "disk_group", disk_group },
		{ "cache", settings->cache },
		{ "id", settings->id },
		{ "lease", settings->lease },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(writes) && !err; i++)
		if (writes[i].text)
			err = attr_write(dir, writes[i].file, writes[i].text);
	free(disk_group);
	if (err || !disk_id)
		return err;

	/* Between an upgrade and the next reload, the module may not have this file. */
	err = attr_write(dir, "disk_id", disk_id);
	return err == -ENOENT ? 0 : err;
}

static void advise_on_waiting_hosts(const char *id, int err)
{
	struct json_object *suspended = suspended_find("id", id);

	if (err == -EUSERS)
		note("for its hosts to resume, export it with --shared");
	else
		note("export the disk that its hosts wait for, or give this one another --id");
	if (suspended)
		note("to give those hosts up: rblk unexport --force %s",
		     state_text(suspended, "name"));
	json_object_put(suspended);
}

static void advise(const struct export_settings *settings, int refusal)
{
	if (refusal == -EBUSY && !holders_name(settings->device))
		holders_name_hidden(settings->device);
	if (refusal == -EEXIST && !holders_name(settings->device))
		note("if the disks differ, give this one an id of its own with --id");
	if ((refusal == -EMEDIUMTYPE || refusal == -EUSERS) && settings->id)
		advise_on_waiting_hosts(settings->id, refusal);
}

/* mkdir claims the name, so only a directory made here is ever removed here. */
static int create_export(const char *dir, const struct export_settings *settings,
			 const char *disk_id, int *refusal)
{
	if (mkdir(dir, 0755)) {
		if (errno == EEXIST)
			return fail("an export named %s already exists", settings->name);
		return fail("cannot create %s: %s", dir, strerror(errno));
	}
	resume_cancel(settings->name);
	*refusal = configure(dir, settings, disk_id) ?: enable_or_remove(dir);
	if (!*refusal)
		return EXIT_SUCCESS;

	explain_export_error(dir, settings->name, *refusal);
	if (rmdir(dir) && errno != ENOENT)
		note("cannot remove %s: %s", dir, strerror(errno));
	return EXIT_FAILURE;
}

/* A signal between the steps would leave half an export behind. */
static int create_whole_export(const struct export_settings *settings)
{
	char *dir = format(EXPORTS_DIR "/%s", settings->name);
	char *disk_id = diskid_derive(settings->device);
	int status, refusal = 0;
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	status = create_export(dir, settings, disk_id, &refusal);
	sigprocmask(SIG_SETMASK, &before, NULL);
	advise(settings, refusal);
	free(disk_id);
	free(dir);
	return status;
}

static bool has_hosts(const char *name)
{
	struct json_object *exports = state_read_exports();
	struct json_object *export = state_find(exports, "name", name);
	struct json_object *hosts = json_object_object_get(export, "hosts");
	bool found = hosts && json_object_array_length(hosts);

	json_object_put(exports);
	return found;
}

/* Whoever exports a disk again expects its hosts back. @suspended is from before the start. */
static void name_stranded_hosts(const struct export_settings *settings,
				struct json_object *suspended)
{
	struct json_object *namesake = state_find(suspended, "name", settings->name);
	const char *id = settings->id ?: "";

	if (namesake && strcmp(state_text(namesake, "id"), id))
		warning("the hosts of the suspended %s still wait for the disk with the id %s",
			settings->name, state_text(namesake, "id"));
	if (state_find(suspended, "id", id) && !has_hosts(settings->name))
		warning("%s was written while it was suspended, so its hosts' volumes fail",
			settings->device);
}

int export_create(const struct export_settings *settings)
{
	struct json_object *suspended = suspended_list();
	struct lock lock = {};
	int status;

	status = require_rdma_device() ?: require_module("rblk_target") ?: require_configfs();
	/* Only an export with an id keeps a state file, which nobody may remove meanwhile. */
	if (!status && settings->id)
		status = require_state_dir() ?: lock_take(&lock, "disk", settings->id);
	status = status ?: create_whole_export(settings);
	lock_release(&lock);
	if (!status) {
		shield_refresh(settings->device);
		name_stranded_hosts(settings, suspended);
	}
	json_object_put(suspended);
	if (!status && !settings->id)
		note("%s has no lasting identity, so hosts will not be able to resume %s",
		     settings->device, "after the export restarts, unless --id is given");
	return status;
}
