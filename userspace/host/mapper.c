// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/mapper.h"
#include "util/attr.h"
#include "util/message.h"

struct request {
	struct dm_ioctl header;
	struct dm_target_spec first_target;
	char parameters[256];	/* enough for those of the types that matter here */
};

static bool ask(const char *dir, unsigned long command, struct request *request)
{
	char *name = attr_read(dir, "dm/name");
	bool done;
	int fd;

	if (!name)
		return false;
	request->header.version[0] = DM_VERSION_MAJOR;
	request->header.data_size = sizeof(*request);
	request->header.data_start = offsetof(struct request, first_target);
	snprintf(request->header.name, sizeof(request->header.name), "%s", name);
	free(name);

	fd = open("/dev/" DM_DIR "/" DM_CONTROL_NODE, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return false;
	done = !ioctl(fd, command, request);
	close(fd);
	return done;
}

bool mapper_has_target(const char *dir, const char *type)
{
	struct request request = { .header.flags = DM_STATUS_TABLE_FLAG };

	return ask(dir, DM_TABLE_STATUS, &request) &&
	       !strcmp(request.first_target.target_type, type);
}

bool mapper_remove(const char *dir)
{
	struct request request = {};

	return ask(dir, DM_DEV_REMOVE, &request);
}
