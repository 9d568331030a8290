/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping udev off exported disks; see dist/udev/63-rblk-shield.rules. */
#ifndef RBLK_TOOL_SHIELD_H
#define RBLK_TOOL_SHIELD_H

/* Has udev look again at a device and its partitions, whose export has started or ended. */
void shield_refresh(const char *device);

/* Returns the disk that udev shields for the export @name, for the caller to free, or NULL. */
char *shield_find(const char *name);

#endif
