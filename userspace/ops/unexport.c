// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "host/diskid.h"
#include "kernel/admin.h"
#include "kernel/exports.h"
#include "kernel/gone-disk.h"
#include "kernel/index.h"
#include "kernel/suspended.h"
#include "ops/shield.h"
#include "ops/unexport.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"
#include "util/parallel.h"

/* Names those that keep the export from stopping. Returns whether there was one. */
static bool name_hosts(const char *name)
{
	struct hosts hosts = hosts_read(name);
	bool found = false;

	for (size_t i = 0; i < hosts.count; i++) {
		if (host_is(&hosts.items[i], HOST_LEAVING))
			continue;
		host_note(name, &hosts.items[i]);
		found = true;
	}
	hosts_free(&hosts);
	return found;
}

bool unexport_would_strand_hosts(const struct export_state *export)
{
	const struct hosts *hosts = &export->hosts;

	return diskid_is_random(export->settings.id) &&
	       (hosts_find_in_phase(hosts, HOST_CONNECTED) ||
		hosts_find_in_phase(hosts, HOST_AWAY));
}

/* The first release's module, which an upgrade begins by suspending, would not refuse. */
static int stop_export(const struct export_state *export, enum stop_mode mode,
		       struct rblk_admin_reply *reply)
{
	const char *name = export->name;
	int err;

	if (mode == STOP_IF_UNUSED)
		return ask_export(name, "enable", "0", reply);
	if (mode == STOP_FORCE)
		return ask_export(name, "force_stop", "1", reply);

	*reply = (struct rblk_admin_reply) {};
	err = unexport_would_strand_hosts(export) ? -EBUSY :
	      ask_export(name, "suspend", "1", reply);
	reply_complete(reply, err);
	if (err != -EBUSY || mode != STOP_SUSPEND_OR_FORCE)
		return err;
	note("%s has no lasting id, so its hosts cannot resume, and are evicted", name);
	return ask_export(name, "force_stop", "1", reply);
}

static int explain_stop_error(const char *name, enum stop_mode mode, int err,
			      const struct rblk_admin_reply *reply)
{
	/* The kernel's reason has room for only one of the hosts. */
	if (err != -EBUSY || mode == STOP_FORCE || !name_hosts(name))
		return explain_reply(name, reply);
	if (mode == STOP_IF_UNUSED)
		return busy("detach it there first, or use --suspend to make it wait %s, %s",
			    "(the disk must not be written meanwhile)",
			    "or --force to evict it and fail its I/O");
	note("%s has no lasting id, so after --suspend no host could ever resume", name);
	return fail("detach it there first, or use --force to evict it and fail its I/O; %s",
		    "next time, export it with --id");
}

/* An export that was already stopped may have hosts that wait, though none is attached. */
static int remove_state_file(const struct export_state *export, enum stop_mode mode)
{
	bool was_running = export_is(export, EXPORT_RUNNING);
	const char *id = export->settings.id;

	if (!*id || diskid_is_random(id))
		return EXIT_SUCCESS;
	if (mode == STOP_FORCE || (mode == STOP_IF_UNUSED && was_running))
		return suspended_give_up(id);
	return suspended_remove_if_idle(id);
}

typedef int (*tidy_fn)(const struct export_state *export, enum stop_mode mode);

/* @tidy may be NULL. */
static int remove_export(const char *dir, const struct export_state *export, enum stop_mode mode,
			 tidy_fn tidy)
{
	const char *name = export->name;
	struct rblk_admin_reply reply;
	int err = stop_export(export, mode, &reply);
	int status = err ? explain_stop_error(name, mode, err, &reply) : EXIT_SUCCESS;

	/* After EIO the flush or the state file has failed, but the export has stopped. */
	if (err && err != -EIO)
		return status;
	err = export_rmdir(name);
	if (err)
		return fail("cannot remove %s: %s", dir, strerror(-err));
	gone_disk_forget(name);
	if (tidy)
		status = tidy(export, mode) ?: status;
	shield_refresh(export->settings.device);
	return status;
}

static int remove_named(const char *name, enum stop_mode mode, tidy_fn tidy)
{
	struct exports exports = exports_read_named(name);
	const struct export_state *export = exports_find(&exports, name);
	char *dir = format(EXPORTS_DIR "/%s", name);
	int status;

	if (export)
		status = remove_export(dir, export, mode, tidy);
	else
		status = fail("no export is named %s", name);
	if (!status && mode == STOP_SUSPEND_OR_FORCE && unexport_would_strand_hosts(export))
		status = fail("ANY DATA THAT THE HOSTS OF %s HAVE NOT YET WRITTEN IS LOST", name);
	free(dir);
	exports_free(&exports);
	return status;
}

int unexport(const char *name, enum stop_mode mode)
{
	return remove_named(name, mode, remove_state_file);
}

static int tidy_as_if_suspended(const struct export_state *export, enum stop_mode mode)
{
	return remove_state_file(export, STOP_SUSPEND);
}

int unexport_to_remake(const char *name)
{
	return remove_named(name, STOP_IF_UNUSED, tidy_as_if_suspended);
}

static int stop_one(void *context, size_t index)
{
	const struct exports *exports = context;

	return remove_named(exports->items[index].name, STOP_SUSPEND_OR_FORCE, NULL);
}

static int tidy_one(void *context, size_t index)
{
	const struct exports *exports = context;

	return remove_state_file(&exports->items[index], STOP_SUSPEND_OR_FORCE);
}

/* The state files go last, or each removal would have to ask all that are half stopped. */
int unexport_all(void)
{
	struct exports exports = exports_read_bare(index_all_exports());
	int status = side_by_side(exports.count, stop_one, &exports);

	status = side_by_side(exports.count, tidy_one, &exports) ?: status;
	exports_free(&exports);
	return status;
}
