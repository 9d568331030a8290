// SPDX-License-Identifier: GPL-2.0
#include "host/blank.h"
#include "host/lvm.h"
#include "pool/group.h"
#include "util/format.h"
#include "util/message.h"
#include "util/program.h"

#define ERASER	"rblk-erasing"

int group_list_own_disks(const char *group, struct strings *disks)
{
	struct strings words = lvm_command("pvs");
	char *output;
	int status;

	strings_add_all(&words, "--reportformat", "basic", "--noheadings", "--options", "pv_name");
	strings_add_format(&words, "--select=vg_name=\"%s\" && vg_tags={" GROUP_TAG "}", group);
	status = program_run(&words, &output);
	for (char *rest = output; rest && !status;) {
		const char *line = trim(strsep(&rest, "\n"));

		if (*line)
			strings_add(disks, line);
	}
	free(output);
	return status;
}

/* An erasure that was cut short leaves it. */
static int remove_eraser(const char *group)
{
	return lvm_run("lvremove", "--yes", "--select", "lv_name=" ERASER, group);
}

int group_erase_free_space(const char *group)
{
	char *path = format("%s/" ERASER, group), *mapping = lvm_mapping_of(path);
	char *device = format("/dev/mapper/%s", mapping);
	int status = remove_eraser(group) ?:
		     lvm_run("lvcreate", "--yes", "--extents", "100%FREE", "--name", ERASER, group) ?:
		     blank_erase_all(device);

	free(device);
	free(mapping);
	free(path);
	return status;
}

int group_remove(const char *group, const struct strings *disks)
{
	int status = remove_eraser(group) ?: lvm_run("vgremove", group);

	for (size_t i = 0; i < disks->count && !status; i++)
		status = lvm_run("pvremove", disks->items[i]) ?: blank_erase_head(disks->items[i]);
	return status;
}
