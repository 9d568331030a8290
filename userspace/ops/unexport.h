/* SPDX-License-Identifier: GPL-2.0 */
/* Removing an export. */
#ifndef RBLK_TOOL_OPS_UNEXPORT_H
#define RBLK_TOOL_OPS_UNEXPORT_H

#include "kernel/exports.h"

enum stop_mode {
	STOP_IF_UNUSED,
	STOP_FORCE,
	STOP_SUSPEND,
	/* At shutdown: hosts that could never resume are evicted, as a failure. */
	STOP_SUSPEND_OR_FORCE,
};

/* Whether it has hosts that could not resume after a stop */
bool unexport_would_strand_hosts(const struct export_state *export);

/* The caller has the lock of the name. Returns an exit status. */
int unexport(const char *name, enum stop_mode mode);

/* Likewise, unless it is in use, for one that is to be made anew. It keeps its reservation. */
int unexport_to_remake(const char *name);

/* At shutdown: side by side, and with STOP_SUSPEND_OR_FORCE. Returns an exit status. */
int unexport_all(void);

#endif
