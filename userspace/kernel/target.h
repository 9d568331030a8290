/* SPDX-License-Identifier: GPL-2.0 */
/* What the target module needs around it. Each int is an exit status, and says what is amiss. */
#ifndef RBLK_TOOL_KERNEL_TARGET_H
#define RBLK_TOOL_KERNEL_TARGET_H

/* Mounts it at CONFIGFS_DIR, unless it is there. */
int require_configfs(void);

/* Creates the directory of the loaded target's state files, unless it is there. */
int require_state_dir(void);

/* Returns that directory, even while the target is not loaded, for the caller to free. */
char *state_dir_path(void);

#endif
