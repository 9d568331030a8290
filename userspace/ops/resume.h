/* SPDX-License-Identifier: GPL-2.0 */
/* Moving an export whose disk has gone onto that disk, now that it is back. */
#ifndef RBLK_TOOL_RESUME_H
#define RBLK_TOOL_RESUME_H

#include "kernel/exports.h"

/*
 * Its keys, settings and hosts stay, even after a failure, so it can be tried
 * again. The caller has the lock of its name. Returns an exit status.
 */
int resume_export(const struct export_state *export, const char *device);

#endif
