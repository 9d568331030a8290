/* SPDX-License-Identifier: GPL-2.0 */
/* Block devices. */
#ifndef RBLK_TOOL_BLOCKDEV_H
#define RBLK_TOOL_BLOCKDEV_H

#include <libmount.h>
#include <libudev.h>
#include <stdbool.h>

/* Returns 0 unless @path is a block device. */
dev_t blockdev_number(const char *path);

/* Returns an exit status; on success the caller frees the canonical *@path. */
int blockdev_resolve(const char *given, char **path);

/*
 * Returns the kernel's "/dev/NAME" for the device, whatever node or link @path
 * is, for the caller to free; or NULL if it has none.
 */
char *blockdev_kernel_path(const char *path);

/*
 * Returns udev's link to the device that names the disk itself and not its
 * place or its contents, for the caller to free; or NULL if it has none.
 */
char *blockdev_lasting_link(const char *path);

/* Returns its directory in sysfs, for the caller to free; or NULL if it is no block device. */
char *blockdev_sysfs_dir(const char *path);

/* The id of such a drive says nothing of what is in it. */
bool blockdev_is_removable(const char *path);

/* The sysfs directories of whole disks, from the top down. */
struct disk_stack {
	char **dirs;
	size_t count;
};

/* The device's disk and all that it is built on; empty if it is no block device. */
struct disk_stack blockdev_stack(const char *path);
void blockdev_stack_free(struct disk_stack *stack);

bool blockdev_carries(struct udev_device *device, struct libmnt_fs *fs);

#endif
