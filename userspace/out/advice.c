// SPDX-License-Identifier: GPL-2.0
#include "host/diskid.h"
#include "kernel/gone-disk.h"
#include "out/advice.h"
#include "out/table.h"
#include "util/format.h"
#include "util/size.h"

#define SLOW_DISK_MS	2000
#define HUNG_DISK_MS	30000
#define FULL_PERCENT	90

/* Each about_*() returns a line for the caller to free, or NULL. */

static char *about_path(const char *name, const struct path_state *path)
{
	const char *error = path->error;
	bool is_up = path_is(path, PATH_UP);
	char *label, *line;

	if (!*error)
		return NULL;
	label = path_label(path);
	line = format("%s, path %s: %s%s", name, label, is_up ? "up now; last error: " : "", error);
	free(label);
	return line;
}

/* Heartbeats never queue behind I/O, so a live volume that waits is waiting for the disk. */
static char *about_live(const char *name, const struct volume_state *volume)
{
	unsigned long long waiting_ms = volume->waiting_ms;

	if (waiting_ms < SLOW_DISK_MS)
		return NULL;
	return format("%s: the target answers, but its disk has kept a request waiting for %llu s",
		      name, waiting_ms / 1000);
}

static char *about_outage(const char *name, const char *effect, const char *no_path,
			  const char *remedy)
{
	return format("%s: %s; 'rblk set %s no_path=%s' %s, and 'rblk detach --force %s' gives up",
		      name, effect, name, no_path, remedy, name);
}

static char *about_reconnecting(const char *name, const struct volume_state *volume)
{
	unsigned long long no_path = volume->settings.no_path;
	char *effect, *line;

	if (!no_path)
		return about_outage(name, "I/O waits until a path is up", "SECONDS",
				    "limits the wait");
	effect = format("I/O waits, and fails after %llu s with no path", no_path);
	line = about_outage(name, effect, "wait", "lifts the limit");
	free(effect);
	return line;
}

static char *about_replay(const char *name, const struct volume_state *volume)
{
	char *size = format_size(volume->unflushed_bytes.value);
	char *line = format("%s: the target is back, and I/O waits while %s %s", name, size,
			    "that it may have lost is replayed");

	free(size);
	return line;
}

static char *about_past_replays(const char *name, const struct volume_stats *stats)
{
	unsigned long long count = stats->replays.value;
	char *size, *line;

	if (!count)
		return NULL;
	size = format_size(stats->replayed_bytes.value);
	line = format("%s: replayed %s after its target lost its cache %llu time%s", name, size,
		      count, count == 1 ? "" : "s");
	free(size);
	return line;
}

static char *about_volume(const char *name, const struct volume_state *volume)
{
	bool is_gone = !strcmp(volume->health, rblk_health_names[RBLK_HEALTH_GONE]);

	if (volume_is(volume, VOLUME_LIVE))
		return about_live(name, volume);
	if (volume->replaying)
		return about_replay(name, volume);
	if (volume_is(volume, VOLUME_RECONNECTING))
		return about_reconnecting(name, volume);
	if (volume_is(volume, VOLUME_OFFLINE) && is_gone)
		return format("%s: the target's disk is gone, and I/O fails until it is back",
			      name);
	if (volume_is(volume, VOLUME_OFFLINE))
		return about_outage(name, "I/O fails until a path is up", "wait", "makes it wait");
	if (volume_is(volume, VOLUME_FAILED))
		return format("%s has failed: %s", name, volume->error);
	return NULL;
}

static char *about_damage(const char *name, const char *host, unsigned long long errors)
{
	if (!errors)
		return NULL;
	return format("%s%s%s: %llu checksum error%s; suspect an adapter, a switch or memory",
		      name, host ? ", host " : "", host ?: "", errors, errors == 1 ? "" : "s");
}

static char *about_forgery(const char *name, const char *host, unsigned long long errors)
{
	if (!errors)
		return NULL;
	return format("%s%s%s: %llu message%s failed authentication, and did no harm; %s", name,
		      host ? ", host " : "", host ?: "", errors, errors == 1 ? "" : "s",
		      "suspect forged packets, or faulty hardware");
}

static char *about_retries(const char *name, unsigned long long retries)
{
	if (!retries)
		return NULL;
	return format("%s: %llu request%s sent again from a copy, %s", name, retries,
		      retries == 1 ? " was" : "s were",
		      "as when a program changes its buffer during I/O; no data was harmed");
}

static char *about_lost_disk(const char *name, const struct export_state *export)
{
	const char *remedy = "once it is back, 'rblk monitor' or 'rblk apply' resumes the export";

	if (!export_has_health(export, RBLK_HEALTH_GONE))
		return NULL;
	if (diskid_is_random(export->settings.id))
		remedy = "it has no id, so they cannot resume: 'rblk unexport --force' ends it";
	else if (!gone_disk_id(export))
		remedy = "once it is back, 'rblk unexport --suspend' and export it with its --id";
	return format("%s: its disk is gone, and its hosts get I/O errors; %s", name, remedy);
}

static char *about_health(const char *name, const char *whose, const char *health)
{
	if (strcmp(health, rblk_health_names[RBLK_HEALTH_DEGRADED]) &&
	    strcmp(health, rblk_health_names[RBLK_HEALTH_REBUILDING]))
		return NULL;
	return format("%s: %s array is %s, and so slower and less safe", name, whose, health);
}

/* Takes over @line. */
static void add_line(char **lines, char *line)
{
	if (line)
		append(lines, "\n", line);
	free(line);
}

/* Takes over @lines. */
static void print_lines(char *lines)
{
	if (lines)
		printf("\n%s\n", lines);
	free(lines);
}

void advice_print_volume(const struct volume_state *volume)
{
	const struct paths *paths = &volume->paths;
	bool has_failed = volume_is(volume, VOLUME_FAILED);
	const char *name = volume->name;
	char *lines = NULL;

	/* A failed volume no longer tries its paths, so their errors are stale. */
	for (size_t i = 0; !has_failed && i < paths->count; i++)
		add_line(&lines, about_path(name, &paths->items[i]));
	add_line(&lines, about_damage(name, NULL, volume->stats.checksum_errors));
	add_line(&lines, about_forgery(name, NULL, volume->stats.auth_errors.value));
	add_line(&lines, about_retries(name, volume->stats.copy_retries.value));
	add_line(&lines, about_past_replays(name, &volume->stats));
	add_line(&lines, about_health(name, "the target's", volume->health));
	add_line(&lines, about_volume(name, volume));
	print_lines(lines);
}

void advice_print_export(const struct export_state *export)
{
	const struct hosts *hosts = &export->hosts;
	const char *name = export->name;
	char *lines = NULL;

	for (size_t i = 0; i < hosts->count; i++) {
		const struct host_state *host = &hosts->items[i];

		add_line(&lines, about_damage(name, host->name, host->checksum_errors));
		add_line(&lines, about_forgery(name, host->name, host->auth_errors.value));
	}
	add_line(&lines, about_health(name, "its", export->health));
	add_line(&lines, about_lost_disk(name, export));
	print_lines(lines);
}

char *advice_about_volume(const struct volume_state *volume)
{
	const char *name = volume->name;
	char *lines = NULL;

	for (size_t i = 0; !volume_is(volume, VOLUME_FAILED) && i < volume->paths.count; i++) {
		const struct path_state *path = &volume->paths.items[i];

		if (!path_is(path, PATH_UP))
			add_line(&lines, about_path(name, path) ?:
				 format("%s, path %s: %s", name, path->address, path->state));
	}
	add_line(&lines, about_health(name, "the target's", volume->health));
	/* A busy disk makes requests wait too. */
	if (!volume_is(volume, VOLUME_LIVE) || volume->waiting_ms >= HUNG_DISK_MS)
		add_line(&lines, about_volume(name, volume) ?:
			 format("%s is %s", name, volume->state));
	return lines;
}

char *advice_about_export(const struct export_state *export)
{
	const char *name = export->name;
	char *lines = NULL;

	if (!export_is(export, EXPORT_RUNNING))
		add_line(&lines, format("%s is %s", name, export->state));
	for (size_t i = 0; i < export->hosts.count; i++) {
		const struct host_state *host = &export->hosts.items[i];

		if (host_is(host, HOST_AWAY))
			add_line(&lines, format("%s: %s is away", name, host->name));
	}
	add_line(&lines, about_health(name, "its", export->health));
	add_line(&lines, about_lost_disk(name, export));
	return lines;
}

static bool is_nearly_full(struct optional_number used, struct optional_number size)
{
	return size.value && used.value >= size.value / 100 * FULL_PERCENT;
}

char *advice_about_pool(const struct pool_state *pool)
{
	const char *name = pool->name, *thin = pool->thin_pool;

	if (*pool->error)
		return format("pool %s is %s: %s", name, pool->state, pool->error);
	if (pool_is(pool, POOL_DOWN))
		return format("pool %s is down: 'rblk apply' brings it up, or says why not", name);
	if (pool_is(pool, POOL_DAMAGED))
		return format("pool %s cannot change its metadata; see the kernel log and %s", name,
			      "lvmthin(7)");
	if (is_nearly_full(pool->metadata_used, pool->metadata_size))
		return format("pool %s is short of metadata: lvextend --poolmetadatasize +1G %s",
			      name, thin);
	/* One that keeps its promises may well fill up. */
	if (pool->promised > pool->data_size.value &&
	    (pool_is(pool, POOL_FULL) || is_nearly_full(pool->data_used, pool->data_size)))
		return format("pool %s is %s, and writes to new blocks %s; %s %s", name,
			      pool_is(pool, POOL_FULL) ? "full" : "nearly full",
			      pool_is(pool, POOL_FULL) ? "fail" : "may soon fail",
			      "destroy a volume, or lvextend", thin);
	if (pool->lacks_monitor)
		return format("pool %s serves no node until 'rblk monitor' runs", name);
	return NULL;
}
