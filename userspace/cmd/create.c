// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "ops/request.h"
#include "pool/send.h"
#include "util/message.h"
#include "util/size.h"

static struct {
	const char *pool;
	const char *size;
	const char *from;
	const char *key;
	bool temporary;
} options;

static int run_create(const struct arguments *args)
{
	struct petition petition = { VERB_CREATE, .temporary = options.temporary };

	if (options.from ? options.pool || options.size : !options.pool || !options.size)
		return misuse("create needs either --pool and --size, or --from");
	return petition_set_name(petition.pool, options.pool) ?:
	       petition_set_name(petition.from, options.from) ?:
	       (options.size ? size_parse("--size", options.size, &petition.size) : 0) ?:
	       petition_submit(&petition, args->operands[0], options.key);
}

const struct command create_command = {
	.name = "create",
	.operands = { "[ADDR/]NAME" },
	.summary = "make a volume in a pool, and export it",
	.details = "Make the volume NAME in a pool of the target at ADDR, or of this host, and\n"
		   "export it. It reads as zeroes, unless it is a clone of a snapshot. The exit\n"
		   "status is 75 if the pool has no room for it now. To repeat the same command\n"
		   "changes nothing.\n\n"
		   "Only this host can attach a temporary volume. It is destroyed when it is\n"
		   "detached, if it is not attached within 10 minutes, or after this host's crash.",
	.options = {
		{ "pool", "POOL", .value = &options.pool, .help = "where to make it" },
		{ "size", "SIZE", .value = &options.size, .help = "such as 500M, 200G or 1.5T" },
		{ "from", "SNAPSHOT", .value = &options.from,
		  .help = "instead, make a writable clone of this" },
		{ "temporary", .flag = &options.temporary, .help = "destroy it when detached" },
		{ "key", "FILE|none", .value = &options.key, .help = KEY_HELP },
	},
	.run = run_create,
};
