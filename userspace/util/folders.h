/* SPDX-License-Identifier: GPL-2.0 */
/* The tool's own folders. */
#ifndef RBLK_TOOL_UTIL_FOLDERS_H
#define RBLK_TOOL_UTIL_FOLDERS_H

#define CONFIG_DIR	"/etc/rblk"
#define RUN_DIR		"/run/rblk"

#endif
