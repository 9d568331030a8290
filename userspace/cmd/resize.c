// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "ops/request.h"
#include "pool/send.h"
#include "util/size.h"

static struct {
	const char *key;
} options;

static int run_resize(const struct arguments *args)
{
	struct petition petition = { VERB_RESIZE };

	return size_parse("SIZE", args->operands[1], &petition.size) ?:
	       petition_submit(&petition, args->operands[0], options.key);
}

const struct command resize_command = {
	.name = "resize",
	.operands = { "[ADDR/]NAME", "SIZE" },
	.summary = "grow a pool's volume",
	.details = "Grow the volume NAME to SIZE, such as 500M, 200G or 1.5T. It may be attached,\n"
		   "and its disk then grows within a second or two. Grow its file system afterwards,\n"
		   "with resize2fs or xfs_growfs. A volume never shrinks.",
	.options = {
		{ "key", "FILE|none", .value = &options.key, .help = KEY_HELP },
	},
	.run = run_resize,
};
