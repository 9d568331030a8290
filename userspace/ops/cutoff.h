/* SPDX-License-Identifier: GPL-2.0 */
/* Naming the hosts that a change of an export's grants or key has disconnected. */
#ifndef RBLK_TOOL_OPS_CUTOFF_H
#define RBLK_TOOL_OPS_CUTOFF_H

#include "kernel/exports.h"

/* After the change. Takes over @before, which is from hosts_read() before it. */
void cutoff_report(const char *name, struct hosts *before);

#endif
