// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/loop.h>
#include <linux/major.h>
#include <linux/raid/md_u.h>
#include <sys/ioctl.h>
#include <sys/swap.h>
#include <unistd.h>

#include "host/mapper.h"
#include "kernel/admin.h"
#include "ops/detach.h"
#include "ops/unexport.h"
#include "stack/peel.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

static int name_loss(const struct layer *layer, int error)
{
	return fail("cannot write out %s: %s; DATA IS LOST", layer->name, strerror(error));
}

/* Returns 0 or an errno. */
static int write_out_mount(const struct mount *mount)
{
	int root = mount_open(mount), error;

	if (root < 0)
		return root == -EIO ? EIO : 0;
	error = syncfs(root) ? errno : 0;
	close(root);
	return error;
}

/* Unmounting succeeds whatever became of the data. An error that recurs is for the last try. */
static int peel_mount(const struct layers *host, const struct layer *layer)
{
	const struct layer *fs = layers_find(host, LAYER_FILE_SYSTEM, layer->mount->number);
	int error = fs->is_stacked && fs->is_writable ? write_out_mount(layer->mount) : 0;
	bool stays = mount_remove(layer->mount);

	if (!error || (stays && write_out_mount(layer->mount)))
		return EXIT_SUCCESS;
	return name_loss(layer, error);
}

/* Only its page cache. A flush would wait for a dead target even if nothing were to be saved. */
static int write_out_device(const struct layer *device, int fd)
{
	if (sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
				      SYNC_FILE_RANGE_WAIT_AFTER))
		return name_loss(device, errno);
	return EXIT_SUCCESS;
}

void peel_by_force(const char *name)
{
	struct rblk_admin_reply reply;
	int err = detach_by_force(name, &reply);

	if (err && err != -ENOENT)
		explain_reply(name, &reply);
}

/*
 * This gives the export back. Writes may have failed before this step began, and
 * once the network has gone nothing more could be saved.
 */
static int detach(const struct layer *volume)
{
	const char *name = volume->volume->name;
	char *state = attr_read(volume->dir, "device/state");
	struct rblk_admin_reply reply;
	int err = ask_initiator("detach", name, &reply);
	int status = EXIT_SUCCESS;

	if (err != -EBUSY && state && strcmp(state, volume_phase_names[VOLUME_LIVE]) &&
	    volume->is_writable)
		status = fail("%s is %s at shutdown: ANY DATA NOT YET WRITTEN TO IT IS LOST; %s",
			      name, state, "check its file system");
	free(state);
	if (!err || err == -EBUSY || err == -ENOENT)
		return status;
	explain_reply(name, &reply);
	peel_by_force(name);
	return fail("%s is detached by force: WHAT WAS WRITTEN SINCE ITS LAST FLUSH MAY BE LOST",
		    name);
}

/* The kernel would wait only 10 s for the target, and this flush waits for all of no_path. */
static int peel_volume(const struct layer *volume, int fd)
{
	int status = write_out_device(volume, fd);
	char *unflushed = attr_read(volume->dir, "device/unflushed");

	if (unflushed && !strcmp(unflushed, "1"))
		fsync(fd);
	free(unflushed);
	close(fd);
	return detach(volume) ?: status;
}

/* A loop device and bcache go at their last close, and the others refuse if they are open. */
static int peel_device(const struct layer *device)
{
	int fd = open(device->name, O_RDONLY | O_EXCL | O_CLOEXEC), status;
	const char *name = basename(device->dir);

	if (fd < 0)
		return EXIT_SUCCESS;
	if (layer_is_volume(device))
		return peel_volume(device, fd);

	status = write_out_device(device, fd);
	if (skip_prefix(name, "loop"))
		ioctl(fd, LOOP_CLR_FD);
	if (skip_prefix(name, "md"))
		ioctl(fd, STOP_ARRAY, NULL);
	close(fd);
	if (skip_prefix(name, "dm-"))
		mapper_remove(device->dir);
	if (skip_prefix(name, "bcache"))
		attr_write(device->dir, "bcache/stop", "1");
	return status;
}

/* Stopping keeps dirty data in the cache for the next boot. */
static void peel_bcache(const struct layer *member)
{
	if (attr_write(member->dir, "bcache/set/stop", "1"))
		attr_write(member->dir, "bcache/stop", "1");
}

int peel(const struct layers *host, const struct layer *layer)
{
	switch (layer->id.kind) {
	case LAYER_DEVICE:
		return peel_device(layer);
	case LAYER_MOUNT:
		return peel_mount(host, layer);
	case LAYER_EXPORT:
		return unexport(layer->name, STOP_SUSPEND_OR_FORCE);
	case LAYER_BCACHE:
		peel_bcache(layer);
		break;
	case LAYER_SWAP:
		swapoff(layer->name);
		break;
	case LAYER_FILE_SYSTEM:
		break;
	}
	return EXIT_SUCCESS;
}
