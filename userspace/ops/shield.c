// SPDX-License-Identifier: GPL-2.0
#include "host/blockdev.h"
#include "ops/shield.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

/* The kernel takes arguments only after a UUID. The rules see SYNTH_ARG_RBLK. */
#define REFRESH_EVENT	"change 00000000-0000-0000-0000-000000000000 RBLK=1"

char *shield_find(const char *name)
{
	struct udev *udev = or_exit(udev_new());
	struct udev_enumerate *all = or_exit(udev_enumerate_new(udev));
	struct udev_list_entry *entry;
	char *node = NULL;

	udev_enumerate_add_match_subsystem(all, "block");
	udev_enumerate_add_match_property(all, "RBLK_EXPORT", name);
	udev_enumerate_scan_devices(all);
	/* A disk comes before its partitions. */
	entry = udev_enumerate_get_list_entry(all);
	if (entry)
		node = format("/dev/%s", basename(udev_list_entry_get_name(entry)));
	udev_enumerate_unref(all);
	udev_unref(udev);
	return node;
}

void shield_refresh(const char *device)
{
	char *dir = blockdev_sysfs_dir(device);
	glob_t partitions;

	if (!dir)
		return;
	attr_write(dir, "uevent", REFRESH_EVENT);
	partitions = find_paths("%s/*/partition", dir);
	for (size_t i = 0; i < partitions.gl_pathc; i++) {
		*strrchr(partitions.gl_pathv[i], '/') = '\0';
		attr_write(partitions.gl_pathv[i], "uevent", REFRESH_EVENT);
	}
	globfree(&partitions);
	free(dir);
}
