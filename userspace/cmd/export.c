// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "config/drift.h"
#include "config/entry.h"
#include "config/persist.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/key.h"
#include "host/system.h"
#include "ops/export.h"
#include "ops/unexport.h"
#include "settings/export.h"
#include "settings/input.h"
#include "util/format.h"
#include "util/list.h"
#include "util/lock.h"
#include "util/message.h"

static_assert(MAX_EXPORT_SETTINGS < MAX_OPTIONS, "each setting may be a flag");

static struct {
	struct typed_settings typed;
	bool persist;
} options;

static struct strings *typed_for(const struct export_setting *setting)
{
	return &options.typed.values[export_setting_index(setting)];
}

static int check_name(const char *name, const char *device)
{
	struct rblk_reason why, unused;

	if (!rblk_name_check(name, &why))
		return EXIT_SUCCESS;
	if (strchr(name, '/') && !rblk_name_check(device, &unused))
		return misuse("the name comes first: rblk export %s %s ...", device, name);
	return misuse("%s", why.text);
}

static int require_access(void)
{
	const struct strings *key = typed_for(EXPORT_SETTING(key));

	if (typed_for(EXPORT_SETTING(allow))->count)
		return EXIT_SUCCESS;
	if (!key->count)
		return misuse("say which hosts may attach, with --key FILE or --allow any|CIDR");
	if (key_is_none(key->items[0]))
		return misuse("with --key none, say which hosts may attach: --allow any|CIDR");
	return EXIT_SUCCESS;
}

static int parse_setting(const struct export_setting *setting, struct export_settings *settings)
{
	const struct strings *values = typed_for(setting);
	char *label = format("--%s", setting->name);
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < values->count && !status; i++)
		status = export_setting_parse(setting, &(struct setting_input) { label },
					      values->items[i], settings);
	free(label);
	return status;
}

static int parse_settings(struct export_settings *settings, bool may_ask_host)
{
	const struct export_setting *setting;
	int status = EXIT_SUCCESS;

	for (setting = export_setting_table; setting->name && !status; setting++)
		if (setting->form != FORM_KEY && setting->asks_host == may_ask_host)
			status = parse_setting(setting, settings);
	return status;
}

/* From here on, it is as if the key that is chosen had been typed. */
static int choose_key(struct export_settings *settings)
{
	struct strings *key = typed_for(EXPORT_SETTING(key));
	const char *path;
	int status = key_choose_or_make(key->count ? key->items[0] : NULL, &path);

	if (!path)
		strings_free(key);
	else if (!key->count)
		strings_add(key, path);
	return status ?: parse_setting(EXPORT_SETTING(key), settings);
}

static int create_and_persist(const char *name, const char *device,
			      const struct export_settings *settings)
{
	char *text = NULL;
	int status;

	status = persist_describe_export(name, device, settings, &options.typed, &text) ?:
		 export_create(name, settings, NULL);
	if (!status) {
		status = persist_write(KIND_EXPORT, name, text);
		if (status)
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
	settings->allow = settings->allow ?: format("any");
	settings->id = settings->id ?: diskid_derive(settings->device);
	status = options.persist ? create_and_persist(name, device, settings) :
				   export_create(name, settings, NULL);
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
		 require_access() ?:
		 parse_settings(&settings, false) ?:
		 parse_settings(&settings, true) ?:
		 blockdev_resolve(device, &settings.device) ?:
		 require_root("export") ?:
		 choose_key(&settings) ?:
		 create_in_turn(name, device, &settings);
	export_settings_free(&settings);
	return status;
}

static int make_options(struct command_option *rows)
{
	int count = 0;

	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (setting->places & AS_FLAG)
			rows[count++] = (struct command_option) {
				setting->name, setting->value_name, setting->help,
				.values = typed_for(setting),
				.is_repeatable = export_setting_is_list(setting),
			};
	return count;
}

static void explain_extra(const char *operand, const char *extra)
{
	if (typed_for(EXPORT_SETTING(allow))->count)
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
		   "RANGE[+key=FILE][+ro], where RANGE is 'any', an address or ADDR/PREFIX. Of the\n"
		   "grants that fit a host's address and key, the longest prefix decides.",
	.make_options = make_options,
	.options = {
		{ "persist", .flag = &options.persist, .help = "export it at every boot too" },
	},
	.explain_extra = explain_extra,
	.run = run_export,
};
