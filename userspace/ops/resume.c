// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/diskid.h"
#include "kernel/admin.h"
#include "kernel/gone-disk.h"
#include "ops/diskgroup.h"
#include "ops/holders.h"
#include "ops/resume.h"
#include "ops/shield.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

static int require_same_disk(const struct export_state *export, const char *device)
{
	const char *wanted = gone_disk_id(export);
	char *found = diskid_derive(device);
	int status = EXIT_SUCCESS;

	if (!wanted)
		status = fail("its disk has gone, and had no id to know it again by");
	else if (strcmp(found ?: "", wanted))
		status = fail("%s is a different disk: its id is %s, not %s", device,
			      found ?: "missing", wanted);
	free(found);
	return status;
}

static int explain_unusable(const struct export_state *export, const char *device, int error)
{
	const char *name = export->name;

	if (error != EBUSY)
		return fail("cannot open %s: %s", device, strerror(error));
	if (!strcmp(device, export->settings.device) && export_is(export, EXPORT_RUNNING))
		return fail("%s has lost its contents or its medium; %s %s', and export it again",
			    device, "if they are back, run 'rblk unexport --suspend", name);
	if (!holders_name(device) && !holders_name_hidden(device))
		note("%s is in use", device);
	return EXIT_FAILURE;
}

/* The nodes get errors while the export runs, but wait once it stops. So foresee a refusal. */
static int require_usable(const struct export_state *export, const char *device)
{
	int fd = open(device, O_RDONLY | O_EXCL | O_CLOEXEC);
	int status = EXIT_SUCCESS;
	u64 size;

	if (fd < 0)
		return explain_unusable(export, device, errno);
	if (!ioctl(fd, BLKGETSIZE64, &size) && size < export->size)
		status = fail("%s is smaller than it was", device);
	close(fd);
	return status;
}

static int restart(const char *name, const char *device)
{
	char *group = diskgroup_choose(device);
	struct rblk_admin_reply reply;
	int err = ask_export(name, "suspend", "1", &reply);

	/* After EIO it has stopped all the same, and its nodes will know of any loss. */
	if (!err || err == -EIO)
		err = ask_export(name, "device", device, &reply) ?:
		      ask_export(name, "disk_group", group ?: "", &reply) ?:
		      ask_export(name, "enable", "1", &reply);
	free(group);
	return err ? explain_reply(name, &reply) : EXIT_SUCCESS;
}

int resume_export(const struct export_state *export, const char *device)
{
	const char *name = export->name;
	int status;

	status = require_same_disk(export, device) ?:
		 require_usable(export, device) ?:
		 gone_disk_mark(export) ?:
		 restart(name, device);
	if (status)
		return status;
	gone_disk_forget(name);
	shield_refresh(device);
	return EXIT_SUCCESS;
}
