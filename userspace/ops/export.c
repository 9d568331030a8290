// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/diskid.h"
#include "kernel/admin.h"
#include "kernel/enable.h"
#include "kernel/exports.h"
#include "kernel/gone-disk.h"
#include "kernel/saved.h"
#include "kernel/suspended.h"
#include "kernel/target.h"
#include "ops/diskgroup.h"
#include "ops/export.h"
#include "ops/holders.h"
#include "ops/shield.h"
#include "util/format.h"
#include "util/lock.h"
#include "util/message.h"

/* Returns 0 or a negative errno. */
static int write_setting(const char *name, const struct field *field,
			 const struct export_settings *settings, struct rblk_admin_reply *reply)
{
	char *text = field_format(field, settings);
	int err = text ? ask_export(name, field_file(field), text, reply) : 0;

	free(text);
	if (err != -ENOENT || !field->may_be_absent)
		return err;
	/* Between an upgrade and the next reload, the module may not have the file. */
	if (field->type != FIELD_FLAG)
		return 0;
	snprintf(reply->reason, sizeof(reply->reason),
		 "the loaded rblk_target is too old for --%s; run 'rblk reload'", field->name);
	return -EOPNOTSUPP;
}

static int configure(const char *name, const struct export_settings *settings,
		     struct rblk_admin_reply *reply)
{
	const struct export_setting *setting;
	struct export_settings whole = *settings;
	int err;

	whole.disk_group = diskgroup_choose(settings->device);
	/* First, so that a pool knows one that was left half made for its own. */
	err = write_setting(name, &EXPORT_SETTING(pool)->field, &whole, reply);
	for (setting = export_setting_table; setting->name && !err; setting++)
		err = write_setting(name, &setting->field, &whole, reply);
	free(whole.disk_group);
	return err;
}

static void advise_on_waiting_hosts(const char *id, int err)
{
	struct exports suspended = suspended_list();
	const struct export_state *export = exports_find_id(&suspended, id);

	if (err == -EUSERS)
		note("for its hosts to resume, export it with --shared");
	else
		note("export the disk that its hosts wait for, or give this one another --id");
	if (export)
		note("to give those hosts up: rblk unexport --force %s", export->name);
	exports_free(&suspended);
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
static int create_export(const char *dir, const char *name,
			 const struct export_settings *settings, int *refusal)
{
	struct rblk_admin_reply reply;
	int err;

	if (mkdir(dir, 0755)) {
		if (errno == EEXIST)
			return fail("an export named %s already exists", name);
		return fail("cannot create %s: %s", dir, strerror(errno));
	}
	gone_disk_forget(name);
	*refusal = configure(name, settings, &reply) ?: enable_or_remove(name, &reply);
	if (!*refusal)
		return EXIT_SUCCESS;

	explain_reply(name, &reply);
	err = export_rmdir(name);
	if (err && err != -ENOENT)
		note("cannot remove %s: %s", dir, strerror(-err));
	return EXIT_FAILURE;
}

/* A signal between the steps would leave half an export behind. */
static int create_whole_export(const char *name, const struct export_settings *settings)
{
	char *dir = format(EXPORTS_DIR "/%s", name);
	struct export_settings whole = *settings;
	int status, refusal = 0;
	sigset_t all, before;

	whole.disk_id = diskid_derive(settings->device);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	status = create_export(dir, name, &whole, &refusal);
	sigprocmask(SIG_SETMASK, &before, NULL);
	advise(settings, refusal);
	free(whole.disk_id);
	free(dir);
	return status;
}

static bool has_resumable_hosts(const char *name)
{
	struct hosts hosts = hosts_read(name);
	bool found = hosts.count && !hosts.items->outdated;

	hosts_free(&hosts);
	return found;
}

/* What the state files say before the start. It owns its strings. */
struct waiters {
	char *own_name;		/* if hosts wait for this id: the name that they know */
	char *other_id;		/* if hosts wait for this name with another id: that id */
};

static struct waiters find_waiters(const char *name, const char *id, const struct exports *lately)
{
	struct waiters waiters = { id ? suspended_name_of(id) : NULL };
	const struct export_state *namesake;
	struct exports suspended;

	/* No other goes by a name that this disk's file has. */
	if (!strcmp(waiters.own_name ?: "", name) || (lately && !exports_find(lately, name)))
		return waiters;
	suspended = suspended_list();
	namesake = exports_find(&suspended, name);
	if (namesake && strcmp(namesake->settings.id, id ?: ""))
		waiters.other_id = format("%s", namesake->settings.id);
	exports_free(&suspended);
	return waiters;
}

/* Whoever exports a disk again expects its hosts back. */
static void name_stranded_hosts(const char *name, const char *device, const struct waiters *waiters)
{
	if (waiters->other_id)
		warning("the hosts of the suspended %s still wait for the disk with the id %s",
			name, waiters->other_id);
	if (waiters->own_name && !has_resumable_hosts(name))
		warning("%s was written while it was suspended, so its hosts' volumes fail, %s",
			device, "unless they have moved with it to another host");
}

int export_create(const char *name, const struct export_settings *settings,
		  const struct exports *lately)
{
	struct waiters waiters = find_waiters(name, settings->id, lately);
	struct lock lock = {};
	int status;

	status = require_target();
	/* Only an export with an id keeps a state file, which nobody may remove meanwhile. */
	if (!status && settings->id)
		status = require_state_dir() ?: lock_take(&lock, "disk", settings->id);
	status = status ?: create_whole_export(name, settings);
	lock_release(&lock);
	if (!status) {
		shield_refresh(settings->device);
		name_stranded_hosts(name, settings->device, &waiters);
		status = saved_forget_export(name);
	}
	free(waiters.own_name);
	free(waiters.other_id);
	if (!status && !settings->id)
		note("%s has no lasting identity, so hosts will not be able to resume %s",
		     settings->device, "after the export restarts, unless --id is given");
	return status;
}
