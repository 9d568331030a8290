/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding one export or volume without reading the others. Between an upgrade and
 * the reload, the modules have no index; only this file's functions know of that.
 */
#ifndef RBLK_TOOL_KERNEL_INDEX_H
#define RBLK_TOOL_KERNEL_INDEX_H

#include "util/list.h"

/* Each returns the folder for the caller to free, or NULL if there is none of that name. */
char *index_export_dir(const char *name);
char *index_volume_dir(const char *name);

bool index_has_export(const char *name);

/* Returns the name of the volume whose disk is "/dev/NAME", for the caller to free, or NULL. */
char *index_volume_on(const char *kernel_path);

/* The folders of that export's attachments, in their natural order, and maybe of others. */
struct strings index_attachment_dirs(const char *export_name);

/* The names of all exports, in their natural order */
struct strings index_all_exports(void);

/* Likewise of those that index_add_user() may miss: mostly, the few that have no disk open. */
struct strings index_diskless_exports(void);

/* Adds the export that has the device with that sysfs folder open. Returns whether there is one. */
bool index_add_user(struct strings *names, const char *device_dir);

/* The names of all that may have, or may wait for, @device, in their natural order */
struct strings index_exports_near(const char *device);

/* Keeps in @ids only those that no export has. They must be legal. */
void index_drop_used_ids(struct strings *ids);

#endif
