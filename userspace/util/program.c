// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/format.h"
#include "util/message.h"
#include "util/program.h"

/* Neither cron nor Slurm has them in PATH. */
#define SYSTEM_PATH	"/usr/sbin:/sbin:/usr/bin:/bin"

static void prepare_environment(void)
{
	const char *path = getenv("PATH");
	char *longer = format("%s%s" SYSTEM_PATH, path ?: "", path ? ":" : "");

	if (!path || !strstr(path, SYSTEM_PATH))
		setenv("PATH", longer, true);
	free(longer);
	setenv("LC_ALL", "C", true);
	setenv("LVM_SUPPRESS_FD_WARNINGS", "1", true);
}

/* Not a pipe, which a daemon that the program starts would keep open. */
static FILE *open_capture(void)
{
	return or_exit(fdopen(memfd_create("output", MFD_CLOEXEC), "r"));
}

static char *close_capture(FILE *file)
{
	char *text = NULL;
	size_t size = 0;

	rewind(file);
	if (getdelim(&text, &size, '\0', file) < 0)
		replace(&text, "");
	fclose(file);
	return text;
}

/* Returns 0 or an errno. */
static int spawn_and_wait(char **argv, FILE *out, FILE *errors, int *outcome)
{
	posix_spawn_file_actions_t actions;
	pid_t child;
	int err;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(errors), STDERR_FILENO);
	err = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (!err && TEMP_FAILURE_RETRY(waitpid(child, outcome, 0)) < 0)
		err = errno;
	return err;
}

static int explain_failure(int status, const char *name, char *errors)
{
	char *said = NULL;

	while (errors) {
		char *line = trim(strsep(&errors, "\n"));

		if (*line)
			append_word(&said, make_printable(line));
	}
	note("%s failed: %s", name, said ?: "it did not say why");
	free(said);
	return status;
}

int program_run_as(struct strings *words, char **output, int if_it_fails)
{
	FILE *out = open_capture(), *errors = open_capture();
	const char *name = words->items[0];
	int err, outcome = 0, status = EXIT_SUCCESS;
	char *printed, *said;

	prepare_environment();
	words->items = grow(words->items, words->count, sizeof(*words->items));
	words->items[words->count] = NULL;
	err = spawn_and_wait(words->items, out, errors, &outcome);
	printed = close_capture(out);
	said = close_capture(errors);

	if (err)
		status = fail("cannot run %s: %s", name,
			      err == ENOENT ? "it is not installed" : strerror(err));
	else if (outcome)
		status = explain_failure(if_it_fails, name, said);
	if (output)
		*output = printed;
	else
		free(printed);
	free(said);
	strings_free(words);
	return status;
}
