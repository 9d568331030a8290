// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <libmount.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "host/blockdev.h"
#include "pool/scratch-fs.h"
#include "util/file.h"
#include "util/format.h"
#include "util/message.h"
#include "util/program.h"

/* A record is read in one piece. */
#define LONGEST_FOLDER	1024

/* The volume reads as zeroes, so nothing need be discarded or zeroed. */
static const struct fs_type {
	const char *name;
	unsigned int least_mib;
	const char *mount_options;
	const char *mkfs[8];
} types[] = {
	{ "ext4", 8, "noinit_itable",
	  { "mkfs.ext4", "-q", "-F", "-m0", "-E",
	    "nodiscard,lazy_itable_init,lazy_journal_init" } },
	{ "xfs", 300, "", { "mkfs.xfs", "-q", "-f", "-K" } },
};

static const struct fs_type *find_type(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!strcmp(types[i].name, name))
			return &types[i];
	note("the type must be ext4 or xfs, not '%s'", name);
	return NULL;
}

int scratch_fs_check(const char *type, unsigned long long size)
{
	const struct fs_type *found = find_type(type);

	if (found && size / SZ_1M < found->least_mib)
		return misuse("%s needs at least %uM", type, found->least_mib);
	return found ? EXIT_SUCCESS : EXIT_MISUSE;
}

/* Adds @part to the canonical *@path, and follows it if it is there. */
static void descend(char **path, const char *part)
{
	char *real;

	append(path, strcmp(*path, "/") ? "/" : "", part);
	real = realpath(*path, NULL);
	if (real)
		replace(path, real);
	free(real);
}

int scratch_fs_resolve(const char *given, char **folder)
{
	char *parts = format("%s", given);

	*folder = *given == '/' ? format("/") : or_exit(realpath(".", NULL));
	for (char *rest = parts; rest;) {
		const char *part = strsep(&rest, "/");

		if (*part && strcmp(part, "."))
			descend(folder, part);
	}
	replace(&parts, *folder);
	make_printable(parts);
	if (!*given || strcmp(parts, *folder) || strlen(parts) > LONGEST_FOLDER ||
	    strstr(parts, "/../") || !strcmp(basename(parts), "..")) {
		note("'%s' cannot be a scratch folder", *given ? parts : "");
		free(parts);
		return EXIT_MISUSE;
	}
	free(parts);
	return EXIT_SUCCESS;
}

/* Not by stat(), which fails on a file system that has shut down. */
dev_t scratch_fs_mounted_at(const char *folder)
{
	struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
	struct libmnt_fs *fs = mnt_table_find_target(table, folder, MNT_ITER_BACKWARD);
	dev_t number = fs ? mnt_fs_get_devno(fs) : 0;

	mnt_unref_table(table);
	return number;
}

bool scratch_fs_would_hide(const char *folder)
{
	DIR *listing = opendir(folder);
	unsigned int count = 0;

	if (!listing)
		return false;
	/* Two are "." and "..". */
	while (count <= 2 && readdir(listing))
		count++;
	closedir(listing);
	return count > 2;
}

bool scratch_fs_is_orphan(dev_t number)
{
	char *dir = format("/sys/dev/block/%u:%u", major(number), minor(number));
	bool is_orphan = major(number) && access(dir, F_OK);

	free(dir);
	return is_orphan;
}

/* A pool that has promised too much can fill up at any moment, which is no fault of this host. */
static int explain_errno(const char *action, const char *folder)
{
	int err = errno;

	note("cannot %s %s: %s", action, folder, strerror(err));
	return err == EIO || err == ENOSPC || err == EROFS ? EXIT_BUSY : EXIT_FAILURE;
}

int scratch_fs_make(const struct scratch *scratch, const char *device)
{
	const struct fs_type *type = find_type(scratch->type);
	struct strings words = {};

	if (!type)
		return EXIT_FAILURE;
	strings_add_array(&words, type->mkfs);
	strings_add(&words, device);
	return program_run_as(&words, NULL, EXIT_BUSY);
}

int scratch_fs_mount(const struct scratch *scratch, const char *device)
{
	const struct fs_type *type = find_type(scratch->type);
	const char *folder = scratch->folder;

	if (!type)
		return EXIT_FAILURE;
	if (file_make_folders_of(folder) || (mkdir(folder, 0755) && errno != EEXIST))
		return fail("cannot make %s: %s", folder, strerror(errno));
	if (mount(device, folder, type->name, MS_NOSUID | MS_NODEV, type->mount_options))
		return explain_errno("mount the volume on", folder);
	return EXIT_SUCCESS;
}

/* A user may be able to rename a folder above it, and so lead the path elsewhere. */
int scratch_fs_hand_over(const struct scratch *scratch, const char *device)
{
	int fd = open(scratch->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int status = EXIT_SUCCESS;
	struct stat info;

	if (fd < 0 || fstat(fd, &info) || info.st_dev != blockdev_number(device)) {
		status = fail("%s no longer leads to %s", scratch->folder, device);
	} else {
		/* It would be in the way of an owner who empties the folder. */
		unlinkat(fd, "lost+found", AT_REMOVEDIR);
		if (fchmod(fd, 0700) || fchown(fd, scratch->uid, scratch->gid) || syncfs(fd))
			status = explain_errno("set the owner of", scratch->folder);
	}
	if (fd >= 0)
		close(fd);
	return status;
}
