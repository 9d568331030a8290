/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which folder a running export or volume has had a file in. The record is of that
 * one instance, and says nothing of a later one with its name.
 */
#ifndef RBLK_TOOL_ORIGIN_H
#define RBLK_TOOL_ORIGIN_H

#include "config/entry.h"

/* Does nothing unless it is running. */
void origin_record(enum kind kind, const char *name, const char *dir);

/* Returns it for the caller to free, or NULL. */
char *origin_folder(enum kind kind, const char *name);
bool origin_is(enum kind kind, const char *name, const char *dir);

/* Returns the path of the file that it has now, for the caller to free, or NULL. */
char *origin_find_file(enum kind kind, const char *name);

#endif
