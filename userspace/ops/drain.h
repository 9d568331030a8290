/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting at shutdown for hosts that may be on their way down too. */
#ifndef RBLK_TOOL_DRAIN_H
#define RBLK_TOOL_DRAIN_H

#include <stdbool.h>

#include "kernel/exports.h"

/* Is a host that may write connected to it? */
bool drain_has_writer(const struct export_state *export);

/*
 * Returns when no export has such a host, after @seconds, or at SIGTERM or
 * SIGINT. Those then stay blocked, since they may come twice.
 */
void drain_exports(unsigned int seconds);

#endif
