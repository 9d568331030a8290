/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a disk by the id that it has of its own. */
#ifndef RBLK_TOOL_LOCATE_H
#define RBLK_TOOL_LOCATE_H

#include <stdbool.h>
#include <sys/types.h>

/* When a disk appeared, by two numbers that the kernel hands out in turn. */
struct arrival {
	ino_t folder;			/* in sysfs */
	unsigned long long medium;	/* always 0 before Linux 5.15 */
};

/* Every disk is newer than this. */
#define ANY_ARRIVAL	((struct arrival) {})

/* Only disks which appear from now on are newer than the result. */
struct arrival locate_newest(void);

/*
 * Sets *@device, for the caller to free, or to NULL if no disk has that id. Returns
 * an exit status: it fails if several have.
 */
int locate_disk(const char *id, struct arrival newer_than, char **device);

/* Does the absolute @path lead to whichever disk the kernel finds in that turn? */
bool locate_is_kernel_name(const char *path);

/* Is a file with this @path and a disk id for the disk with that id, wherever it is? */
bool locate_yields_to_id(const char *path);

#endif
