/* SPDX-License-Identifier: GPL-2.0 */
/* Reading files that may be missing. What is returned is the pile's. */
#ifndef RBLK_DOCTOR_SYSFS_H
#define RBLK_DOCTOR_SYSFS_H

#include "doctor/facts.h"

const char *sysfs_path(const char *dir, const char *name);
bool sysfs_has(const char *dir, const char *name);

/* Returns NULL if it cannot be read. */
const char *sysfs_text(const char *dir, const char *name);

bool sysfs_is(const char *dir, const char *name, const char *text);

/* Returns the number that the file starts with, or UNKNOWN if that is none or negative. */
long long sysfs_number(const char *dir, const char *name);

/* Returns the names that match the shell's @pattern, in order, and then NULL. */
const char **sysfs_list(const char *dir, const char *pattern);

/* Returns the path without links, for the caller to cut short, or NULL. */
char *sysfs_resolve(const char *dir, const char *name);

/* Cuts the last name off @path. Returns false if there is no other. */
bool sysfs_go_up(char *path);

#endif
