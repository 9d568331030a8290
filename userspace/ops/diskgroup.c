// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>

#include "host/blockdev.h"
#include "kernel/exports.h"
#include "kernel/index.h"
#include "ops/diskgroup.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/map.h"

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

/* Takes over @names. Returns the group of the first that shares a disk, or NULL. */
static char *group_among(const struct disk_stack *stack, struct strings names)
{
	struct exports exports = exports_read_bare(names);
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

/* A climb from the disks of a stack to all else that is built on them */
struct climb {
	struct strings dirs;	/* of the devices, in sysfs, in the order of their visits */
	struct map seen;	/* their names */
};

static void climb_to(struct climb *climb, const char *name)
{
	char *dir = format("/sys/class/block/%s", name);

	if (map_add(&climb->seen, name, climb->dirs.count) == climb->dirs.count)
		strings_add(&climb->dirs, dir);
	free(dir);
}

/* The names of a disk's partitions start with its own. */
static void climb_from(struct climb *climb, const char *dir)
{
	char *holders_dir = format("%s/holders", dir);
	struct strings inside = {}, holders = {};

	folder_list(dir, &inside);
	for (size_t i = 0; i < inside.count; i++)
		if (skip_prefix(inside.items[i], basename(dir)))
			climb_to(climb, inside.items[i]);
	folder_list(holders_dir, &holders);
	for (size_t i = 0; i < holders.count; i++)
		climb_to(climb, holders.items[i]);
	strings_free(&holders);
	strings_free(&inside);
	free(holders_dir);
}

static char *group_of_a_neighbour(const struct disk_stack *stack)
{
	struct climb climb = {};
	char *group = NULL;

	for (size_t i = 0; i < stack->count; i++)
		climb_to(&climb, basename(stack->dirs[i]));
	for (size_t i = 0; i < climb.dirs.count && !group; i++) {
		struct strings names = {};

		if (index_add_user(&names, climb.dirs.items[i]))
			group = group_among(stack, names);
		if (!group)
			climb_from(&climb, climb.dirs.items[i]);
	}
	strings_free(&climb.dirs);
	map_free(&climb.seen);
	return group ?: group_among(stack, index_diskless_exports());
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
