/* SPDX-License-Identifier: GPL-2.0 */
/* A holder is whatever on this host keeps a block device in use. */
#ifndef RBLK_TOOL_OPS_HOLDERS_H
#define RBLK_TOOL_OPS_HOLDERS_H

#include <stdbool.h>

/*
 * Names on stderr each mount, swap area, stacked device and export that holds
 * @device, one of its partitions, or the disk that it is a partition of.
 * Returns whether there was one.
 */
bool holders_name(const char *device);

/*
 * Likewise for the holders of @device and its partitions that neither our mount
 * table nor sysfs shows. It searches every process, so ask holders_name() first.
 */
bool holders_name_hidden(const char *device);

#endif
