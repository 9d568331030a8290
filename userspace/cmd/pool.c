// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>

#include "cmd/command.h"
#include "config/persist.h"
#include "host/key.h"
#include "host/system.h"
#include "pool/removal.h"
#include "pool/setup.h"
#include "settings/pool.h"
#include "settings/typed.h"
#include "util/format.h"
#include "util/message.h"

static struct {
	struct typed_settings inherited;
	struct strings own[NR_POOL_SETTINGS];
	bool no_erase;
} options;

static int check_name(const char *name)
{
	struct rblk_reason why;

	return rblk_name_check(name, &why) ? misuse("%s", why.text) : EXIT_SUCCESS;
}

/* Adds a line to *@lines for each that was given. */
static int parse_own(struct pool_settings *settings, char **lines)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < NR_POOL_SETTINGS && !status; i++) {
		const struct pool_setting *setting = &pool_setting_table[i];
		char *label = format("--%s", setting->name);

		if (options.own[i].count)
			status = pool_setting_parse(setting, &(struct setting_input) { label },
						    options.own[i].items[0], settings) ?:
				 persist_add(lines, setting->name, options.own[i].items[0]);
		free(label);
	}
	return status;
}

static int run_add(const struct arguments *args)
{
	const char *name = args->operands[0];
	struct pool_settings settings = {};
	char *lines = format("%s", "");
	int status;

	status = check_name(name) ?:
		 typed_parse(&options.inherited, &settings.inherited) ?:
		 parse_own(&settings, &lines) ?:
		 require_root("pool add") ?:
		 typed_choose_key(&options.inherited, &settings.inherited) ?:
		 persist_add_typed(&lines, &options.inherited) ?:
		 pool_add(name, args->operands[1], &settings, lines);
	pool_settings_free(&settings);
	free(lines);
	return status;
}

static int make_options(struct command_option *rows)
{
	int count = command_add_settings(rows, &options.inherited, OF_POOL);

	for (size_t i = 0; i < NR_POOL_SETTINGS; i++) {
		const struct pool_setting *setting = &pool_setting_table[i];

		if (setting->help)
			rows[count++] = (struct command_option) {
				setting->name, setting->value_name, setting->help,
				.values = &options.own[i],
			};
	}
	return count;
}

static int run_remove(const struct arguments *args)
{
	return check_name(args->operands[0]) ?: require_root("pool remove") ?:
	       pool_remove(args->operands[0], options.no_erase ? POOL_LEAVE_DATA : POOL_ERASE_DATA);
}

const struct command pool_add_command = {
	.name = "pool add",
	.operands = { "NAME", "DEVICE" },
	.summary = "let hosts make volumes on a disk",
	.details = "Make the pool NAME on DEVICE, which is a blank disk or an LVM thin pool given\n"
		   "as VG/THINPOOL. A disk that holds anything is refused. The pool and its volumes\n"
		   "come back at every boot. 'rblk monitor' must run for nodes to change it.\n\n"
		   "Give --allow, --key FILE or both, as for 'rblk export'. Every volume inherits\n"
		   "them, and a host that may write may also make volumes. Without --overcommit,\n"
		   "the sizes of the volumes and snapshots never add up to more than the pool's.",
	.make_options = make_options,
	.run = run_add,
};

const struct command pool_remove_command = {
	.name = "pool remove",
	.operands = { "NAME" },
	.summary = "remove an empty pool",
	.details = "Remove the pool NAME, which must have no volume. If it was made on a blank\n"
		   "disk, all of that is overwritten with zeroes, which can take hours. A thin\n"
		   "pool that was there before stays.",
	.options = {
		{ "no-erase", .flag = &options.no_erase,
		  .help = "leave the old data for the disk's next user to read" },
	},
	.run = run_remove,
};
