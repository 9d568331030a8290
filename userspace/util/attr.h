/* SPDX-License-Identifier: GPL-2.0 */
/* Small files that are read and written whole, as those of sysfs and configfs are. */
#ifndef RBLK_TOOL_UTIL_ATTR_H
#define RBLK_TOOL_UTIL_ATTR_H

#include <glob.h>

#include <common/shim.h>

#include "util/list.h"

#define CONFIGFS_DIR	"/sys/kernel/config"

/*
 * Returns the text without its final newline, for the caller to free, or NULL
 * with errno set.
 */
char *attr_read(const char *dir, const char *name);

/* Returns 0 if the file cannot be read. */
unsigned long long attr_read_number(const char *dir, const char *name);

/* Returns 0 or a negative errno. */
int attr_write(const char *dir, const char *name, const char *text);

/* Adds the names that start with no dot, in any order. Returns 0 or a negative errno. */
int folder_list(const char *dir, struct strings *names);

/* Returns the paths that match a pattern, which may have {a,b}, in order and for globfree(). */
__printf(1, 2) glob_t find_paths(const char *fmt, ...);

#endif
