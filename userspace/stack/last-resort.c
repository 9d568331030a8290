// SPDX-License-Identifier: GPL-2.0
#include <blkid.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/mount.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "stack/last-resort.h"
#include "util/attr.h"
#include "util/message.h"

/* XFS's, which ext4 and f2fs share. With no flags it freezes the file system first. */
#define SHUT_DOWN_FILE_SYSTEM	_IOR('X', 125, __u32)

static bool configure(int context, unsigned int command, const char *name, const char *value)
{
	return !syscall(SYS_fsconfig, context, command, name, value, 0);
}

/* Sets @flag on the whole file system, in whichever namespace @root is. */
static bool remount(int root, const char *flag)
{
	int context = syscall(SYS_fspick, root, "", FSPICK_EMPTY_PATH | FSPICK_CLOEXEC);
	bool done;

	if (context < 0)
		return false;
	done = configure(context, FSCONFIG_SET_FLAG, flag, NULL) &&
	       configure(context, FSCONFIG_CMD_RECONFIGURE, NULL, NULL);
	close(context);
	return done;
}

/* Returns the root of a mount that is attached nowhere, or -1. */
static int mount_aside(const char *device, const char *type, const char *flag)
{
	int context = syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
	int mount = -1, root;

	if (context < 0)
		return -1;
	if (configure(context, FSCONFIG_SET_STRING, "source", device) &&
	    configure(context, FSCONFIG_SET_FLAG, flag, NULL) &&
	    configure(context, FSCONFIG_CMD_CREATE, NULL, NULL))
		mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close(context);
	if (mount < 0)
		return -1;
	root = openat(mount, ".", O_RDONLY | O_CLOEXEC);
	close(mount);
	return root;
}

/*
 * Mounting a claimed device yields the file system that has it, if "ro" or "rw"
 * is as that has it, and fails if anything else has it.
 */
static int open_by_device(const char *device)
{
	blkid_probe probe = blkid_new_probe_from_filename(device);
	const char *type;
	int root = -1;

	if (probe && !blkid_do_safeprobe(probe) &&
	    !blkid_probe_lookup_value(probe, "TYPE", &type, NULL) && stack_is_claimed(device)) {
		root = mount_aside(device, type, "ro");
		root = root < 0 ? mount_aside(device, type, "rw") : root;
	}
	blkid_free_probe(probe);
	return root;
}

/* Returns the root of one of its mounts, or a negative number. */
static int open_file_system(const struct layers *host, const struct layer *fs)
{
	const struct layer *device = layers_find(host, LAYER_DEVICE, fs->id.number);
	int root = -1;

	for (size_t i = 0; i < host->mounts.count && root < 0; i++)
		if (host->mounts.items[i].number == fs->id.number)
			root = mount_open(&host->mounts.items[i]);
	return root < 0 && device ? open_by_device(device->name) : root;
}

/* An overlay on / may not tell where it writes, but it reports the size of that place. */
static bool looks_like_the_root(int root)
{
	struct statfs ours, theirs;

	return !statfs("/", &ours) && !fstatfs(root, &theirs) && ours.f_blocks == theirs.f_blocks;
}

/* A file that is open for writing prevents the first, and the second stops reads too. */
static const char *stop_writes(int root, const struct layer *fs)
{
	__u32 flags = 0;

	if (remount(root, "ro"))
		return "it is now read-only";
	if (!fs->is_vital && !ioctl(root, SHUT_DOWN_FILE_SYSTEM, &flags))
		return "it is now shut down, and its I/O fails";
	if (remount(root, "sync"))
		return "it is now synchronous, so a write that cannot be stored fails";
	return "what is written there from now on may be lost";
}

static void secure_file_system(struct stack *stack, struct layer *fs)
{
	int root = open_file_system(&stack->host, fs);

	if (root < 0) {
		note("%s is held by something unknown; what that has not written may be lost",
		     fs->name);
		return;
	}
	if (looks_like_the_root(root))
		stack_spare(stack, fs);
	if (syncfs(root))
		note("cannot write out %s: %s; DATA IS LOST", fs->name, strerror(errno));
	note("%s %s; %s", fs->name, fs->is_vital ? "carries the system" : "is still in use",
	     stop_writes(root, fs));
	close(root);
}

/* A resync that met a dead network would drop members. Other devices lack these files. */
static void quiet_array(const char *dir)
{
	attr_write(dir, "md/sync_action", "frozen");
	attr_write(dir, "md/array_state", "clean");
}

/* Read-only between two syncs, lest a raw writer slip in after the last. */
static void secure_device(const struct layer *device)
{
	int fd = open(device->name, O_RDONLY | O_CLOEXEC), read_only = 1;
	bool is_durable = fd >= 0 && !fsync(fd);

	if (is_durable && !device->is_vital) {
		quiet_array(device->dir);
		is_durable = !ioctl(fd, BLKROSET, &read_only) && !fsync(fd);
	}
	if (!is_durable)
		note("cannot write out %s: %s; DATA IS LOST", device->name, strerror(errno));
	else if (!device->is_covered && !device->is_partition)
		note("%s is still open; it is now read-only", device->name);
	if (fd >= 0)
		close(fd);
}

void last_resort(struct stack *stack)
{
	for (size_t i = 0; i < stack->count; i++) {
		struct layer *layer = stack->order[i];

		if (!layer->is_stacked || !layer->is_writable)
			continue;
		if (layer->id.kind == LAYER_FILE_SYSTEM)
			secure_file_system(stack, layer);
		else if (layer->id.kind == LAYER_DEVICE)
			secure_device(layer);
		else if (layer->id.kind == LAYER_SWAP)
			note("%s is still in use as swap", layer->name);
	}
}
