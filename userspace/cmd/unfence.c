// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "ops/ban.h"
#include "ops/request.h"

static struct ban_order order = { .action = RBLK_BAN_LIFT };

static int run_unfence(const struct arguments *args)
{
	return ban_submit(&order, args->operands[0]);
}

const struct command unfence_command = {
	.name = "unfence",
	.operands = { "[ADDR/]HOST" },
	.summary = "let a fenced host attach again",
	.details = "Let HOST attach again, after 'rblk fence'. Its old volumes stay failed.\n"
		   "A host that is fenced cannot ask this of a target.",
	.options = {
		{ "unknown", .flag = &order.may_be_unknown,
		  .help = "accept a host that the target has not met" },
		{ "key", "FILE|none", .value = &order.key, .help = KEY_HELP },
	},
	.run = run_unfence,
};
