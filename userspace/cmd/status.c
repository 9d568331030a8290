// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cmd/command.h"
#include "config/config.h"
#include "config/drift.h"
#include "config/pending.h"
#include "config/pool-state.h"
#include "config/running.h"
#include "host/blockdev.h"
#include "kernel/bans.h"
#include "kernel/exports.h"
#include "kernel/gone-disk.h"
#include "kernel/index.h"
#include "kernel/suspended.h"
#include "kernel/target.h"
#include "kernel/volumes.h"
#include "out/status.h"
#include "out/watch.h"
#include "util/folders.h"
#include "util/format.h"
#include "util/message.h"

#define MAX_INTERVAL	3600

static struct {
	bool json;
	bool prometheus;
	bool watch;
	bool check;
	const char *interval;
	const char *count;
} options;

/* Adds to what the kernel says of @exports what only files can tell. */
static void add_stored(struct exports *exports, const char *name)
{
	struct exports suspended;

	for (size_t i = 0; i < exports->count; i++)
		if (gone_disk_is_awaited(&exports->items[i]))
			replace(&exports->items[i].health, rblk_health_names[RBLK_HEALTH_GONE]);
	if (name && exports->count)
		return;
	suspended = suspended_read(exports);
	exports_take(exports, &suspended, name);
}

/* Of all that is called @name, or of everything if that is NULL */
static struct host_status read_status(const char *name)
{
	struct config config = { CONFIG_DIR, { name, name } };
	struct running running = running_read(config.only);
	struct host_status status = { running.exports, running.volumes };
	enum pool_reading reading;

	status.has_target = target_read(&status.target);
	status.pendings = pendings_read(&config, &running);
	status.drifts = name ? drifts_find_named(name, &running) : drifts_find(&config, &running);

	/* The status has taken these over. */
	running.exports = (struct exports) {};
	running.volumes = (struct volumes) {};
	running_free(&running);
	add_stored(&status.exports, name);
	/* Only a check waits for the name service, as each new volume must. */
	reading = options.check && !geteuid() ? POOL_FULLY : POOL_AT_A_GLANCE;
	status.pools = pool_states_read(name, name ? NULL : &status.exports, reading);
	if (!name || status.exports.count)
		status.bans = bans_read();
	return status;
}

static void free_status(struct host_status *status)
{
	exports_free(&status->exports);
	volumes_free(&status->volumes);
	pendings_free(&status->pendings);
	drifts_free(&status->drifts);
	pool_states_free(&status->pools);
	bans_free(&status->bans);
}

static bool is_empty(const struct host_status *status)
{
	return !status->exports.count && !status->volumes.count && !status->pendings.count &&
	       !status->drifts.count && !status->pools.count;
}

/* A volume may be given by its disk, too. Returns a string for the caller to free. */
static char *resolve_name(const char *given)
{
	char *path = *given == '/' ? blockdev_kernel_path(given) : format("/dev/%s", given);
	char *name = path ? index_volume_on(path) : NULL;

	if (!name || is_running(KIND_VOLUME, given) || is_running(KIND_EXPORT, given) ||
	    is_suspended(given))
		replace(&name, given);
	free(path);
	return name;
}

static int show(const char *given, unsigned int seconds, unsigned int count)
{
	char *name = given ? resolve_name(given) : NULL;
	struct host_status shown = read_status(name);
	int status = EXIT_SUCCESS;

	if (name && is_empty(&shown))
		status = fail("no export or volume is named %s", name);
	else if (options.watch)
		status = watch(name, seconds, count);
	else if (options.check)
		status = status_print_faults(&shown) ? EXIT_FAILURE : EXIT_SUCCESS;
	else if (options.json)
		status_print_json(&shown);
	else if (options.prometheus)
		status_print_metrics(&shown);
	else
		status_print_text(&shown);
	free(name);
	free_status(&shown);
	return status;
}

static int run_status(const struct arguments *args)
{
	unsigned int seconds = 1, count = 0;

	if (options.json + options.prometheus + options.watch > 1)
		return misuse("--json, --prometheus and --watch exclude each other");
	if (options.check && (options.json || options.prometheus || options.watch))
		return misuse("--check excludes --json, --prometheus and --watch");
	if (!options.watch && (options.interval || options.count))
		return misuse("--interval and --count are for --watch");
	if (!command_parse_count(options.interval, MAX_INTERVAL, &seconds))
		return misuse("--interval must be from 1 to %d seconds", MAX_INTERVAL);
	if (!command_parse_count(options.count, INT_MAX, &count))
		return misuse("--count must be from 1 to %d", INT_MAX);
	return show(args->operands[0], seconds, count);
}

const struct command status_command = {
	.name = "status",
	.operands = { "[NAME]" },
	.summary = "show exports, volumes and pools",
	.details = "Show this host's exports with the hosts attached to them, and its volumes\n"
		   "with their paths and whatever is amiss; or only the one called NAME. Any user\n"
		   "may run this, but only root sees uuids, host ids, suspended exports and how\n"
		   "full a pool is.",
	.options = {
		{ "json", .flag = &options.json,
		  .help = "print JSON, whose keys rblk(8) describes" },
		{ "prometheus", .flag = &options.prometheus,
		  .help = "print metrics for node_exporter's textfile collector" },
		{ "check", .flag = &options.check,
		  .help = "print only what is amiss, and exit 1 if any is" },
		{ "watch", .flag = &options.watch,
		  .help = "keep showing rates, and latency on disk and fabric" },
		{ "interval", "SECONDS", .value = &options.interval,
		  .help = "between the screens of --watch (default: 1)" },
		{ "count", "N", .value = &options.count, .help = "stop after so many screens" },
	},
	.run = run_status,
};
