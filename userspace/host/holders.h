/* SPDX-License-Identifier: GPL-2.0 */
/* The users of a disk that neither our mount table nor its "holders" in sysfs show. */
#ifndef RBLK_TOOL_HOLDERS_H
#define RBLK_TOOL_HOLDERS_H

#include <stdbool.h>

/*
 * Names on stderr those of @device and its partitions, and returns whether there
 * was one. It searches every process, so ask blockdev_name_holders() first.
 */
bool holders_name_hidden(const char *device);

#endif
