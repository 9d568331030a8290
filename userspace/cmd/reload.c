// SPDX-License-Identifier: GPL-2.0
/* Whatever can be foreseen is refused before any export stops. */
#include <common/acl.h>

#include "cmd/command.h"
#include "config/config.h"
#include "config/origin.h"
#include "host/diskid.h"
#include "host/key.h"
#include "host/module.h"
#include "host/system.h"
#include "kernel/exports.h"
#include "kernel/gates.h"
#include "kernel/index.h"
#include "kernel/saved.h"
#include "kernel/volumes.h"
#include "ops/export.h"
#include "ops/unexport.h"
#include "pool/catalog.h"
#include "pool/upkeep.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/lock.h"
#include "util/message.h"
#include "util/parallel.h"

#define TARGET		"rblk_target"
#define FABRIC		"rblk_fabric"
#define INITIATOR	"rblk"

static struct {
	struct strings keys;
} options;

/* The kernel gives no key back, so each must be found again. */
static int load_keys(void)
{
	struct config config = { .dir = CONFIG_DIR, .may_lack_keys = true };
	char name[RBLK_NAME_SIZE];
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < options.keys.count && !status; i++)
		status = key_load(options.keys.items[i], name);
	/* Reading the files loads the keys that they name. */
	config_load(&config);
	config_clear(&config);
	return status;
}

static int require_key(const char *export, const char *key)
{
	if (!key || !*key || key_recall(key))
		return EXIT_SUCCESS;
	return fail("%s uses the key %s, whose file has gone or changed; give it with --key FILE",
		    export, key);
}

static int require_keys(const char *name, const struct export_settings *settings)
{
	char *grants = format("%s", settings->allow ?: "");
	int status = require_key(name, settings->key);
	struct rblk_acl acl = {};
	struct rblk_reason why;

	if (rblk_acl_parse(&acl, grants, &why))
		status = fail("%s: %s", name, why.text);
	for (unsigned int i = 0; i < acl.count && !status; i++)
		status = require_key(name, acl.grants[i].key);
	free(grants);
	return status;
}

/* A kernel name may have passed to another disk. */
static int require_same_disk(const char *name, const struct export_settings *settings)
{
	const char *expected = settings->disk_id ?: "";
	char *found = *expected ? diskid_derive(settings->device) : NULL;
	bool same = !strcmp(found ?: "", expected);

	free(found);
	return same ? EXIT_SUCCESS : fail("%s is no longer the disk of %s", settings->device, name);
}

static int require_restartable(const struct export_state *export)
{
	const char *name = export->name;

	if (export_has_health(export, RBLK_HEALTH_GONE))
		return fail("the disk of %s is gone; put it back, or unexport it first", name);
	if (!export_is(export, EXPORT_RUNNING))
		return fail("%s is %s, and not running; start it, or unexport it first", name,
			    export->state);
	if (unexport_would_strand_hosts(export))
		return fail("%s has no lasting id, so its hosts could not resume; %s", name,
			    "detach it there first, and next time export it with --id");
	return require_same_disk(name, &export->settings) ?: require_keys(name, &export->settings);
}

/* A volume keeps the queues that it has. */
static int require_enough_queues(const struct export_state *export)
{
	char *configured = module_configured_value(TARGET, "max_queues");
	unsigned long long most = strtoull(configured ?: "", NULL, 0);
	const struct hosts *hosts = &export->hosts;

	free(configured);
	for (size_t i = 0; i < hosts->count && most; i++)
		if (hosts->items[i].queues > most)
			return fail("%s has %llu queues on %s, and could not resume; %s",
				    hosts->items[i].name, hosts->items[i].queues, export->name,
				    "raise max_queues in /etc/modprobe.d, or detach it first");
	return EXIT_SUCCESS;
}

/* The initiator shares the fabric, so it must make way if that is to change. */
static bool initiator_is_in_the_way(void)
{
	return module_is_loaded(INITIATOR) && !module_is_current(FABRIC);
}

static int require_no_volumes(void)
{
	struct volumes volumes = volumes_read_all();
	int status = EXIT_SUCCESS;

	if (volumes.count)
		status = fail(FABRIC " has changed too, and this host's own volumes use it; %s %s",
			      "detach them first, such as", volumes.items->name);
	volumes_free(&volumes);
	return status;
}

static int foresee(const struct exports *exports)
{
	int status = module_require_installed(TARGET) ?: pools_require_good_files();

	if (!status && initiator_is_in_the_way())
		status = require_no_volumes();
	for (size_t i = 0; i < exports->count; i++)
		status = require_restartable(&exports->items[i]) ?:
			 require_enough_queues(&exports->items[i]) ?: status;
	return status;
}

/* As it is now, since it may have changed during the wait for the lock. */
static int save_and_suspend(const char *name)
{
	struct exports exports = exports_read_named(name);
	char *origin = origin_folder(KIND_EXPORT, name);
	int status = EXIT_SUCCESS;

	if (exports.count)
		status = saved_add_export(exports.items, origin) ?: unexport(name, STOP_SUSPEND);
	free(origin);
	exports_free(&exports);
	return status;
}

static int take_out(void *context, size_t index)
{
	const char *name = ((const struct exports *)context)->items[index].name;
	struct lock lock;
	int status = lock_take(&lock, "export", name) ?: save_and_suspend(name);

	lock_release(&lock);
	return status;
}

static int unload_modules(void)
{
	int status = initiator_is_in_the_way() ? module_unload(INITIATOR) : EXIT_SUCCESS;

	return status ?: module_unload(TARGET) ?:
	       module_is_loaded(INITIATOR) ? EXIT_SUCCESS : module_unload(FABRIC);
}

static int restore(const char *name)
{
	struct export_settings settings;
	char *origin;
	int status;

	status = saved_read_export(name, &settings, &origin) ?: require_keys(name, &settings) ?:
		 require_same_disk(name, &settings) ?:
		 export_create(name, &settings, &(struct exports) {});
	if (!status && origin)
		origin_record(KIND_EXPORT, name, origin);
	export_settings_free(&settings);
	free(origin);
	return status;
}

/* It may never have stopped, be half way there, or have been exported by hand since. */
static int restore_unless_running(const char *name)
{
	struct exports exports = exports_read_named(name);
	int status = EXIT_SUCCESS;

	if (!exports.count)
		status = restore(name);
	else if (!export_is(exports.items, EXPORT_RUNNING))
		status = unexport(name, STOP_SUSPEND) ?: restore(name);
	exports_free(&exports);
	return status;
}

static int put_back(const char *name)
{
	struct lock lock;
	int status = lock_take(&lock, "export", name) ?: restore_unless_running(name) ?:
		     saved_forget_export(name);

	lock_release(&lock);
	return status;
}

static int put_all_back(void)
{
	char *parameters = saved_read_options();
	struct strings names = saved_names();
	int load_status = module_load(TARGET, parameters) ?: saved_require_state_dir();
	int status = load_status;

	for (size_t i = 0; i < names.count && !load_status; i++)
		status = put_back(names.items[i]) ?: status;
	if (!load_status)
		status = pools_reopen() ?: status;
	strings_free(&names);
	free(parameters);
	if (status)
		return fail("the hosts of what is not exported wait; mend that, and run %s",
			    "'rblk reload' again, or give an export up with 'rblk unexport --force'");
	return saved_forget_options();
}

static int swap(struct exports *exports)
{
	int status = saved_add_options() ?: side_by_side(exports->count, take_out, exports) ?:
		     gates_close_all() ?: unload_modules();

	if (status)
		note("the module stays as it was");
	return put_all_back() ?: status;
}

static int swap_if_safe(void)
{
	struct exports exports = exports_read_all();
	int status = foresee(&exports) ?: swap(&exports);

	exports_free(&exports);
	return status;
}

static void report(void)
{
	char *release = attr_read("/sys/module/" TARGET, "version");
	struct strings names = index_all_exports();

	note("the target is now release %s, with %zu export%s", release ?: "unknown", names.count,
	     names.count == 1 ? "" : "s");
	strings_free(&names);
	free(release);
}

static int finish_or_swap(void)
{
	char *unfinished = saved_read_options();
	bool was_loaded = module_is_loaded(TARGET);
	int status = EXIT_SUCCESS;

	if (unfinished)
		status = put_all_back();
	else if (!was_loaded)
		status = fail(TARGET " is not loaded, so there is nothing to reload");
	if (!status && was_loaded)
		status = swap_if_safe();
	if (!status)
		report();
	free(unfinished);
	return status;
}

static int run_reload(const struct arguments *args)
{
	struct lock lock = {}, pools = {};
	int status;

	/* The processes' lines must not mix. */
	setlinebuf(stderr);
	status = require_root("reload") ?: lock_take(&lock, "module", TARGET) ?:
		 pools_lock(&pools) ?: load_keys() ?: finish_or_swap();
	lock_release(&pools);
	lock_release(&lock);
	return status;
}

const struct command reload_command = {
	.name = "reload",
	.summary = "swap in the installed target module",
	.details = "Suspend every export, replace the target module with the one that is\n"
		   "installed, and export each again as it was, whether or not it has a file.\n"
		   "Nodes stay mounted, and their I/O waits meanwhile. If it fails or is\n"
		   "interrupted, run it again.",
	.options = {
		{ "key", "FILE", .values = &options.keys, .is_repeatable = true,
		  .help = "a key that is no longer where it was (repeatable)" },
	},
	.run = run_reload,
};
