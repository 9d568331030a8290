// SPDX-License-Identifier: GPL-2.0
#include <rblk/text.h>

#include "blockdev.h"
#include "message.h"
#include "state.h"
#include "volume.h"

static int find_by_name(struct json_object *volumes, const char *name,
			struct json_object **volume)
{
	struct rblk_reason why;

	if (rblk_name_check(name, &why))
		return misuse("%s", why.text);
	*volume = state_find(volumes, "name", name);
	return *volume ? EXIT_SUCCESS : fail("no volume is named %s", name);
}

static int find_by_device(struct json_object *volumes, const char *given,
			  struct json_object **volume)
{
	char *path, *kernel_path;
	int status;

	status = blockdev_resolve(given, &path);
	if (status)
		return status;
	kernel_path = blockdev_kernel_path(path);
	*volume = kernel_path ? state_find(volumes, "device", kernel_path) : NULL;
	free(kernel_path);
	free(path);
	return *volume ? EXIT_SUCCESS : fail("%s is not the whole disk of an rblk volume", given);
}

int volume_find(struct json_object *volumes, const char *given, struct json_object **volume)
{
	if (strchr(given, '/'))
		return find_by_device(volumes, given, volume);
	return find_by_name(volumes, given, volume);
}
