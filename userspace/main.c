// SPDX-License-Identifier: GPL-2.0
#include <locale.h>

#include <rblk/release.h>

#include "cmd/command.h"
#include "host/key.h"
#include "util/folders.h"
#include "util/format.h"
#include "util/message.h"
#include "util/slip.h"

static const struct command *const commands[] = {
	&export_command,
	&unexport_command,
	&evict_command,
	&fence_command,
	&unfence_command,
	&attach_command,
	&detach_command,
	&set_command,
	&pool_add_command,
	&pool_remove_command,
	&create_command,
	&snapshot_command,
	&resize_command,
	&destroy_command,
	&scratch_command,
	&apply_command,
	&reload_command,
	&shutdown_command,
	&shield_command,
	&status_command,
	&monitor_command,
	&discover_command,
	&doctor_command,
	&check_command,
	&keygen_command,
	&rekey_command,
};

/* What other tools call them. */
static const struct {
	const char *typed, *meant;
} synonyms[] = {
	{ "connect", "attach" }, { "map", "attach" }, { "mount", "attach" },
	{ "disconnect", "detach" }, { "unmap", "detach" }, { "umount", "detach" },
	{ "unmount", "detach" }, { "unattach", "detach" },
	{ "list", "status" }, { "ls", "status" }, { "show", "status" }, { "info", "status" },
	{ "help", "--help" }, { "version", "--version" },
};

static int print_help(void)
{
	puts("Usage: rblk COMMAND [ARGUMENT...]\n\n"
	     "Use another host's disk as a block device, over RDMA.\n\n"
	     "Commands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		command_print_summary(commands[i]);
	puts("\nOptions:\n"
	     "  -h, --help                show this help, or after a command, its own\n"
	     "  --version                 show the release\n\n"
	     "Example:\n"
	     "  storage# rblk export scratch /dev/md0 --allow 192.0.2.0/24\n"
	     "  storage# scp -p " CLUSTER_KEY_FILE " node:" CONFIG_DIR "/    # once\n"
	     "  node#    mount \"$(rblk attach 192.0.2.1/scratch)\" /scratch\n\n"
	     "See rblk(8) for more.");
	return EXIT_SUCCESS;
}

static int print_version(void)
{
	puts("rblk " RBLK_RELEASE);
	return EXIT_SUCCESS;
}

static const char *guess_command(const char *typed)
{
	struct guess guess = { .typed = typed + strspn(typed, "-") };

	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!strcmp(guess.typed, synonyms[i].typed))
			return synonyms[i].meant;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		slip_consider(&guess, commands[i]->name);
	return guess.best;
}

static int refuse_command(const char *typed)
{
	const char *kind = *typed == '-' ? "option" : "command";
	const char *meant = guess_command(typed);

	if (meant)
		return misuse("unknown %s '%s'; did you mean 'rblk %s'?", kind, typed, meant);
	return misuse("unknown %s '%s'; %ssee 'rblk --help'", kind, typed,
		      *typed == '-' ? "options follow the command; " : "");
}

/* Returns the second word of its name if the first is @word, or else NULL. */
static const char *second_word(const struct command *command, const char *word)
{
	return skip_prefix(skip_prefix(command->name, word) ?: "", " ");
}

static int dispatch_in_family(int argc, char **argv)
{
	bool wants_help = argc > 1 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"));
	char *known = NULL;
	int status;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *word = second_word(commands[i], argv[0]);

		if (!word)
			continue;
		if (argc > 1 && !strcmp(argv[1], word)) {
			free(known);
			return command_run(commands[i], argc - 1, argv + 1);
		}
		if (wants_help && !known)
			printf("Usage: rblk %s COMMAND [ARGUMENT...]\n\n", argv[0]);
		if (wants_help)
			command_print_summary(commands[i]);
		append(&known, " or ", word);
	}
	if (!known)
		return refuse_command(argv[0]);
	status = wants_help ? EXIT_SUCCESS : misuse("%s must be followed by %s", argv[0], known);
	free(known);
	return status;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 1)
		return misuse("a command is needed; see 'rblk --help'");
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h"))
		return print_help();
	if (!strcmp(argv[0], "--version"))
		return print_version();

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[0], commands[i]->name))
			return command_run(commands[i], argc, argv);
	return dispatch_in_family(argc, argv);
}

int main(int argc, char **argv)
{
	int status;

	/* The character set decides how status draws its trees. */
	setlocale(LC_CTYPE, "");
	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		return fail("cannot write the output: %s", strerror(errno));
	return status;
}
