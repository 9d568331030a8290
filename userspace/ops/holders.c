// SPDX-License-Identifier: GPL-2.0
#include "host/blockdev.h"
#include "kernel/exports.h"
#include "kernel/index.h"
#include "ops/holders.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

static void name_mount(const char *node, struct libmnt_fs *fs)
{
	char *folder = format("%s", mnt_fs_get_target(fs));

	note("%s is mounted on %s", node, make_printable(folder));
	free(folder);
}

/* @parse fills a table from the kernel's list of mounts or of swap areas. */
static int name_file_systems(struct udev_device *device,
			     int (*parse)(struct libmnt_table *table, const char *file))
{
	struct libmnt_iter *iter = or_exit(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_table *table = or_exit(mnt_new_table());
	const char *node = udev_device_get_devnode(device);
	struct libmnt_fs *fs;
	int count = 0;

	parse(table, NULL);
	while (!mnt_table_next_fs(table, iter, &fs)) {
		if (!blockdev_carries(device, fs))
			continue;
		if (mnt_fs_is_swaparea(fs))
			note("%s is in use as swap", node);
		else
			name_mount(node, fs);
		count++;
	}
	mnt_unref_table(table);
	mnt_free_iter(iter);
	return count;
}

static void name_stacked_device(struct udev_device *device, const char *holder_dir)
{
	const char *node = udev_device_get_devnode(device);
	char *mapper_name = attr_read(holder_dir, "dm/name");

	if (mapper_name)
		note("%s is held by /dev/mapper/%s", node, mapper_name);
	else
		note("%s is held by /dev/%s", node, basename(holder_dir));
	free(mapper_name);
}

static int name_stacked_devices(struct udev_device *device)
{
	glob_t holders = find_paths("%s/holders/*", udev_device_get_syspath(device));
	int count;

	for (count = 0; count < (int)holders.gl_pathc; count++)
		name_stacked_device(device, holders.gl_pathv[count]);
	globfree(&holders);
	return count;
}

static int name_exports(struct udev_device *device)
{
	const char *node = udev_device_get_devnode(device);
	struct exports exports = exports_read_bare(index_exports_near(node));
	int count = 0;

	for (size_t i = 0; i < exports.count; i++) {
		const struct export_state *export = &exports.items[i];

		if (export_is(export, EXPORT_STOPPED) ||
		    blockdev_number(export->settings.device) != udev_device_get_devnum(device))
			continue;
		note("%s is exported as %s", node, export->name);
		count++;
	}
	exports_free(&exports);
	return count;
}

static int name_own_holders(struct udev_device *device)
{
	int count;

	if (!device)
		return 0;
	count = name_file_systems(device, mnt_table_parse_mtab);
	count += name_file_systems(device, mnt_table_parse_swaps);
	count += name_stacked_devices(device);
	return count + name_exports(device);
}

/* An enumeration under a parent includes the parent. */
static int name_holders_with_partitions(struct udev *udev, struct udev_device *device)
{
	struct udev_enumerate *family = or_exit(udev_enumerate_new(udev));
	struct udev_list_entry *entry;
	int count = 0;

	udev_enumerate_add_match_subsystem(family, "block");
	udev_enumerate_add_match_parent(family, device);
	udev_enumerate_scan_devices(family);
	udev_list_entry_foreach(entry, udev_enumerate_get_list_entry(family)) {
		struct udev_device *member;

		member = udev_device_new_from_syspath(udev, udev_list_entry_get_name(entry));
		count += name_own_holders(member);
		udev_device_unref(member);
	}
	udev_enumerate_unref(family);
	return count;
}

bool holders_name(const char *path)
{
	struct udev *udev = or_exit(udev_new());
	struct udev_device *device = udev_device_new_from_devnum(udev, 'b', blockdev_number(path));
	int count = 0;

	if (device) {
		struct udev_device *disk;

		disk = udev_device_get_parent_with_subsystem_devtype(device, "block", "disk");
		count = name_own_holders(disk);
		count += name_holders_with_partitions(udev, device);
	}
	udev_device_unref(device);
	udev_unref(udev);
	return count;
}
