// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/mapper.h"
#include "util/attr.h"
#include "util/message.h"

#define THIN_METADATA_BLOCK	4096

struct request {
	struct dm_ioctl header;
	struct dm_target_spec first_target;
	char parameters[256];	/* enough for those of the types that matter here */
};

static bool ask_named(const char *name, unsigned long command, struct request *request)
{
	int fd = open("/dev/" DM_DIR "/" DM_CONTROL_NODE, O_RDWR | O_CLOEXEC);
	bool done;

	if (fd < 0)
		return false;
	request->header.version[0] = DM_VERSION_MAJOR;
	request->header.data_size = sizeof(*request);
	request->header.data_start = offsetof(struct request, first_target);
	snprintf(request->header.name, sizeof(request->header.name), "%s", name);
	done = !ioctl(fd, command, request);
	close(fd);
	return done;
}

static bool ask(const char *dir, unsigned long command, struct request *request)
{
	char *name = attr_read(dir, "dm/name");
	bool done = name && ask_named(name, command, request);

	free(name);
	return done;
}

/* The status is "TRANSACTION USED/ALL USED/ALL ROOT MODE ...", in blocks; or one word. */
bool mapper_read_thin_use(const char *name, struct thin_use *use)
{
	enum { METADATA_USED = 1, METADATA, DATA_USED, DATA, NR_NUMBERS };
	struct request request = { .header.flags = DM_NOFLUSH_FLAG };
	unsigned long long blocks[NR_NUMBERS];
	char *rest = request.parameters;

	if (!ask_named(name, DM_TABLE_STATUS, &request) ||
	    strcmp(request.first_target.target_type, "thin-pool"))
		return false;
	for (int i = 0; i < NR_NUMBERS; i++)
		blocks[i] = strtoull(rest + (*rest == '/'), &rest, 10);
	*use = (struct thin_use) {
		.data_size = request.first_target.length << SECTOR_SHIFT,
		.metadata_size = blocks[METADATA] * THIN_METADATA_BLOCK,
		.metadata_used = blocks[METADATA_USED] * THIN_METADATA_BLOCK,
		.is_out_of_data = strstr(rest, " out_of_data_space "),
		.is_damaged = !blocks[DATA] || strstr(rest, " ro ") || strstr(rest, " needs_check"),
	};
	if (blocks[DATA])
		use->data_used = use->data_size / blocks[DATA] * blocks[DATA_USED];
	return true;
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
