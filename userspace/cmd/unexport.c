// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include <common/text.h>

#include "cmd/command.h"
#include "config/persist.h"
#include "host/diskid.h"
#include "host/system.h"
#include "kernel/attr.h"
#include "kernel/state.h"
#include "kernel/suspended.h"
#include "ops/export.h"
#include "ops/resume.h"
#include "ops/shield.h"
#include "util/lock.h"
#include "util/message.h"

enum stop_mode { STOP_IF_UNUSED, STOP_FORCE, STOP_SUSPEND, STOP_SUSPEND_OR_FORCE };

/* Names those that keep the export from stopping. Returns whether there was one. */
static bool name_hosts(const char *name)
{
	struct json_object *exports = state_read_exports();
	struct json_object *hosts;
	bool found = false;

	hosts = json_object_object_get(state_find(exports, "name", name), "hosts");
	for (size_t i = 0; hosts && i < json_object_array_length(hosts); i++) {
		struct json_object *host = json_object_array_get_idx(hosts, i);

		if (state_is(host, "leaving"))
			continue;
		state_note_host(name, host);
		found = true;
	}
	json_object_put(exports);
	return found;
}

static bool would_strand_hosts(struct json_object *export)
{
	struct json_object *hosts = json_object_object_get(export, "hosts");

	return diskid_is_random(state_text(export, "id")) &&
	       (state_find(hosts, "state", "connected") || state_find(hosts, "state", "away"));
}

/* The first release's module, which an upgrade begins by suspending, would not refuse. */
static int stop_export(const char *dir, struct json_object *export, enum stop_mode mode)
{
	int err;

	if (mode == STOP_IF_UNUSED)
		return attr_write(dir, "enable", "0");
	if (mode == STOP_FORCE)
		return attr_write(dir, "force_stop", "1");

	err = would_strand_hosts(export) ? -EBUSY : attr_write(dir, "suspend", "1");
	if (err != -EBUSY || mode != STOP_SUSPEND_OR_FORCE)
		return err;
	note("%s has no lasting id, so its hosts cannot resume, and are evicted",
	     state_text(export, "name"));
	return attr_write(dir, "force_stop", "1");
}

static int explain_stop_error(const char *dir, const char *name, enum stop_mode mode, int err)
{
	/* The kernel's reason has room for only one of the hosts. */
	if (err != -EBUSY || mode == STOP_FORCE || !name_hosts(name))
		return explain_export_error(dir, name, err);
	if (mode == STOP_IF_UNUSED)
		return fail("detach it there first, or use --suspend to make it wait %s, %s",
			    "(the disk must not be written meanwhile)",
			    "or --force to evict it and fail its I/O");
	note("%s has no lasting id, so after --suspend no host could ever resume", name);
	return fail("detach it there first, or use --force to evict it and fail its I/O; %s",
		    "next time, export it with --id");
}

/* An export that was already stopped may have hosts that wait, though none is attached. */
static int remove_state_file(struct json_object *export, enum stop_mode mode)
{
	bool was_running = state_is(export, "running");
	const char *id = state_text(export, "id");

	if (!*id || diskid_is_random(id))
		return EXIT_SUCCESS;
	if (mode == STOP_FORCE || (mode == STOP_IF_UNUSED && was_running))
		return suspended_give_up(id);
	return suspended_remove_if_idle(id);
}

static int remove_export(const char *dir, struct json_object *export, enum stop_mode mode)
{
	const char *name = state_text(export, "name");
	int err = stop_export(dir, export, mode);
	int status = err ? explain_stop_error(dir, name, mode, err) : EXIT_SUCCESS;

	/* After EIO the flush or the state file has failed, but the export has stopped. */
	if (err && err != -EIO)
		return status;
	if (rmdir(dir))
		return fail("cannot remove %s: %s", dir, strerror(errno));
	resume_cancel(name);
	status = remove_state_file(export, mode) ?: status;
	shield_refresh(state_text(export, "device"));
	return status;
}

static int unexport(const char *name, enum stop_mode mode)
{
	struct json_object *exports = state_read_exports();
	struct json_object *export = state_find(exports, "name", name);
	char *dir = format(EXPORTS_DIR "/%s", name);
	int status;

	status = export ? remove_export(dir, export, mode) : fail("no export is named %s", name);
	if (!status && mode == STOP_SUSPEND_OR_FORCE && would_strand_hosts(export))
		status = fail("ANY DATA THAT THE HOSTS OF %s HAVE NOT YET WRITTEN IS LOST", name);
	free(dir);
	json_object_put(exports);
	return status;
}

int unexport_unless_used(const char *name)
{
	return unexport(name, STOP_IF_UNUSED);
}

int unexport_suspend(const char *name)
{
	return unexport(name, STOP_SUSPEND_OR_FORCE);
}

static bool is_in_kernel(const char *name)
{
	char *dir = format(EXPORTS_DIR "/%s", name);
	bool found = !access(dir, F_OK);

	free(dir);
	return found;
}

static int withdraw_running(const struct arguments *args)
{
	const char *name = args->operands[0];
	enum stop_mode mode = args->suspend ? STOP_SUSPEND : STOP_IF_UNUSED;
	int status = unexport(name, args->force ? STOP_FORCE : mode);

	if (args->forget && !is_in_kernel(name))
		return persist_forget(KIND_EXPORT, name) ?: status;
	return status;
}

static int give_up(struct json_object *export)
{
	struct json_object *hosts = json_object_object_get(export, "hosts");
	int status = suspended_give_up(state_text(export, "id"));

	for (size_t i = 0; i < json_object_array_length(hosts) && !status; i++)
		note("%s can no longer resume; its I/O waits until 'rblk detach --force' there",
		     state_text(json_object_array_get_idx(hosts, i), "name"));
	return status;
}

/* What the kernel does not know may have a state file, a file in CONFIG_DIR, or both. */
static int withdraw_stored(const struct arguments *args)
{
	const char *name = args->operands[0];
	struct json_object *export = suspended_find("name", name);
	bool forgets = args->forget && persist_is_pending(KIND_EXPORT, name);
	int status = EXIT_SUCCESS;

	if (export && !args->suspend && (args->force || args->forget))
		status = give_up(export);
	else if (export && !forgets)
		status = fail("%s is suspended, and hosts wait for it; %s", name,
			      "export it again, or give them up with --force");
	else if (!forgets)
		status = fail("no export is named %s", name);
	json_object_put(export);
	return !status && forgets ? persist_forget(KIND_EXPORT, name) : status;
}

static int withdraw_in_turn(const struct arguments *args)
{
	const char *name = args->operands[0];
	struct lock lock;
	int status = lock_take(&lock, "export", name);
	char *device;

	if (status)
		return status;
	device = args->forget || args->force ? shield_find(name) : NULL;
	status = is_in_kernel(name) ? withdraw_running(args) : withdraw_stored(args);
	if (!args->forget && !args->suspend)
		persist_remind(KIND_EXPORT, name);
	if (device)
		shield_refresh(device);
	free(device);
	lock_release(&lock);

	/* A crash leaves such files behind, and so did the first release. */
	return status ?: suspended_remove_all_idle();
}

/* A suspended export may go by its id, which need not be a legal name. */
static int check_name(const char *name)
{
	struct json_object *suspended;
	struct rblk_reason why;

	if (!rblk_name_check(name, &why))
		return EXIT_SUCCESS;
	suspended = suspended_find("name", name);
	if (!suspended && *name == '/')
		return misuse("give the export's name, not its device; 'rblk status' shows both");
	if (!suspended)
		return misuse("%s", why.text);
	json_object_put(suspended);
	return EXIT_SUCCESS;
}

static int run_unexport(const struct arguments *args)
{
	if (args->force && args->suspend)
		return misuse("--force and --suspend exclude each other");
	return check_name(args->operands[0]) ?: require_root("unexport") ?: withdraw_in_turn(args);
}

const struct command unexport_command = {
	.name = "unexport",
	.operands = { "NAME" },
	.summary = "withdraw an export",
	.details = "Withdraw the export NAME, then flush and close its device. This is refused\n"
		   "while a host is attached. Use --suspend before reloading the module or,\n"
		   "without systemd, restarting this host; hosts fail if the disk is written\n"
		   "meanwhile. --force or --forget gives up the hosts of a suspended export.",
	.options = {
		{ "suspend", NULL, offsetof(struct arguments, suspend),
		  "hosts wait, and resume when it is exported again" },
		{ "force", NULL, offsetof(struct arguments, force),
		  "evict attached hosts; their volumes fail" },
		{ "forget", NULL, offsetof(struct arguments, forget),
		  "undo --persist: remove its file too" },
	},
	.run = run_unexport,
};
