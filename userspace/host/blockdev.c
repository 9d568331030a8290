// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "host/blockdev.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/list.h"
#include "util/message.h"

dev_t blockdev_number(const char *path)
{
	struct stat info;

	return path && !stat(path, &info) && S_ISBLK(info.st_mode) ? info.st_rdev : 0;
}

static void suggest_device(const char *prefix, const char *given, const char *suffix)
{
	char *path = format("%s%s%s", prefix, given, suffix);

	if (blockdev_number(path))
		note("did you mean %s?", path);
	free(path);
}

static void suggest_loop_device(const char *given)
{
	char *word = shell_quote(given);

	note("this makes one of a file: losetup --find --show --direct-io=on %s", word);
	free(word);
}

static int refuse_non_device(const char *given, mode_t mode)
{
	note("%s is not a block device", given);
	if (S_ISREG(mode))
		suggest_loop_device(given);
	else if (S_ISDIR(mode))
		note("rblk serves disks, not folders; 'lsblk' lists them");
	else
		suggest_device("", given, "n1");	/* for an NVMe controller */
	return EXIT_FAILURE;
}

int blockdev_resolve(const char *given, char **path)
{
	struct stat info;

	if (stat(given, &info)) {
		if (errno != ENOENT)
			return fail("cannot use %s: %s", given, strerror(errno));
		note("%s does not exist", given);
		suggest_device("/dev/", given, "");
		return EXIT_FAILURE;
	}
	if (!S_ISBLK(info.st_mode))
		return refuse_non_device(given, info.st_mode);
	*path = realpath(given, NULL);
	return *path ? EXIT_SUCCESS : fail("cannot use %s: %s", given, strerror(errno));
}

char *blockdev_sysfs_dir(const char *path)
{
	dev_t number = blockdev_number(path);

	return number ? format("/sys/dev/block/%u:%u", major(number), minor(number)) : NULL;
}

bool blockdev_is_removable(const char *path)
{
	char *dir = blockdev_sysfs_dir(path);
	bool removable = dir && attr_read_number(dir, "removable");

	free(dir);
	return removable;
}

char *blockdev_kernel_path(const char *path)
{
	struct udev *udev = or_exit(udev_new());
	struct udev_device *device = udev_device_new_from_devnum(udev, 'b', blockdev_number(path));
	char *result = device ? format("%s", udev_device_get_devnode(device)) : NULL;

	udev_device_unref(device);
	udev_unref(udev);
	return result;
}

static const char *find_link(struct udev_device *device, const char *kind)
{
	struct udev_list_entry *entry;

	udev_list_entry_foreach(entry, udev_device_get_devlinks_list_entry(device)) {
		const char *link = udev_list_entry_get_name(entry);

		if (skip_prefix(skip_prefix(link, "/dev/disk/by-id/") ?: "", kind))
			return link;
	}
	return NULL;
}

char *blockdev_lasting_link(const char *path)
{
	static const char *const kinds[] = {
		"dm-uuid-", "md-uuid-", "wwn-", "nvme-eui.", "nvme-", "scsi-", "ata-", "virtio-",
	};
	struct udev *udev = or_exit(udev_new());
	struct udev_device *device = udev_device_new_from_devnum(udev, 'b', blockdev_number(path));
	const char *link = NULL;
	char *result;

	for (size_t i = 0; device && !link && i < ARRAY_SIZE(kinds); i++)
		link = find_link(device, kinds[i]);
	result = link ? format("%s", link) : NULL;
	udev_device_unref(device);
	udev_unref(udev);
	return result;
}

static void stack_add(struct disk_stack *stack, const char *device_dir)
{
	char *partition = attr_read(device_dir, "partition");
	char *disk = format("%s%s", device_dir, partition ? "/.." : "");
	char *dir = realpath(disk, NULL);

	if (dir) {
		stack->dirs = grow(stack->dirs, stack->count, sizeof(dir));
		stack->dirs[stack->count++] = dir;
	}
	free(disk);
	free(partition);
}

struct disk_stack blockdev_stack(const char *path)
{
	char *top = blockdev_sysfs_dir(path);
	struct disk_stack stack = {};

	if (top)
		stack_add(&stack, top);
	free(top);
	for (size_t i = 0; i < stack.count; i++) {
		glob_t below = find_paths("%s/slaves/*", stack.dirs[i]);

		for (size_t j = 0; j < below.gl_pathc; j++)
			stack_add(&stack, below.gl_pathv[j]);
		globfree(&below);
	}
	return stack;
}

void blockdev_stack_free(struct disk_stack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		free(stack->dirs[i]);
	free(stack->dirs);
}

/* btrfs reports a device number of its own making, so the source counts too. */
bool blockdev_carries(struct udev_device *device, struct libmnt_fs *fs)
{
	const char *source = mnt_fs_get_srcpath(fs);
	dev_t number = udev_device_get_devnum(device);

	return mnt_fs_get_devno(fs) == number ||
	       (source && !strncmp(source, "/dev/", strlen("/dev/")) &&
		blockdev_number(source) == number);
}
