// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "ops/request.h"
#include "pool/send.h"
#include "util/message.h"

static struct {
	const char *timeout;
	const char *key;
	bool no_freeze;
} options;

static int run_snapshot(const struct arguments *args)
{
	struct petition petition = { VERB_SNAPSHOT };
	unsigned int seconds = DEFAULT_FREEZE_SECONDS;

	if (options.timeout && options.no_freeze)
		return misuse("--timeout and --no-freeze exclude each other");
	if (!command_parse_count(options.timeout, MAX_FREEZE_SECONDS, &seconds))
		return misuse("--timeout must be from 1 to %d seconds", MAX_FREEZE_SECONDS);
	petition.freeze = options.no_freeze ? 0 : seconds;
	return petition_set_name(petition.to, args->operands[1]) ?:
	       petition_submit(&petition, args->operands[0], options.key);
}

const struct command snapshot_command = {
	.name = "snapshot",
	.operands = { "[ADDR/]NAME", "SNAPSHOT" },
	.summary = "export a pool's volume as it is at this moment",
	.details = "Have the writer of the volume NAME freeze its file system for a moment, then\n"
		   "take a snapshot, and export that read-only as SNAPSHOT. If that host cannot\n"
		   "freeze, or not in time, no snapshot is taken. Mount a snapshot of ext4 with\n"
		   "'-o ro', and one of XFS with '-o ro,norecovery,nouuid'.",
	.options = {
		{ "timeout", "SECONDS", .value = &options.timeout,
		  .help = "after which the writer thaws regardless (default "
			  __stringify(DEFAULT_FREEZE_SECONDS) ")" },
		{ "no-freeze", .flag = &options.no_freeze,
		  .help = "take it as a power cut would leave the volume" },
		{ "key", "FILE|none", .value = &options.key, .help = KEY_HELP },
	},
	.run = run_snapshot,
};
