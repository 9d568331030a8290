/* SPDX-License-Identifier: GPL-2.0 */
/* Making an export. */
#ifndef RBLK_TOOL_OPS_EXPORT_H
#define RBLK_TOOL_OPS_EXPORT_H

#include "kernel/exports.h"
#include "settings/export.h"

/*
 * Loads the module if it must. The keys must be loaded, and the caller has the lock
 * of the name. It finds the disk id and the disk group itself. Returns an exit status.
 * @lately may be NULL. One who makes many saves time by passing a suspended_list().
 */
int export_create(const char *name, const struct export_settings *settings,
		  const struct exports *lately);

#endif
