// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "host/blockdev.h"
#include "host/mounts.h"
#include "ops/holders.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

#define MAX_NAMED	10

struct search {
	struct udev_device *device;	/* a disk or a partition */
	const char *node;
	unsigned int count;
	struct namespaces namespaces;	/* those that have been searched */
};

/* Drivers that open a disk by a path, which they show in a file of their object. */
static const struct {
	const char *pattern;
	const char *prefix;		/* for the object's name */
	const char *parent;		/* of the folder that has that name */
} drivers[] = {
	{ "/sys/block/loop*/loop/backing_file", "the loop device /dev/", "/sys/block/" },
	{ "/sys/block/zram*/backing_dev", "/dev/", "/sys/block/" },
	{ CONFIGFS_DIR "/nvmet/subsystems/*/namespaces/*/device_path", "the NVMe target ",
	  CONFIGFS_DIR "/nvmet/subsystems/" },
	{ CONFIGFS_DIR "/target/core/*/*/udev_path", "the SCSI target's backstore ",
	  CONFIGFS_DIR "/target/core/" },
};

/* Takes over @text, parts of which any user may have chosen. */
static void name_holder(struct search *search, char *text)
{
	if (++search->count <= MAX_NAMED)
		note("%s %s", search->node, make_printable(text));
	free(text);
}

static void search_driver(struct search *search, size_t index)
{
	glob_t files = find_paths("%s", drivers[index].pattern);

	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *object = files.gl_pathv[i] + strlen(drivers[index].parent);
		char *path = attr_read("", files.gl_pathv[i]);

		if (blockdev_number(path) == udev_device_get_devnum(search->device))
			name_holder(search, format("is held by %s%.*s", drivers[index].prefix,
						   (int)strcspn(object, "/"), object));
		free(path);
	}
	globfree(&files);
}

static void search_mounts(struct search *search, const char *process_dir, const char *process)
{
	struct libmnt_iter *iter = or_exit(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_table *table = or_exit(mnt_new_table());
	char *file = format("%s/mountinfo", process_dir);
	struct libmnt_fs *fs;

	mnt_table_parse_file(table, file);
	while (!mnt_table_next_fs(table, iter, &fs))
		if (blockdev_carries(search->device, fs))
			name_holder(search, format("is mounted on %s in the mount namespace of %s",
						   mnt_fs_get_target(fs), process));
	free(file);
	mnt_unref_table(table);
	mnt_free_iter(iter);
}

/* Returns how @link of a process leads to the device @number, or NULL if it does not. */
static const char *use_through(const char *link, dev_t number)
{
	struct statx info;

	/* The file may be on a server that no longer answers. */
	if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_TYPE, &info))
		return NULL;
	if (S_ISBLK(info.stx_mode) && makedev(info.stx_rdev_major, info.stx_rdev_minor) == number)
		return "is open in";
	if (makedev(info.stx_dev_major, info.stx_dev_minor) == number)
		return "has a file system that is still used by";
	return NULL;
}

static void search_files(struct search *search, const char *process_dir, const char *process)
{
	glob_t links = find_paths("%s/{fd/*,map_files/*,cwd,root}", process_dir);
	const char *use = NULL;

	for (size_t i = 0; i < links.gl_pathc && !use; i++)
		use = use_through(links.gl_pathv[i], udev_device_get_devnum(search->device));
	if (use)
		name_holder(search, format("%s %s", use, process));
	globfree(&links);
}

static void search_processes(struct search *search)
{
	glob_t dirs = find_paths("/proc/[0-9]*");

	for (size_t i = 0; i < dirs.gl_pathc; i++) {
		const char *dir = dirs.gl_pathv[i];
		char *name = attr_read(dir, "comm");
		char *process = format("process %s (%s)", basename(dir), name ?: "?");
		char *namespace = format("%s/ns/mnt", dir);

		if (namespaces_add(&search->namespaces, namespace))
			search_mounts(search, dir, process);
		search_files(search, dir, process);
		free(namespace);
		free(process);
		free(name);
	}
	globfree(&dirs);
}

/* One that no process leads to still has its folder in /sys/fs. */
static void search_file_systems(struct search *search)
{
	const char *name = udev_device_get_sysname(search->device);
	glob_t dirs = find_paths("/sys/fs/{ext4,xfs,f2fs,btrfs/*/devices}/%s", name);

	if (dirs.gl_pathc)
		name_holder(search, format("has a file system that is kept alive by %s, or by %s",
					   "an overlay or a loop device on top of it",
					   "a mount namespace that no process is in"));
	globfree(&dirs);
}

static unsigned int search_device(struct udev_device *device)
{
	struct search search = { .device = device, .node = udev_device_get_devnode(device) };

	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		search_driver(&search, i);
	search_processes(&search);
	if (!search.count)
		search_file_systems(&search);
	if (search.count > MAX_NAMED)
		note("%s has %u more users", search.node, search.count - MAX_NAMED);
	free(search.namespaces.inodes);
	return search.count;
}

bool holders_name_hidden(const char *device)
{
	char *dir = blockdev_sysfs_dir(device);
	unsigned int count = 0;
	struct udev *udev;
	glob_t files;

	if (!dir)
		return false;
	udev = or_exit(udev_new());
	files = find_paths("%s/{dev,*/partition}", dir);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct udev_device *member;

		*strrchr(files.gl_pathv[i], '/') = '\0';
		member = udev_device_new_from_syspath(udev, files.gl_pathv[i]);
		if (member)
			count += search_device(member);
		udev_device_unref(member);
	}
	globfree(&files);
	udev_unref(udev);
	free(dir);
	return count;
}
