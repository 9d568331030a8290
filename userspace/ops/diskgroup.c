// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>

#include "host/blockdev.h"
#include "kernel/exports.h"
#include "ops/diskgroup.h"
#include "util/format.h"

static bool share_a_disk(const struct disk_stack *ours, const char *device)
{
	struct disk_stack theirs = blockdev_stack(device);
	bool shared = false;

	for (size_t i = 0; i < ours->count; i++)
		for (size_t j = 0; j < theirs.count; j++)
			shared |= !strcmp(ours->dirs[i], theirs.dirs[j]);
	blockdev_stack_free(&theirs);
	return shared;
}

static char *group_of_a_neighbour(const struct disk_stack *stack)
{
	struct exports exports = exports_read();
	char *group = NULL;

	for (size_t i = 0; i < exports.count && !group; i++) {
		const struct export_state *export = &exports.items[i];

		if (export_is(export, EXPORT_RUNNING) &&
		    share_a_disk(stack, export->settings.device))
			group = format("%s", export->settings.disk_group);
	}
	exports_free(&exports);
	return group;
}

/* A new group is named after its lowest disk, so exports that start together agree. */
char *diskgroup_choose(const char *device)
{
	struct disk_stack stack = blockdev_stack(device);
	char *group = group_of_a_neighbour(&stack);
	struct rblk_reason why;

	if (!group && stack.count)
		group = format("%s", strrchr(stack.dirs[stack.count - 1], '/') + 1);
	blockdev_stack_free(&stack);
	if (group && rblk_name_check(group, &why)) {
		free(group);
		return NULL;
	}
	return group;
}
