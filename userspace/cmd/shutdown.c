// SPDX-License-Identifier: GPL-2.0
/* What a host must do on its way down. The systemd units say when. */
#include <unistd.h>

#include <common/spec.h>

#include "cmd/command.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/gates.h"
#include "kernel/volumes.h"
#include "ops/drain.h"
#include "ops/unexport.h"
#include "stack/unstack.h"
#include "stack/watchdog.h"
#include "util/format.h"
#include "util/message.h"

/* All in seconds. The first is within the 90 s that systemd gives an unmount. */
#define DEFAULT_NO_PATH		"60"
#define PROCESS_GRACE		30
/* A node may take 90 s to stop a service, and must then write back. */
#define HOST_GRACE		120
#define MAX_GRACE		3600
/* Beyond no_path, before a disk counts as hung */
#define HANG_MARGIN		10

static struct {
	const char *no_path;
	const char *grace;
} options;

struct limits {
	unsigned int no_path;
	struct patience patience;
};

/* Each step, and each action on one object, returns an exit status. */
static int limit_wait(const struct volume_state *volume, const struct limits *limits)
{
	unsigned long long own = volume->settings.no_path;
	char *seconds;
	int status;

	if (own != RBLK_NO_PATH_WAIT && own <= limits->no_path)
		return EXIT_SUCCESS;
	seconds = format("%u", limits->no_path);
	status = set_volume_option(volume->name, "no_path", seconds);
	free(seconds);
	return status;
}

static int begin(const struct limits *limits)
{
	struct volumes volumes = volumes_read_all();
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < volumes.count; i++)
		status = limit_wait(&volumes.items[i], limits) ?: status;
	volumes_free(&volumes);
	return status;
}

/* Only volumes that have come since the first step still need a limit. */
static int stop_volumes(const struct limits *limits)
{
	int status = begin(limits);
	pid_t worker = fork();

	if (!worker)
		_exit(unstack_volumes(&limits->patience));
	if (worker < 0)
		return unstack_volumes(&limits->patience) ?: status;
	return watchdog_guard(worker, limits->no_path + HANG_MARGIN) ?: status;
}

/* Readers are served meanwhile: a node may need one volume in order to finish with another. */
static int stop_exports(const struct limits *limits)
{
	int status = gates_close_all();

	drain_exports(limits->patience.hosts);
	return unexport_all() ?: status;
}

static const struct {
	const char *name;
	int (*run)(const struct limits *limits);
} steps[] = {
	{ "begin",	begin },
	{ "volumes",	stop_volumes },
	{ "exports",	stop_exports },
};

static int parse_no_path(const char *text, unsigned int *no_path)
{
	char *assignment = format("no_path=%s", text ?: DEFAULT_NO_PATH);
	struct rblk_policy policy = {};
	struct rblk_reason why;
	int err;

	err = rblk_spec_parse_policy(assignment, &policy, &why);
	free(assignment);
	if (err || policy.no_path == RBLK_NO_PATH_WAIT)
		return misuse("--no-path must be from 1 to %d seconds", RBLK_SPEC_MAX_NO_PATH);
	*no_path = policy.no_path;
	return EXIT_SUCCESS;
}

static int parse_grace(const char *text, struct patience *patience)
{
	unsigned int seconds;

	if (!text)
		return EXIT_SUCCESS;
	if (kstrtouint(text, 10, &seconds) || seconds > MAX_GRACE)
		return misuse("--grace must be from 0 to %d seconds", MAX_GRACE);
	*patience = (struct patience) { seconds, seconds };
	return EXIT_SUCCESS;
}

static int run_shutdown(const struct arguments *args)
{
	struct limits limits = { .patience = { .processes = PROCESS_GRACE, .hosts = HOST_GRACE } };
	int status;

	status = parse_no_path(options.no_path, &limits.no_path) ?:
		 parse_grace(options.grace, &limits.patience);
	if (status)
		return status;

	/* The processes' lines must not mix. */
	setlinebuf(stderr);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (!strcmp(args->operands[0], steps[i].name))
			return require_root("shutdown") ?: steps[i].run(&limits);
	return misuse("the steps are begin, volumes and exports, not '%s'", args->operands[0]);
}

const struct command shutdown_command = {
	.name = "shutdown",
	.operands = { "STEP" },
	.summary = "for an init system, as the host goes down",
	.details = "Take one step of an orderly shutdown. The systemd units run these.\n"
		   "  begin                     limit how long each volume waits for its target\n"
		   "  volumes                   take down all that is on volumes, and detach them\n"
		   "  exports                   let writers detach, then suspend every export",
	.options = {
		{ "no-path", "SECONDS", .value = &options.no_path,
		  .help = "that limit (default " DEFAULT_NO_PATH ")" },
		{ "grace", "SECONDS", .value = &options.grace,
		  .help = "for hosts (" __stringify(HOST_GRACE) ") and processes ("
			  __stringify(PROCESS_GRACE) ") to let go" },
	},
	.run = run_shutdown,
};
