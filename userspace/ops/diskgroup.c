// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>

#include "host/blockdev.h"
#include "kernel/state.h"
#include "ops/diskgroup.h"
#include "util/message.h"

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
	struct json_object *exports = state_read_exports();
	char *group = NULL;

	for (size_t i = 0; i < json_object_array_length(exports) && !group; i++) {
		struct json_object *export = json_object_array_get_idx(exports, i);

		if (state_is(export, "running") &&
		    share_a_disk(stack, state_text(export, "device")))
			group = format("%s", state_text(export, "disk_group"));
	}
	json_object_put(exports);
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
