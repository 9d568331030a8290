/* SPDX-License-Identifier: GPL-2.0 */
/* A scratch volume's file system, and its folder. Each int is an exit status. */
#ifndef RBLK_TOOL_POOL_SCRATCH_FS_H
#define RBLK_TOOL_POOL_SCRATCH_FS_H

#include <sys/types.h>

#include "pool/scratch-record.h"

#define DEFAULT_SCRATCH_TYPE	"ext4"

/* Refuses a type that is not known, and a size that is too small for it. */
int scratch_fs_check(const char *type, unsigned long long size);

/* The folder need not exist. Sets *@folder, for the caller to free. */
int scratch_fs_resolve(const char *given, char **folder);

/* The number of the file system that is mounted right there, or 0 */
dev_t scratch_fs_mounted_at(const char *folder);

/* Does it hold anything? */
bool scratch_fs_would_hide(const char *folder);

/* Has that mounted file system lost its disk, as after a forced detach? */
bool scratch_fs_is_orphan(dev_t number);

int scratch_fs_make(const struct scratch *scratch, const char *device);

/* Makes the folder if it must. */
int scratch_fs_mount(const struct scratch *scratch, const char *device);

/* Gives the mounted file system to its owner, and to nobody else. */
int scratch_fs_hand_over(const struct scratch *scratch, const char *device);

#endif
