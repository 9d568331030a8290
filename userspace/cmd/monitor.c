// SPDX-License-Identifier: GPL-2.0
/*
 * What the target cannot find out for itself. Only user space hears that an md
 * array has lost a member, or can tell that a new disk is one that was pulled.
 * And only user space runs LVM.
 */
#include <sys/wait.h>
#include <unistd.h>

#include <common/convert.h>

#include "cmd/command.h"
#include "config/entry.h"
#include "config/pending.h"
#include "host/blockdev.h"
#include "host/locate.h"
#include "host/presence.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/exports.h"
#include "kernel/gone-disk.h"
#include "kernel/index.h"
#include "ops/resume.h"
#include "pool/serve.h"
#include "pool/temporary.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/lock.h"
#include "util/message.h"

#define INTERVAL_SECONDS	2

/* What is kept of an export from one round to the next */
struct watched {
	char *name;
	/* As of when it last had its disk. One no newer is at best a stale copy of that. */
	struct arrival newest_disk;
	pid_t child;	/* that is trying to resume or destroy it, if positive */
};

static enum rblk_health own_health(const char *dir)
{
	char *missing = attr_read(dir, "md/degraded");
	char *action = attr_read(dir, "md/sync_action");
	enum rblk_health health = RBLK_HEALTH_DEGRADED;

	if (!missing || !action)
		health = RBLK_HEALTH_UNKNOWN;
	else if (!strcmp(missing, "0"))
		health = RBLK_HEALTH_CLEAN;
	else if (!strcmp(action, "recover"))
		health = RBLK_HEALTH_REBUILDING;
	free(missing);
	free(action);
	return health;
}

/* The worst of the device and of all that it is built on. */
static enum rblk_health stack_health(const char *device)
{
	struct disk_stack stack = blockdev_stack(device);
	enum rblk_health worst = RBLK_HEALTH_UNKNOWN;

	for (size_t i = 0; i < stack.count; i++) {
		enum rblk_health health = own_health(stack.dirs[i]);

		if (health > worst)
			worst = health;
	}
	blockdev_stack_free(&stack);
	return worst;
}

static void report_health(const struct export_state *export)
{
	char *dir = format(EXPORTS_DIR "/%s", export->name);
	enum rblk_health health = stack_health(export->settings.device);

	/* With no md array, the file is left to whoever watches another kind. */
	if (health != RBLK_HEALTH_UNKNOWN &&
	    !attr_write(dir, "health", rblk_health_names[health]) &&
	    strcmp(export->health, rblk_health_names[health]))
		note("the array under %s is %s", export->name, rblk_health_names[health]);
	free(dir);
}

/* Says why it has failed, but not again at every try. */
static void resume_if_back(const struct export_state *export, struct arrival newer_than)
{
	const char *name = export->name;
	char *device, *reason;
	int status;

	notes_keep();
	status = locate_disk(gone_disk_id(export), newer_than, &device);
	if (device && blockdev_is_removable(device))
		status = fail("%s is back, but may hold another medium", device);
	else if (device)
		status = resume_export(export, device);
	reason = notes_take();

	if (status && reason && pending_record(KIND_EXPORT, name, reason))
		note("cannot resume %s yet: %s", name, reason);
	if (!status && device) {
		pending_clear(KIND_EXPORT, name);
		note("%s has resumed on %s", name, device);
	}
	free(reason);
	free(device);
}

/* It may have changed during the wait for the lock. */
static int resume_in_turn(const char *name, struct arrival newer_than)
{
	const struct export_state *export;
	struct exports exports;
	struct lock lock;

	if (lock_take(&lock, "export", name))
		return EXIT_FAILURE;
	exports = exports_read_named(name);
	export = exports_find(&exports, name);
	if (export && gone_disk_is_awaited(export) && gone_disk_id(export))
		resume_if_back(export, newer_than);
	exports_free(&exports);
	lock_release(&lock);
	return EXIT_SUCCESS;
}

/* In a process of its own, so that a hung disk holds up no other export. */
static void start_resuming(struct watched *watched)
{
	if (watched->child > 0)
		return;
	watched->child = fork();
	if (!watched->child)
		_exit(resume_in_turn(watched->name, watched->newest_disk));
}

static void start_destroying(struct watched *watched)
{
	if (watched->child > 0)
		return;
	watched->child = fork();
	if (!watched->child)
		exit(temporary_destroy_if_over(watched->name));
}

static void tend(struct watched *watched, const struct export_state *export,
		 struct arrival newest)
{
	if (gone_disk_is_awaited(export)) {
		if (gone_disk_id(export))
			start_resuming(watched);
	} else if (export_is(export, EXPORT_RUNNING)) {
		if (!access(export->settings.device, F_OK))
			watched->newest_disk = newest;
		/* An attempt may have been killed just as it succeeded. */
		gone_disk_forget(watched->name);
		report_health(export);
		if (temporary_is_over(export))
			start_destroying(watched);
	}
}

/* It owns its items' names. */
struct watchlist {
	struct watched *items;
	size_t count;
	struct map by_name;
};

/* The result lasts until the next call. */
static struct watched *find_or_add(struct watchlist *list, const struct watched *watched)
{
	size_t index = map_add(&list->by_name, watched->name, list->count);

	if (index == list->count) {
		list->items = grow(list->items, list->count++, sizeof(*watched));
		list->items[index] = *watched;
		list->items[index].name = format("%s", watched->name);
	}
	return &list->items[index];
}

/* Reaps the children that have ended, and forgets the exports that have been removed. */
static void tidy(struct watchlist *list, const struct exports *exports)
{
	struct watchlist kept = {};

	for (size_t i = 0; i < list->count; i++) {
		struct watched *watched = &list->items[i];

		if (watched->child > 0 && waitpid(watched->child, NULL, WNOHANG))
			watched->child = 0;
		if (watched->child > 0 || exports_find(exports, watched->name))
			find_or_add(&kept, watched);
		free(watched->name);
	}
	free(list->items);
	map_free(&list->by_name);
	*list = kept;
}

static int run_monitor(const struct arguments *args)
{
	struct watchlist list = {};
	struct server server = {};

	if (require_root("monitor") || monitor_show_presence())
		return EXIT_FAILURE;
	/* The processes' lines must not mix. */
	setlinebuf(stderr);
	for (;; serve_petitions(&server, INTERVAL_SECONDS)) {
		struct arrival newest = locate_newest();
		struct exports exports = exports_read_bare(index_all_exports());

		tidy(&list, &exports);
		for (size_t i = 0; i < exports.count; i++) {
			const struct export_state *export = &exports.items[i];
			const struct watched fresh = { export->name };

			tend(find_or_add(&list, &fresh), export, newest);
		}
		exports_free(&exports);
	}
}

const struct command monitor_command = {
	.name = "monitor",
	.summary = "watch over exports, and serve pools",
	.details = "Keep telling each export, and so its nodes, whether the md arrays under it\n"
		   "are clean, rebuilding or degraded. Resume an export whose disk was pulled\n"
		   "once that is back, under whatever name, if the disk has an id of its own.\n"
		   "Carry out what nodes ask of pools, and destroy temporary volumes. It runs\n"
		   "until it is killed. Under systemd, rblk-monitor.service starts by itself.",
	.run = run_monitor,
};
