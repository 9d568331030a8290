/* SPDX-License-Identifier: GPL-2.0 */
/* The files of configfs and sysfs that Documentation/ABI/ describes. */
#ifndef RBLK_TOOL_CONTROL_H
#define RBLK_TOOL_CONTROL_H

#include "util/attr.h"

#define EXPORTS_DIR	CONFIGFS_DIR "/rblk/exports"
#define INITIATOR_DIR	"/sys/class/rblk"
#define TARGET_DIR	"/sys/class/rblk_target"
#define TARGET_PARAMS	"/sys/module/rblk_target/parameters"

/* Prints the kernel's reason for the failed write @err. Returns EXIT_FAILURE. */
int explain_export_error(const char *dir, const char *export_name, int err);
int explain_volume_error(const char *volume_name, int err);

/* Both return an exit status. The space-separated @choices are tried until one is taken. */
int set_export_option(const char *name, const char *option, const char *text);
int set_volume_option(const char *name, const char *option, const char *choices);

/* Both return the kernel's reason for the failed write @err, for the caller to free. */
char *describe_volume_error(const char *volume_name, int err);
char *describe_discover_error(int err);

#endif
