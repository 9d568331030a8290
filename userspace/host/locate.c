// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <libudev.h>
#include <sys/stat.h>

#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/locate.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

/* A loop device outlasts its files, and has a new folder "loop" for each. */
static struct arrival arrival_of(const char *disk_dir)
{
	struct arrival arrival = { .medium = attr_read_number(disk_dir, "diskseq") };
	char *loop_dir = format("%s/loop", disk_dir);
	struct stat info;

	if (!stat(loop_dir, &info) || !stat(disk_dir, &info))
		arrival.folder = info.st_ino;
	free(loop_dir);
	return arrival;
}

struct arrival locate_newest(void)
{
	glob_t disks = find_paths("/sys/block/*");
	struct arrival newest = {};

	for (size_t i = 0; i < disks.gl_pathc; i++) {
		struct arrival arrival = arrival_of(disks.gl_pathv[i]);

		if (arrival.folder > newest.folder)
			newest.folder = arrival.folder;
		if (arrival.medium > newest.medium)
			newest.medium = arrival.medium;
	}
	globfree(&disks);
	return newest;
}

/* A partition is as old as its disk. */
static bool is_newer(const char *dir, bool is_partition, struct arrival than)
{
	char *disk_dir = format("%s%s", dir, is_partition ? "/.." : "");
	struct arrival arrival = arrival_of(disk_dir);

	free(disk_dir);
	return arrival.folder > than.folder || arrival.medium > than.medium;
}

/* The id of a partition or a loop device takes I/O, which can hang. So ask only the likely. */
static bool is_candidate(struct udev_device *device, const char *id, struct arrival newer_than)
{
	const char *dir = udev_device_get_syspath(device), *name = udev_device_get_sysname(device);
	bool is_partition = attr_read_number(dir, "partition");

	if (!udev_device_get_devnode(device) || !attr_read_number(dir, "size") ||
	    !is_newer(dir, is_partition, newer_than) || skip_prefix(name, "rblk"))
		return false;
	if (skip_prefix(id, "part-"))
		return is_partition;
	return is_partition == !!strstr(id, ":p") &&
	       !skip_prefix(id, "loop-") == !skip_prefix(name, "loop");
}

int locate_disk(const char *id, struct arrival newer_than, char **device)
{
	struct udev *udev = or_exit(udev_new());
	struct udev_enumerate *all = or_exit(udev_enumerate_new(udev));
	struct udev_list_entry *entry;
	int count = 0;

	*device = NULL;
	udev_enumerate_add_match_subsystem(all, "block");
	udev_enumerate_scan_devices(all);
	udev_list_entry_foreach(entry, udev_enumerate_get_list_entry(all)) {
		struct udev_device *each;

		each = udev_device_new_from_syspath(udev, udev_list_entry_get_name(entry));
		if (each && is_candidate(each, id, newer_than) &&
		    diskid_matches(udev_device_get_devnode(each), id)) {
			append(device, ", ", udev_device_get_devnode(each));
			count++;
		}
		udev_device_unref(each);
	}
	udev_enumerate_unref(all);
	udev_unref(udev);
	if (count <= 1)
		return EXIT_SUCCESS;

	note("more than one disk has the id %s: %s", id, *device);
	free(*device);
	*device = NULL;
	return EXIT_FAILURE;
}

bool locate_is_kernel_name(const char *path)
{
	static const char *const numbered[] = {
		"/dev/block/", "/dev/disk/by-diskseq/", "/dev/fd/", "/proc/",
	};
	struct stat info;
	char *kernel_path;
	bool is_same;

	for (size_t i = 0; i < ARRAY_SIZE(numbered); i++)
		if (skip_prefix(path, numbered[i]))
			return true;
	if (lstat(path, &info) || !S_ISBLK(info.st_mode))
		return false;

	/* Without udev, /dev/mapper has nodes and not links. */
	kernel_path = blockdev_kernel_path(path);
	is_same = !kernel_path || !strcmp(basename(kernel_path), basename(path));
	free(kernel_path);
	return is_same;
}

/*
 * A link says which disk is meant, and may be all that tells it from one with the same
 * id. So only a name that the kernel hands out in turn, and that may be absent, gives way.
 */
bool locate_yields_to_id(const char *path)
{
	static const char *const names[] = {
		"/dev/[sv]d[a-z]*", "/dev/xvd[a-z]*", "/dev/nvme[0-9]*", "/dev/loop[0-9]*",
		"/dev/md[0-9]*", "/dev/dm-[0-9]*", "/dev/mmcblk[0-9]*", "/dev/pmem[0-9]*",
	};
	struct stat info;

	if (!lstat(path, &info))
		return locate_is_kernel_name(path);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!fnmatch(names[i], path, FNM_PATHNAME))
			return true;
	return false;
}
