/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's volumes, and their paths. Each structure owns its strings, which are
 * "" for none. A state stays the kernel's word, as an export's does.
 */
#ifndef RBLK_TOOL_KERNEL_VOLUMES_H
#define RBLK_TOOL_KERNEL_VOLUMES_H

#include <string.h>

#include "kernel/stats.h"
#include "settings/volume.h"
#include "util/field.h"
#include "util/map.h"

enum volume_phase {
	VOLUME_LIVE,
	VOLUME_RECONNECTING,
	VOLUME_OFFLINE,
	VOLUME_FAILED,
	NR_VOLUME_PHASES
};

enum path_phase {
	PATH_CONNECTING,
	PATH_UP,
	PATH_DOWN,
	PATH_BACKING_OFF,
	NR_PATH_PHASES
};

struct path_state {
	char *address;
	char *adapter;
	char *state;
	char *error;
	char *source;
	unsigned long long connects;
	unsigned long long commands;
};

struct paths {
	struct path_state *items;
	size_t count;
};

struct volume_state {
	char *name;
	char *export;
	char *device;			/* in /dev */
	char *uuid;			/* only root sees it */
	struct volume_settings settings;
	char *state;
	unsigned long long size;
	char *error;
	bool unflushed;
	struct optional_number unflushed_bytes;
	struct optional_number replay_memory;
	bool replaying;
	char *target_release;
	char *protection;
	unsigned long long waiting_ms;
	char *health;
	struct paths paths;
	struct volume_stats stats;
};

struct volumes {
	struct volume_state *items;
	size_t count;
	struct map by_name;
};

extern const char *const volume_phase_names[NR_VOLUME_PHASES];
extern const char *const path_phase_names[NR_PATH_PHASES];
extern const struct field volume_fields[];
extern const struct field path_fields[];

static inline bool volume_is(const struct volume_state *volume, enum volume_phase phase)
{
	return !strcmp(volume->state, volume_phase_names[phase]);
}

static inline bool path_is(const struct path_state *path, enum path_phase phase)
{
	return !strcmp(path->state, path_phase_names[phase]);
}

/* There are none if the module is not loaded. */
struct volumes volumes_read_all(void);

/* One or none, at a cost that the others do not add to */
struct volumes volumes_read_named(const char *name);

/* Takes over @volume. */
void volumes_add(struct volumes *volumes, const struct volume_state *volume);
void volumes_free(struct volumes *volumes);

/* Each returns the first that matches, or NULL. */
struct volume_state *volumes_find(const struct volumes *volumes, const char *name);
struct volume_state *volumes_find_device(const struct volumes *volumes, const char *device);

/* There are none if there is no such volume. */
struct paths paths_read(const char *volume_name);
void paths_free(struct paths *paths);

/* Returns ADDR:PORT[@SOURCE], as a SPEC has it, for the caller to free. */
char *path_label(const struct path_state *path);

#endif
