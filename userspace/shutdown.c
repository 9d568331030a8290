// SPDX-License-Identifier: GPL-2.0
/* What a host must do on its way down. The systemd units say when. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attr.h"
#include "command.h"
#include "export.h"
#include "message.h"
#include "spec.h"
#include "state.h"
#include "system.h"
#include "unmount.h"
#include "volume.h"

/* Within the 90 s that systemd gives an unmount */
#define DEFAULT_NO_PATH	"60"

/* Each step, and each action on one object, returns an exit status. */
typedef int (*object_fn)(struct json_object *object, unsigned int no_path);

/*
 * In a process each, so that a hung disk or a dead target holds up no other.
 * Takes over @objects.
 */
static int side_by_side(struct json_object *objects, object_fn act, unsigned int no_path)
{
	int status = EXIT_SUCCESS, outcome;

	for (size_t i = 0; i < json_object_array_length(objects); i++) {
		struct json_object *object = json_object_array_get_idx(objects, i);
		pid_t child = fork();

		if (!child)
			_exit(act(object, no_path));
		if (child < 0 && act(object, no_path))
			status = EXIT_FAILURE;
	}
	while (wait(&outcome) > 0)
		if (outcome)
			status = EXIT_FAILURE;
	json_object_put(objects);
	return status;
}

static int limit_wait(struct json_object *volume, unsigned int no_path)
{
	unsigned long long own = state_number(volume, "no_path");
	char *seconds;
	int status;

	if (own != RBLK_NO_PATH_WAIT && own <= no_path)
		return EXIT_SUCCESS;
	seconds = format("%u", no_path);
	status = set_volume_option(state_text(volume, "name"), "no_path", seconds);
	free(seconds);
	return status;
}

static void flush_disk(const char *device)
{
	int fd = open(device, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fsync(fd))
		note("cannot flush %s: %s", device, strerror(errno));
	if (fd >= 0)
		close(fd);
}

/* A detach gives the export back, so that the next boot has no lease to wait out. */
static int release_volume(struct json_object *volume, unsigned int no_path)
{
	const char *name = state_text(volume, "name"), *state = state_text(volume, "state");
	const char *device = state_text(volume, "device");
	int status = EXIT_SUCCESS;

	if (strcmp(state, "live"))
		status = fail("%s is %s at shutdown: ANY DATA NOT YET WRITTEN TO IT IS LOST; %s",
			      name, state, "check its file system");
	if (!detach_unless_used(name, device))
		return status;
	flush_disk(device);
	return EXIT_FAILURE;
}

static int suspend_export(struct json_object *export, unsigned int no_path)
{
	return unexport_suspend(state_text(export, "name"));
}

static int begin(unsigned int no_path)
{
	return side_by_side(state_read_volumes(), limit_wait, no_path);
}

/* Only volumes that have come since the first step still need a limit. */
static int stop_volumes(unsigned int no_path)
{
	int status = begin(no_path);

	if (unmount_volumes())
		status = EXIT_FAILURE;
	return side_by_side(state_read_volumes(), release_volume, no_path) ?: status;
}

static int stop_exports(unsigned int no_path)
{
	return side_by_side(state_read_exports(), suspend_export, no_path);
}

static const struct {
	const char *name;
	int (*run)(unsigned int no_path);
} steps[] = {
	{ "begin",	begin },
	{ "volumes",	stop_volumes },
	{ "exports",	stop_exports },
};

static int run_shutdown(const struct arguments *args)
{
	char *assignment = format("no_path=%s", args->no_path ?: DEFAULT_NO_PATH);
	struct rblk_policy policy = {};
	struct rblk_reason why;
	int err;

	err = rblk_spec_parse_policy(assignment, &policy, &why);
	free(assignment);
	if (err || policy.no_path == RBLK_NO_PATH_WAIT)
		return misuse("--no-path must be from 1 to %d seconds", RBLK_SPEC_MAX_NO_PATH);

	/* The processes' lines must not mix. */
	setlinebuf(stderr);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (!strcmp(args->operands[0], steps[i].name))
			return require_root("shutdown") ?: steps[i].run(policy.no_path);
	return misuse("the steps are begin, volumes and exports, not '%s'", args->operands[0]);
}

const struct command shutdown_command = {
	.name = "shutdown",
	.operands = { "STEP" },
	.summary = "for an init system, as the host goes down",
	.details = "Take one step of an orderly shutdown. The systemd units run these.\n"
		   "  begin                     limit how long each volume waits for its target\n"
		   "  volumes                   unmount all that is on volumes, and detach them\n"
		   "  exports                   suspend every export, so that its hosts wait",
	.options = {
		{ "no-path", "SECONDS", offsetof(struct arguments, no_path),
		  "that limit (default " DEFAULT_NO_PATH ")" },
	},
	.run = run_shutdown,
};
