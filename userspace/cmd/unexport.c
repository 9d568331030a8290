// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include <common/text.h>

#include "cmd/command.h"
#include "config/entry.h"
#include "config/persist.h"
#include "host/system.h"
#include "kernel/control.h"
#include "kernel/state.h"
#include "kernel/suspended.h"
#include "ops/shield.h"
#include "ops/unexport.h"
#include "util/lock.h"
#include "util/message.h"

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
