/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a reload has taken out of the kernel, and has yet to put back. It is kept in
 * RUN_DIR, so that one which fails or is killed can be run again. Each int is an exit
 * status.
 */
#ifndef RBLK_TOOL_KERNEL_SAVED_H
#define RBLK_TOOL_KERNEL_SAVED_H

#include "kernel/exports.h"

/* @origin is the folder of its file, or NULL. */
int saved_add_export(const struct export_state *export, const char *origin);
struct strings saved_names(void);
bool saved_has_export(const char *name);

/* Fills in @settings, as export_create() takes them, and *@origin. The caller frees both. */
int saved_read_export(const char *name, struct export_settings *settings, char **origin);
int saved_forget_export(const char *name);

/* The parameters of the target module, which must be loaded */
int saved_add_options(void);

/* Returns them as modprobe takes them, for the caller to free, or NULL. */
char *saved_read_options(void);

/* Returns that one of them, for the caller to free, or NULL. */
char *saved_state_dir(void);

/* Fails if the module has been loaded by other means, and keeps its state elsewhere. */
int saved_require_state_dir(void);
int saved_forget_options(void);

#endif
