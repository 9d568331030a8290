/* SPDX-License-Identifier: GPL-2.0 */
/* Making an export. */
#ifndef RBLK_TOOL_OPS_EXPORT_H
#define RBLK_TOOL_OPS_EXPORT_H

#include "settings/export.h"

/*
 * Loads the module if it must. The keys must be loaded, and the caller has the lock
 * of the name. It finds the disk id and the disk group itself. Returns an exit status.
 */
int export_create(const char *name, const struct export_settings *settings);

#endif
