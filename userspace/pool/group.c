// SPDX-License-Identifier: GPL-2.0
#include "host/blank.h"
#include "host/lvm.h"
#include "pool/group.h"
#include "util/format.h"
#include "util/message.h"
#include "util/program.h"

#define ERASER	"rblk-erasing"

/* Takes over @words, which ask LVM for one column. */
static int list_column(struct strings *words, struct strings *values)
{
	char *output;
	int status;

	strings_add_all(words, "--reportformat", "basic", "--noheadings");
	status = program_run(words, &output);
	for (char *rest = output; rest && !status;) {
		const char *line = trim(strsep(&rest, "\n"));

		if (*line)
			strings_add(values, line);
	}
	free(output);
	return status;
}

int group_list_own_disks(const char *group, struct strings *disks)
{
	struct strings words = lvm_command("pvs");

	strings_add(&words, "--options=pv_name");
	strings_add_format(&words, "--select=vg_name=\"%s\" && vg_tags={" GROUP_TAG "}", group);
	return list_column(&words, disks);
}

int group_require_empty(const char *group, const char *except)
{
	struct strings words = lvm_command("lvs"), names = {};
	int status;

	strings_add_all(&words, "--options=lv_name", group);
	status = list_column(&words, &names);
	for (size_t i = 0; i < names.count && !status; i++)
		if (strcmp(names.items[i], except) && strcmp(names.items[i], ERASER))
			status = fail("LVM still has %s/%s", group, names.items[i]);
	strings_free(&names);
	return status;
}

int group_end_erasure(const char *group)
{
	const char *selection = "--select=lv_name=" ERASER;

	return lvm_run("lvremove", "--yes", selection, group);
}

int group_erase_free_space(const char *group)
{
	char *path = format("%s/" ERASER, group), *mapping = lvm_mapping_of(path);
	char *device = format("/dev/mapper/%s", mapping);
	int status = group_end_erasure(group) ?:
		     lvm_run("lvcreate", "--yes", "--extents", "100%FREE", "-n", ERASER, group) ?:
		     blank_erase_all(device);

	free(device);
	free(mapping);
	free(path);
	return status;
}

int group_remove(const char *group, const struct strings *disks)
{
	int status = group_end_erasure(group) ?: lvm_run("vgremove", group);

	for (size_t i = 0; i < disks->count && !status; i++)
		status = lvm_run("pvremove", disks->items[i]) ?: blank_erase_head(disks->items[i]);
	return status;
}
