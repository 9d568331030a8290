// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"
#include "host/key.h"
#include "util/message.h"

static int run_keygen(const struct arguments *args)
{
	struct stat output;

	if (!fstat(STDOUT_FILENO, &output) && S_ISREG(output.st_mode) && (output.st_mode & 0044))
		note("other users can read the key's file; make it private with 'chmod 600'");
	return key_print_new();
}

const struct command keygen_command = {
	.name = "keygen",
	.summary = "print a new key",
	.details = "Print a new random key, for an export that the cluster key should not open.\n"
		   "Save it where only root can read it, copy it to the target and the nodes, and\n"
		   "give its file to --key at both ends:\n\n"
		   "  (umask 077; rblk keygen >scratch.key)",
	.run = run_keygen,
};
