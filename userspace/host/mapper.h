/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Device-mapper's devices, each given by its folder in sysfs. Not through
 * libdevmapper, which waits for a udev that may have stopped.
 */
#ifndef RBLK_TOOL_MAPPER_H
#define RBLK_TOOL_MAPPER_H

#include <stdbool.h>

/* Does its table start with a target of that type? False for any other device. */
bool mapper_has_target(const char *dir, const char *type);

/* Returns whether it has gone. */
bool mapper_remove(const char *dir);

#endif
