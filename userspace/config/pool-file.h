/* SPDX-License-Identifier: GPL-2.0 */
/* The pools' files; see rblk.conf(5). */
#ifndef RBLK_TOOL_CONFIG_POOL_FILE_H
#define RBLK_TOOL_CONFIG_POOL_FILE_H

#include "settings/input.h"
#include "settings/pool.h"
#include "util/folders.h"

#define POOLS_CONFIG_DIR	CONFIG_DIR "/pools"
#define UNRESOLVED_FORMAT	"cannot resolve '%s', which %s allows"

/* It owns its strings. */
struct pool_file {
	char *name;
	char *path;
	char *fault;		/* or NULL; with one, the settings may be unset */
	struct key_gaps gaps;
	struct pool_settings settings;
};

struct pool_files {
	struct pool_file *items;
	size_t count;
};

enum pool_reading {
	POOL_FULLY,		/* which loads its keys, and resolves its host names */
	POOL_AT_A_GLANCE,	/* with the gaps of one who only looks */
};

/* Returns a string for the caller to free. */
char *pool_file_path(const char *name);

/* Those of every pool, or if @only is not NULL, that one's. Each has its own fault. */
struct pool_files pool_files_read(const char *only, enum pool_reading reading);
void pool_files_free(struct pool_files *files);

/* Returns NULL if there is none. */
const struct pool_file *pool_files_find(const struct pool_files *files, const char *name);

/* Names the fault of each that would be read. Returns an exit status. */
int pool_files_check(const char *only);

/* Says why its settings cannot be used, if they cannot. Returns an exit status. */
int pool_file_require_usable(const struct pool_file *file);

#endif
