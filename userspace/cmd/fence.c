// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "ops/ban.h"
#include "ops/request.h"

static struct ban_order order;
static bool only_asks;

static int run_fence(const struct arguments *args)
{
	order.action = only_asks ? RBLK_BAN_INQUIRE : RBLK_BAN_IMPOSE;
	return ban_submit(&order, args->operands[0]);
}

const struct command fence_command = {
	.name = "fence",
	.operands = { "[ADDR/]HOST" },
	.summary = "shut a host out of every export",
	.details = "Shut HOST out of every export and pool of this target, until 'rblk unfence',\n"
		   "whatever restarts. Return once none of its writes can land. Its volumes fail.\n"
		   "HOST is the name or the id of a host that the target has met.\n\n"
		   "With ADDR, ask that target. That takes the key, and leave to write one of its\n"
		   "exports that has --fencing.",
	.options = {
		{ "query", .flag = &only_asks,
		  .help = "only print 'fenced', 'partly' or 'unfenced'" },
		{ "unknown", .flag = &order.may_be_unknown,
		  .help = "accept a host that the target has not met" },
		{ "key", "FILE|none", .value = &order.key, .help = KEY_HELP },
	},
	.run = run_fence,
};
