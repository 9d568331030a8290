// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "ops/request.h"
#include "pool/send.h"

static struct {
	const char *key;
	bool if_exists;
} options;

static int run_destroy(const struct arguments *args)
{
	struct petition petition = { VERB_DESTROY, .if_exists = options.if_exists };

	return petition_submit(&petition, args->operands[0], options.key);
}

const struct command destroy_command = {
	.name = "destroy",
	.operands = { "[ADDR/]NAME" },
	.summary = "remove a pool's volume, and its data",
	.details = "Remove the volume or snapshot NAME, and its data. Its snapshots and clones\n"
		   "stay whole. The exit status is 75 while a host has it attached. A node can\n"
		   "destroy only what it made, unless the pool has --destroy any.",
	.options = {
		{ "if-exists", .flag = &options.if_exists, .help = "succeed if there is none" },
		{ "key", "FILE|none", .value = &options.key, .help = KEY_HELP },
	},
	.run = run_destroy,
};
