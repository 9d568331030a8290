// SPDX-License-Identifier: GPL-2.0
#include "host/diskid.h"
#include "kernel/resuming.h"
#include "kernel/state.h"
#include "out/advice.h"
#include "util/message.h"

#define SLOW_DISK_MS	2000

static bool is_gone(struct json_object *object)
{
	return !strcmp(state_text(object, "health"), "gone");
}

/* Each about_*() returns a line for the caller to free, or NULL. */

static char *about_path(const char *name, struct json_object *path)
{
	const char *error = state_text(path, "error");
	bool is_up = state_is(path, "up");
	char *label, *line;

	if (!*error)
		return NULL;
	label = state_path_label(path);
	line = format("%s, path %s: %s%s", name, label, is_up ? "up now; last error: " : "", error);
	free(label);
	return line;
}

/* Heartbeats never queue behind I/O, so a live volume that waits is waiting for the disk. */
static char *about_live(const char *name, struct json_object *volume)
{
	unsigned long long waiting_ms = state_number(volume, "waiting_ms");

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

static char *about_reconnecting(const char *name, struct json_object *volume)
{
	unsigned long long no_path = state_number(volume, "no_path");
	char *effect, *line;

	if (!no_path)
		return about_outage(name, "I/O waits until a path is up", "SECONDS",
				    "limits the wait");
	effect = format("I/O waits, and fails after %llu s with no path", no_path);
	line = about_outage(name, effect, "wait", "lifts the limit");
	free(effect);
	return line;
}

static char *about_volume(const char *name, struct json_object *volume)
{
	const char *state = state_text(volume, "state");

	if (!strcmp(state, "live"))
		return about_live(name, volume);
	if (!strcmp(state, "reconnecting"))
		return about_reconnecting(name, volume);
	if (!strcmp(state, "offline") && is_gone(volume))
		return format("%s: the target's disk is gone, and I/O fails until it is back",
			      name);
	if (!strcmp(state, "offline"))
		return about_outage(name, "I/O fails until a path is up", "wait", "makes it wait");
	if (!strcmp(state, "failed"))
		return format("%s has failed: %s", name, state_text(volume, "error"));
	return NULL;
}

static char *about_damage(const char *name, const char *host, struct json_object *counts)
{
	unsigned long long errors = state_number(counts, "checksum_errors");

	if (!errors)
		return NULL;
	return format("%s%s%s: %llu checksum error%s; suspect an adapter, a switch or memory",
		      name, host ? ", host " : "", host ?: "", errors, errors == 1 ? "" : "s");
}

static char *about_retries(const char *name, struct json_object *stats)
{
	unsigned long long retries = state_number(stats, "copy_retries");

	if (!retries)
		return NULL;
	return format("%s: %llu request%s sent again from a copy, %s", name, retries,
		      retries == 1 ? " was" : "s were",
		      "as when a program changes its buffer during I/O; no data was harmed");
}

static char *about_lost_disk(const char *name, struct json_object *export)
{
	const char *remedy = "once it is back, 'rblk monitor' or 'rblk apply' resumes the export";

	if (!is_gone(export))
		return NULL;
	if (diskid_is_random(state_text(export, "id")))
		remedy = "it has no id, so they cannot resume: 'rblk unexport --force' ends it";
	else if (!resume_disk_id(export))
		remedy = "once it is back, 'rblk unexport --suspend' and export it with its --id";
	return format("%s: its disk is gone, and its hosts get I/O errors; %s", name, remedy);
}

static char *about_health(const char *name, const char *whose, struct json_object *object)
{
	const char *health = state_text(object, "health");

	if (strcmp(health, "degraded") && strcmp(health, "rebuilding"))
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

void advice_print_volume(struct json_object *volume)
{
	struct json_object *paths = json_object_object_get(volume, "paths");
	struct json_object *stats = json_object_object_get(volume, "stats");
	bool has_failed = state_is(volume, "failed");
	const char *name = state_text(volume, "name");
	char *lines = NULL;

	/* A failed volume no longer tries its paths, so their errors are stale. */
	for (size_t i = 0; !has_failed && i < json_object_array_length(paths); i++)
		add_line(&lines, about_path(name, json_object_array_get_idx(paths, i)));
	add_line(&lines, about_damage(name, NULL, stats));
	add_line(&lines, about_retries(name, stats));
	add_line(&lines, about_health(name, "the target's", volume));
	add_line(&lines, about_volume(name, volume));
	print_lines(lines);
}

void advice_print_export(struct json_object *export)
{
	struct json_object *hosts = json_object_object_get(export, "hosts");
	const char *name = state_text(export, "name");
	char *lines = NULL;

	for (size_t i = 0; i < json_object_array_length(hosts); i++) {
		struct json_object *host = json_object_array_get_idx(hosts, i);

		add_line(&lines, about_damage(name, state_text(host, "name"), host));
	}
	add_line(&lines, about_health(name, "its", export));
	add_line(&lines, about_lost_disk(name, export));
	print_lines(lines);
}
