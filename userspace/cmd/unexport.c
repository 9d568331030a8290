// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>

#include "cmd/command.h"
#include "config/entry.h"
#include "config/persist.h"
#include "host/system.h"
#include "kernel/exports.h"
#include "kernel/gates.h"
#include "kernel/gone-disk.h"
#include "kernel/index.h"
#include "kernel/saved.h"
#include "kernel/suspended.h"
#include "ops/shield.h"
#include "ops/unexport.h"
#include "util/format.h"
#include "util/lock.h"
#include "util/message.h"

static struct {
	bool suspend;
	bool force;
	bool forget;
	bool if_exists;
} options;

static int withdraw_running(const char *name)
{
	enum stop_mode mode = options.suspend ? STOP_SUSPEND : STOP_IF_UNUSED;
	int status = unexport(name, options.force ? STOP_FORCE : mode);

	if (index_has_export(name))
		return status;
	/* Or the next reload would finish an earlier one by bringing it back. */
	status = saved_forget_export(name) ?: status;
	return options.forget ? persist_forget(KIND_EXPORT, name) ?: status : status;
}

static int give_up(const struct export_state *export)
{
	const struct hosts *hosts = &export->hosts;
	int status = suspended_give_up(export->settings.id);

	for (size_t i = 0; i < hosts->count && !status; i++)
		note("%s can no longer resume; its I/O waits until 'rblk detach --force' there",
		     hosts->items[i].name);
	return status;
}

/* What the kernel does not know may have a state file, a file in CONFIG_DIR, or both. */
static int withdraw_stored(const char *name)
{
	struct exports suspended = suspended_list();
	const struct export_state *export = exports_find(&suspended, name);
	bool forgets = options.forget && persist_is_pending(KIND_EXPORT, name);
	bool gives_up = !options.suspend && (options.force || options.forget);
	int status = EXIT_SUCCESS;

	if (export && gives_up)
		status = give_up(export);
	else if (export && !forgets)
		status = fail("%s is suspended, and hosts wait for it; %s", name,
			      "export it again, or give them up with --force");
	else if (!forgets && !options.if_exists && !(gives_up && saved_has_export(name)))
		status = fail("no export is named %s", name);
	exports_free(&suspended);
	if (!status && gives_up)
		status = saved_forget_export(name);
	return !status && forgets ? persist_forget(KIND_EXPORT, name) : status;
}

/* Returns the disk for the caller to free, or NULL. Unless it is plain, udev is asked. */
static char *find_shielded(const char *name)
{
	struct exports exports = exports_read_named(name);
	const struct export_state *export = exports.items;
	char *device = NULL;

	if (export && export_is(export, EXPORT_RUNNING) && !gone_disk_is_awaited(export) &&
	    !persist_names_other_disk(name, export->settings.device))
		device = format("%s", export->settings.device);
	exports_free(&exports);
	return device ?: shield_find(name);
}

/* It would go on taking up its pool, where nobody sees it. */
static int require_no_pool(const char *name)
{
	struct exports exports = exports_read_named(name);
	const char *pool = exports.count ? exports.items->settings.pool : "";
	int status = EXIT_SUCCESS;

	if (*pool && gate_exists(pool))
		status = fail("%s is a volume of the pool %s; 'rblk destroy' removes it for good",
			      name, pool);
	exports_free(&exports);
	return status;
}

static int withdraw_in_turn(const char *name)
{
	struct lock lock;
	int status = lock_take(&lock, "export", name);
	char *device;

	if (status)
		return status;
	device = options.forget || options.force ? find_shielded(name) : NULL;
	status = index_has_export(name) ? withdraw_running(name) : withdraw_stored(name);
	if (!options.forget && !options.suspend)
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
	struct rblk_reason why;

	if (!rblk_name_check(name, &why) || is_suspended(name))
		return EXIT_SUCCESS;
	if (*name == '/')
		return misuse("give the export's name, not its device; 'rblk status' shows both");
	return misuse("%s", why.text);
}

static int run_unexport(const struct arguments *args)
{
	if (options.force && options.suspend)
		return misuse("--force and --suspend exclude each other");
	return check_name(args->operands[0]) ?:
	       require_root("unexport") ?:
	       (options.suspend ? EXIT_SUCCESS : require_no_pool(args->operands[0])) ?:
	       withdraw_in_turn(args->operands[0]);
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
		{ "suspend", .flag = &options.suspend,
		  .help = "hosts wait, and resume when it is exported again" },
		{ "force", .flag = &options.force,
		  .help = "evict attached hosts; their volumes fail" },
		{ "forget", .flag = &options.forget,
		  .help = "undo --persist: remove its file too" },
		{ "if-exists", .flag = &options.if_exists, .help = "succeed if there is none" },
	},
	.run = run_unexport,
};
