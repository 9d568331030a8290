// SPDX-License-Identifier: GPL-2.0
/* The disks under each export, the NUMA node of each, and where the target keeps state. */
#include "doctor/gather.h"
#include "doctor/kernel.h"
#include "doctor/sysfs.h"
#include "kernel/admin.h"

/* A block device that has yet to be looked at. */
struct pending {
	struct pending *next;
	const char *name;
};

static struct pending *push(struct pending *stack, const char *name)
{
	struct pending *top = pile_alloc(1, sizeof(*top));

	*top = (struct pending) { stack, name };
	return top;
}

static int find_numa_node(char *dir)
{
	/* With NVMe's multipath a disk hangs below its subsystem, beside the controllers. */
	const char *subsystem = sysfs_path(dir, "device");

	for (const char **name = sysfs_list(subsystem, "nvme*"); *name; name++)
		if (sysfs_has(sysfs_path(subsystem, *name), "numa_node"))
			return sysfs_number(sysfs_path(subsystem, *name), "numa_node");
	do {
		if (sysfs_has(dir, "numa_node"))
			return sysfs_number(dir, "numa_node");
	} while (sysfs_go_up(dir));
	return UNKNOWN;
}

static void add_disk(struct export *export, const char *name, int numa_node)
{
	struct disk *disk = pile_alloc(1, sizeof(*disk));

	*disk = (struct disk) { export->disks, name, numa_node };
	export->disks = disk;
}

static void find_disks(const char *root, struct export *export, const char *device)
{
	const char *class = sysfs_path(root, "sys/class/block");
	struct pending *stack = push(NULL, device);

	while (stack) {
		const char *name = stack->name;
		char *dir = sysfs_resolve(class, name);
		const char **member;

		stack = stack->next;
		if (!dir) {
			add_disk(export, name, UNKNOWN);
			continue;
		}
		if (sysfs_has(dir, "partition"))
			sysfs_go_up(dir);
		member = sysfs_list(sysfs_path(dir, "slaves"), "*");
		if (!*member)
			add_disk(export, name, find_numa_node(dir));
		for (; *member; member++)
			stack = push(stack, *member);
	}
}

void gather_exports(const char *root, struct facts *facts)
{
	const char *dir = pile_format("%s" EXPORTS_DIR, root);
	struct export **tail = &facts->exports;

	facts->numa_nodes = sysfs_text(root, "sys/devices/system/node/online");
	facts->state_dir = sysfs_text(pile_format("%s" TARGET_PARAMS, root), "state_dir");
	facts->is_state_volatile = facts->state_dir && kernel_is_volatile(facts->state_dir);
	for (const char **name = sysfs_list(dir, "*"); *name; name++) {
		const char *device = sysfs_text(sysfs_path(dir, *name), "device");
		struct export *export;

		if (!device || !*device)
			continue;
		export = pile_alloc(1, sizeof(*export));
		export->name = *name;
		export->is_gone = sysfs_is(sysfs_path(dir, *name), "health", "gone");
		find_disks(root, export, basename(sysfs_resolve(root, device) ?: device));
		*tail = export;
		tail = &export->next;
	}
}
