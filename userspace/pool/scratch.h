/* SPDX-License-Identifier: GPL-2.0 */
/* A temporary volume, formatted and mounted. Each returns an exit status, and may be repeated. */
#ifndef RBLK_TOOL_POOL_SCRATCH_H
#define RBLK_TOOL_POOL_SCRATCH_H

#include "pool/scratch-record.h"

enum scratch_removal {
	SCRATCH_IF_UNUSED,
	SCRATCH_BY_FORCE,	/* whoever still uses it gets I/O errors */
};

/* @wanted has what is asked for, and gets the rest. */
int scratch_make(struct scratch *wanted);

int scratch_remove(const char *folder, enum scratch_removal how);

/* Those of this host's earlier boots */
int scratch_remove_leftovers(void);

#endif
