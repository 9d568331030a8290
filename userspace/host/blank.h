/* SPDX-License-Identifier: GPL-2.0 */
/* Disks that hold nothing. Each returns an exit status. */
#ifndef RBLK_TOOL_HOST_BLANK_H
#define RBLK_TOOL_HOST_BLANK_H

/* Refuses one that is in use or holds anything, and says what. */
int blank_require(const char *device);

/* For a disk whose signatures have been removed, so that it passes that again */
int blank_erase_head(const char *device);

int blank_erase_all(const char *device);

#endif
