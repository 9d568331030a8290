/* SPDX-License-Identifier: GPL-2.0 */
/* Files that their names keep from being read, but that were probably meant to be. */
#ifndef RBLK_TOOL_STRAY_H
#define RBLK_TOOL_STRAY_H

#include "config/config.h"

/* Is @file, which is not read, named like one that @config covers, and no backup? */
bool stray_is_covered(const struct config *config, enum kind kind, const char *file);

/* Returns the name of a file that may be the one that @name has lost, or NULL. */
const char *stray_find(const struct config *config, enum kind kind, const char *name);

/* Both return a string for the caller to free. */
char *stray_path(const struct config *config, enum kind kind, const char *file);
char *stray_explain(const struct config *config, enum kind kind, const char *file);

#endif
