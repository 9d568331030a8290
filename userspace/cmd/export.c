// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "config/drift.h"
#include "config/entry.h"
#include "config/persist.h"
#include "config/plan.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/key.h"
#include "host/system.h"
#include "kernel/exports.h"
#include "ops/export.h"
#include "ops/unexport.h"
#include "settings/export.h"
#include "settings/typed.h"
#include "util/format.h"
#include "util/list.h"
#include "util/lock.h"
#include "util/message.h"

static_assert(MAX_EXPORT_SETTINGS < MAX_OPTIONS, "each setting may be a flag");

static struct {
	struct typed_settings typed;
	bool persist;
} options;

static int check_name(const char *name, const char *device)
{
	struct rblk_reason why, unused;

	if (!rblk_name_check(name, &why))
		return EXIT_SUCCESS;
	if (strchr(name, '/') && !rblk_name_check(device, &unused))
		return misuse("the name comes first: rblk export %s %s ...", device, name);
	return misuse("%s", why.text);
}

/* Sets *@is_there if an earlier command has made this very export. Any other is refused. */
static int look_for_namesake(const char *name, const struct export_settings *settings,
			     bool *is_there)
{
	struct exports exports = exports_read_named(name);
	const struct export_state *export = exports.items;
	struct entry wanted = { KIND_EXPORT, .export = *settings };
	int status = EXIT_SUCCESS;
	char *differences;

	if (export && export_is(export, EXPORT_RUNNING) && !*export->settings.pool &&
	    !export_has_health(export, RBLK_HEALTH_GONE)) {
		wanted.found.device = settings->device;
		differences = plan_name_differences(&wanted, &(struct instance) {
			KIND_EXPORT, name, export,
		});
		if (differences)
			status = fail("an export named %s already exists, and differs in %s", name,
				      differences);
		*is_there = !differences;
		free(differences);
	}
	exports_free(&exports);
	return status;
}

static int create_unless_there(const char *name, const char *device,
			       const struct export_settings *settings)
{
	bool is_there = false;
	char *text = NULL;
	int status = EXIT_SUCCESS;

	if (options.persist)
		status = persist_describe_export(name, device, settings, &options.typed, &text);
	status = status ?: look_for_namesake(name, settings, &is_there);
	if (!status && !is_there)
		status = export_create(name, settings, NULL);
	if (!status && text) {
		status = persist_write(KIND_EXPORT, name, text);
		if (status && !is_there)
			unexport(name, STOP_IF_UNUSED);
	}
	free(text);
	return status;
}

static int create_in_turn(const char *name, const char *device, struct export_settings *settings)
{
	struct lock lock;
	int status = lock_take(&lock, "export", name);

	if (status)
		return status;
	settings->id = settings->id ?: diskid_derive(settings->device);
	status = create_unless_there(name, device, settings);
	if (!status && !options.persist)
		drift_warn(KIND_EXPORT, name);
	lock_release(&lock);
	return status;
}

static int run_export(const struct arguments *args)
{
	const char *name = args->operands[0], *device = args->operands[1];
	struct export_settings settings = {};
	int status;

	/* The key comes last, so that a mistyped command makes none. */
	status = check_name(name, device) ?:
		 typed_parse(&options.typed, &settings) ?:
		 blockdev_resolve(device, &settings.device) ?:
		 require_root("export") ?:
		 typed_choose_key(&options.typed, &settings) ?:
		 create_in_turn(name, device, &settings);
	export_settings_free(&settings);
	return status;
}

static int make_options(struct command_option *rows)
{
	return command_add_settings(rows, &options.typed, AS_FLAG);
}

static void explain_extra(const char *operand, const char *extra)
{
	if (typed_values(&options.typed, EXPORT_SETTING(allow))->count)
		note("the values of one --allow are separated by commas, not spaces");
}

const struct command export_command = {
	.name = "export",
	.operands = { "NAME", "DEVICE" },
	.summary = "offer a block device to other hosts",
	.details = "Offer the block device DEVICE to other hosts under NAME. It must not be\n"
		   "mounted or otherwise in use. By default the export listens on every address,\n"
		   "on port " __stringify(RBLK_DEFAULT_PORT)
		   ", and admits one writer or many readers.\n\n"
		   "Hosts need the key " CLUSTER_KEY_FILE ", which is made if it is missing,\n"
		   "unless --key names another. With --key none, every user of an allowed host\n"
		   "has that host's access to the disk.\n\n"
		   "A silent writer keeps the export, unless --lease lets another writer in.\n\n"
		   "Give --allow, --key FILE or both; a key alone admits any address. A GRANT is\n"
		   "RANGE[+key=FILE][+ro], where RANGE is 'any', a host name, an address or\n"
		   "ADDR/PREFIX. Of the grants that fit a host's address and key, the longest\n"
		   "prefix decides. To repeat the same command changes nothing.",
	.make_options = make_options,
	.options = {
		{ "persist", .flag = &options.persist, .help = "export it at every boot too" },
	},
	.explain_extra = explain_extra,
	.run = run_export,
};
