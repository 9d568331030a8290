// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <libudev.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "host/system.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

int require_root(const char *command_name)
{
	return geteuid() ? fail("%s must be run as root", command_name) : EXIT_SUCCESS;
}

int require_rdma_device(void)
{
	struct udev *udev = or_exit(udev_new());
	struct udev_enumerate *devices = or_exit(udev_enumerate_new(udev));
	int status = EXIT_SUCCESS;

	udev_enumerate_add_match_subsystem(devices, "infiniband");
	udev_enumerate_scan_devices(devices);
	if (!udev_enumerate_get_list_entry(devices)) {
		status = fail("this host has no RDMA device");
		note("load the adapter's driver, or add Soft-RoCE: %s",
		     "rdma link add rxe0 type rxe netdev INTERFACE");
	}
	udev_enumerate_unref(devices);
	udev_unref(udev);
	return status;
}

char *boot_id(void)
{
	char *id = attr_read("/proc/sys/kernel/random", "boot_id");

	if (!id)
		exit(fail("cannot read this boot's id: %s", strerror(errno)));
	return id;
}

bool is_volatile(const char *path)
{
	char *copy = format("%s", path), *nearest = copy;
	struct statfs fs = {};

	while (statfs(nearest, &fs) && strlen(nearest) > 1)
		nearest = dirname(nearest);
	free(copy);
	return fs.f_type == TMPFS_MAGIC || fs.f_type == RAMFS_MAGIC;
}
