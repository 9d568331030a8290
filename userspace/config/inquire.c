// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <sys/stat.h>

#include "config/inquire.h"
#include "config/origin.h"
#include "config/survey.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/locate.h"
#include "kernel/state.h"
#include "ops/resume.h"
#include "util/message.h"

bool inquire_is_kernel_name(const char *path)
{
	static const char *const numbered[] = {
		"/dev/block/", "/dev/disk/by-diskseq/", "/dev/fd/", "/proc/",
	};
	struct stat info;
	char *kernel_path;
	bool is_same;

	for (size_t i = 0; i < ARRAY_SIZE(numbered); i++)
		if (skip_prefix(path, numbered[i]))
			return true;
	if (lstat(path, &info) || !S_ISBLK(info.st_mode))
		return false;

	/* Without udev, /dev/mapper has nodes and not links. */
	kernel_path = blockdev_kernel_path(path);
	is_same = !kernel_path || !strcmp(basename(kernel_path), basename(path));
	free(kernel_path);
	return is_same;
}

char *inquire_doubt(const struct entry *entry)
{
	const char *own = entry->found.disk_id;

	if (entry->kind != KIND_EXPORT || entry->disk_id || !entry->export.id ||
	    !inquire_is_kernel_name(entry->export.device))
		return NULL;
	return format("%s lends the id %s to whichever disk is called %s; %s%s", entry->path,
		      entry->export.id, entry->export.device,
		      own ? "if this is the right one, write disk-id = " :
			    "give as device a link that always leads to the right one", own ?: "");
}

/* Two disks may have one id. Their files are all read, since a unit applies only one. */
static bool is_another_files_id(const char *dir, const struct entry *entry)
{
	struct config all = { .dir = dir };
	bool found = false;

	config_load(&all);
	for (size_t i = 0; i < all.count && !found; i++)
		found = strcmp(all.entries[i].name, entry->name) &&
			!strcmp(all.entries[i].disk_id ?: "", entry->disk_id);
	config_clear(&all);
	return found;
}

/*
 * A link says which disk is meant, and may be all that tells it from one with the same
 * id. So only a name that the kernel hands out in turn, and that may be absent, gives way.
 */
bool inquire_yields_to_id(const char *path)
{
	static const char *const names[] = {
		"/dev/[sv]d[a-z]*", "/dev/xvd[a-z]*", "/dev/nvme[0-9]*", "/dev/loop[0-9]*",
		"/dev/md[0-9]*", "/dev/dm-[0-9]*", "/dev/mmcblk[0-9]*", "/dev/pmem[0-9]*",
	};
	struct stat info;

	if (!lstat(path, &info))
		return inquire_is_kernel_name(path);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!fnmatch(names[i], path, FNM_PATHNAME))
			return true;
	return false;
}

static bool may_search(const char *dir, const struct entry *entry)
{
	return inquire_yields_to_id(entry->export.device) && !is_another_files_id(dir, entry);
}

static void follow_disk(const char *dir, struct entry *entry)
{
	char *device = NULL, *notes;
	int status;

	if (!entry->disk_id || diskid_matches(entry->export.device, entry->disk_id) ||
	    !may_search(dir, entry))
		return;
	notes_hold();
	status = locate_disk(entry->disk_id, 0, &device);
	notes = notes_take();
	if (status)
		entry->found.twins = notes;
	else
		free(notes);
	if (device && blockdev_is_removable(device)) {
		free(device);
	} else if (device) {
		free(entry->export.device);
		entry->export.device = device;
	}
}

static void add_past(const struct config *config, enum kind kind, struct json_object *all)
{
	for (size_t i = 0; i < json_object_array_length(all); i++) {
		struct json_object *each = json_object_array_get_idx(all, i);
		const char *name = state_text(each, "name");

		if (!config_covers(config, kind, name))
			continue;
		if (origin_is(kind, name, config->dir))
			json_object_object_add(each, "had_file",
					       or_exit(json_object_new_boolean(true)));
		if (kind == KIND_EXPORT && resume_is_due(each))
			state_add_text(each, "awaits_disk", resume_disk_id(each) ?: "");
	}
}

struct json_object *inquire_host(struct config *config)
{
	struct json_object *running;

	for (size_t i = 0; i < config->count; i++) {
		struct entry *entry = &config->entries[i];

		follow_disk(config->dir, entry);
		entry->found.is_removable = blockdev_is_removable(entry->export.device);
	}
	running = survey_host(config);
	add_past(config, KIND_EXPORT, json_object_object_get(running, "exports"));
	add_past(config, KIND_VOLUME, json_object_object_get(running, "volumes"));
	return running;
}
