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

/* In bytes */
struct thin_use {
	unsigned long long data_size, data_used;
	unsigned long long metadata_size, metadata_used;
	bool is_out_of_data;
	bool is_damaged;	/* it has failed, is read-only or needs a check */
};

/*
 * For root. Returns false unless the device that is called @name is a thin pool. This
 * waits while the pool's disk hangs.
 */
bool mapper_read_thin_use(const char *name, struct thin_use *use);

/* Returns whether it has gone. */
bool mapper_remove(const char *dir);

#endif
