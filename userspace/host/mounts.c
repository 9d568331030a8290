// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <libmount.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "host/mounts.h"
#include "util/format.h"
#include "util/list.h"
#include "util/message.h"

#define OUR_NAMESPACE	"/proc/self/ns/mnt"

/* The way back from another namespace, whose /proc may not show this process */
struct home {
	int namespace;
	int root;
	int proc;
};

struct scan {
	struct mounts mounts;
	struct namespaces seen;
};

static int open_or_exit(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		exit(fail("cannot open %s: %s", path, strerror(errno)));
	return fd;
}

static const struct home *home(void)
{
	static struct home files;
	static bool is_open;

	if (!is_open) {
		files.namespace = open_or_exit(OUR_NAMESPACE);
		files.root = open_or_exit("/");
		files.proc = open_or_exit("/proc");
		is_open = true;
	}
	return &files;
}

static FILE *open_in_proc(const char *path)
{
	return fdopen(openat(home()->proc, path, O_RDONLY | O_CLOEXEC), "r");
}

/* Returns 0 or a negative errno. */
static int enter(const char *namespace)
{
	int fd, err;

	home();
	if (!namespace)
		return 0;
	fd = open(namespace, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = setns(fd, CLONE_NEWNS) ? -errno : 0;
	close(fd);
	return err;
}

static void leave(const char *namespace)
{
	if (namespace &&
	    (setns(home()->namespace, CLONE_NEWNS) || fchdir(home()->root) || chroot(".")))
		exit(fail("cannot return to this mount namespace: %s", strerror(errno)));
}

/* Without a word to the server of a network file system, which may be dead */
static bool look_up(const char *path, struct statx *info)
{
	return !statx(AT_FDCWD, path, AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, STATX_TYPE, info);
}

/* Returns -1 if @path leads nowhere. statx() would say too, but only since Linux 5.8. */
static int mount_id_of(const char *path)
{
	int fd = open(path, O_PATH | O_CLOEXEC), id = -1;
	char line[64], *name;
	FILE *info;

	if (fd < 0)
		return -1;
	name = format("self/fdinfo/%d", fd);
	info = open_in_proc(name);
	if (!info)
		exit(fail("cannot read /proc/%s: %s", name, strerror(errno)));
	while (fgets(line, sizeof(line), info))
		if (skip_prefix(line, "mnt_id:"))
			id = (int)strtol(skip_prefix(line, "mnt_id:"), NULL, 10);
	fclose(info);
	free(name);
	close(fd);
	return id;
}

/* By way of its mount, since btrfs and overlays give files other numbers than their own. */
bool mounts_locate(const struct mounts *mounts, const char *path, struct place *place)
{
	struct statx info;
	int id;

	if (*path != '/' || !look_up(path, &info))
		return false;
	if (S_ISBLK(info.stx_mode)) {
		*place = (struct place) { makedev(info.stx_rdev_major, info.stx_rdev_minor), true };
		return true;
	}
	id = mount_id_of(path);
	for (size_t i = 0; i < mounts->count; i++) {
		if (mounts->items[i].id == id) {
			*place = (struct place) { mounts->items[i].number };
			return true;
		}
	}
	return false;
}

static bool is_empty_folder(const char *path)
{
	DIR *folder = opendir(path);
	int entries = 0;

	if (!folder)
		return false;
	while (entries <= 2 && readdir(folder))
		entries++;
	closedir(folder);
	return entries <= 2;
}

/*
 * The kernel shows paths as they were given. They may have been relative, or
 * have led into a mount that has left only its mount point. Cuts up @paths.
 */
static void add_sources(const struct mounts *mounts, struct mount *mount, char *paths)
{
	while (paths) {
		const char *path = strsep(&paths, ":");
		struct place place;

		if (!*path)
			continue;
		if (!mounts_locate(mounts, path, &place)) {
			mount->has_lost_source = true;
			continue;
		}
		if (!strcmp(mount->type, "overlay") && is_empty_folder(path))
			mount->has_lost_source = true;
		mount->sources = grow(mount->sources, mount->nr_sources, sizeof(place));
		mount->sources[mount->nr_sources++] = place;
	}
}

static void find_sources(const struct mounts *mounts, struct mount *mount, struct libmnt_fs *fs)
{
	/* An overlay's workdir is beside its upperdir, and is never empty. */
	static const char *const prefixes[] = {
		"lowerdir=", "lowerdir+=", "datadir+=", "workdir=", "logdev=", "rtdev=", "device=",
	};
	char *source = format("%s", mnt_fs_get_source(fs) ?: "");
	char *options = format("%s", mnt_fs_get_fs_options(fs) ?: "");

	if (*source == '/' && !mnt_fs_is_netfs(fs))
		add_sources(mounts, mount, source);
	for (char *rest = options; rest;) {
		char *option = strsep(&rest, ",");

		for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
			if (skip_prefix(option, prefixes[i]))
				add_sources(mounts, mount, option + strlen(prefixes[i]));
	}
	free(options);
	free(source);
}

static void add_mount(struct mounts *mounts, const char *namespace, struct libmnt_fs *fs)
{
	mounts->items = grow(mounts->items, mounts->count, sizeof(*mounts->items));
	mounts->items[mounts->count++] = (struct mount) {
		.id = mnt_fs_get_id(fs),
		.parent_id = mnt_fs_get_parent_id(fs),
		.number = mnt_fs_get_devno(fs),
		.namespace = namespace ? format("%s", namespace) : NULL,
		.target = format("%s", mnt_fs_get_target(fs)),
		.type = format("%s", mnt_fs_get_fstype(fs)),
	};
}

/* Of the namespace that this process is in */
static void add_mounts(struct mounts *mounts, const char *namespace)
{
	FILE *file = open_in_proc("self/mountinfo");
	struct libmnt_iter *iter = or_exit(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_table *table = or_exit(mnt_new_table());
	size_t first = mounts->count;
	struct libmnt_fs *fs;

	if (!file || mnt_table_parse_stream(table, file, "mountinfo"))
		exit(fail("cannot read the table of mounts: %s", strerror(errno)));
	while (!mnt_table_next_fs(table, iter, &fs))
		add_mount(mounts, namespace, fs);
	mnt_reset_iter(iter, MNT_ITER_FORWARD);
	for (size_t i = first; i < mounts->count && !mnt_table_next_fs(table, iter, &fs); i++)
		find_sources(mounts, &mounts->items[i], fs);
	mnt_unref_table(table);
	mnt_free_iter(iter);
	fclose(file);
}

bool namespaces_add(struct namespaces *seen, const char *path)
{
	struct stat info;

	if (stat(path, &info))
		return false;
	for (size_t i = 0; i < seen->count; i++)
		if (seen->inodes[i] == info.st_ino)
			return false;
	seen->inodes = grow(seen->inodes, seen->count, sizeof(*seen->inodes));
	seen->inodes[seen->count++] = info.st_ino;
	return true;
}

static void scan_namespace(struct scan *scan, const char *namespace)
{
	if (!namespaces_add(&scan->seen, namespace ?: OUR_NAMESPACE) || enter(namespace))
		return;
	add_mounts(&scan->mounts, namespace);
	leave(namespace);
}

struct mounts mounts_read(void)
{
	struct scan scan = {};
	glob_t tasks = {};

	scan_namespace(&scan, NULL);

	/* A namespace that is bound to a file needs no process. */
	for (size_t i = 0, ours = scan.mounts.count; i < ours; i++)
		if (!strcmp(scan.mounts.items[i].type, "nsfs"))
			scan_namespace(&scan, scan.mounts.items[i].target);

	glob("/proc/[0-9]*/task/*", GLOB_NOSORT, NULL, &tasks);
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		char *namespace = format("%s/ns/mnt", tasks.gl_pathv[i]);

		scan_namespace(&scan, namespace);
		free(namespace);
	}
	globfree(&tasks);
	free(scan.seen.inodes);
	return scan.mounts;
}

void mounts_free(struct mounts *mounts)
{
	for (size_t i = 0; i < mounts->count; i++) {
		free(mounts->items[i].namespace);
		free(mounts->items[i].target);
		free(mounts->items[i].type);
		free(mounts->items[i].sources);
	}
	free(mounts->items);
}

/* @act returns -1 and sets errno if it fails. */
static int act_on(const struct mount *mount, int (*act)(const char *target))
{
	int result = enter(mount->namespace), id;

	if (result)
		return result;

	/* A file system that has failed may refuse even to be looked up, but can be unmounted. */
	id = mount_id_of(mount->target);
	if (id >= 0 && id != mount->id) {
		result = -ESTALE;
	} else {
		result = act(mount->target);
		result = result < 0 ? -errno : result;
	}
	leave(mount->namespace);
	return result;
}

static int open_target(const char *target)
{
	struct statx info;
	bool is_file = look_up(target, &info) && S_ISREG(info.stx_mode);

	return open(target, O_RDONLY | O_NONBLOCK | O_CLOEXEC | (is_file ? 0 : O_DIRECTORY));
}

static int unmount_target(const char *target)
{
	return umount2(target, UMOUNT_NOFOLLOW);
}

static int isolate_target(const char *target)
{
	return mount(NULL, target, NULL, MS_SLAVE, NULL);
}

int mount_open(const struct mount *mount)
{
	return act_on(mount, open_target);
}

int mount_remove(const struct mount *mount)
{
	return act_on(mount, unmount_target);
}

int mount_isolate(const struct mount *mount)
{
	return act_on(mount, isolate_target);
}
