// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include <common/text.h>

#include "host/blockdev.h"
#include "kernel/admin.h"
#include "kernel/index.h"
#include "kernel/scan.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/map.h"
#include "util/message.h"

#define VOLUMES_BY_NAME	"/sys/module/rblk/by-name"
#define EXPORTS_BY_NAME	"/sys/module/rblk_target/by-name"
#define EXPORTS_BY_ID	"/sys/module/rblk_target/by-id"
#define EXPORTS_BY_DISK	"/sys/module/rblk_target/by-disk"

/* @name may be anything that the user has typed. Other errors are left to the reader. */
static char *find_dir(const char *parent, const char *name)
{
	struct rblk_reason why;
	char *dir;

	if (rblk_name_check(name, &why))
		return NULL;
	dir = format("%s/%s", parent, name);
	if (!access(dir, F_OK) || (errno != ENOENT && errno != ENOTDIR))
		return dir;
	free(dir);
	return NULL;
}

char *index_export_dir(const char *name)
{
	return find_dir(EXPORTS_DIR, name);
}

bool index_has_export(const char *name)
{
	char *dir = index_export_dir(name);
	bool found = dir;

	free(dir);
	return found;
}

static char *search_volumes(const char *name)
{
	struct strings dirs = scan_folders(INITIATOR_DIR, "volume");
	char *dir = NULL;

	for (size_t i = 0; i < dirs.count && !dir; i++) {
		char *its_name = attr_read(dirs.items[i], "name");

		if (its_name && !strcmp(its_name, name))
			dir = format("%s", dirs.items[i]);
		free(its_name);
	}
	strings_free(&dirs);
	return dir;
}

char *index_volume_dir(const char *name)
{
	if (access(VOLUMES_BY_NAME, F_OK))
		return search_volumes(name);
	return find_dir(VOLUMES_BY_NAME, name);
}

/* A volume's folder has the number of its disk. */
char *index_volume_on(const char *kernel_path)
{
	const char *number = skip_prefix(kernel_path, "/dev/rblk");
	char *dir, *name;

	if (!number || number[strspn(number, "0123456789")])
		return NULL;
	dir = format(INITIATOR_DIR "/volume%s", number);
	name = attr_read(dir, "name");
	free(dir);
	return name;
}

struct strings index_attachment_dirs(const char *export_name)
{
	char *dir = find_dir(EXPORTS_BY_NAME, export_name);
	struct strings dirs = scan_folders(dir ?: TARGET_DIR, "attachment");

	free(dir);
	return dirs;
}

struct strings index_all_exports(void)
{
	return scan_names(EXPORTS_DIR, "");
}

struct strings index_diskless_exports(void)
{
	char *lines = attr_read(CONFIGFS_DIR "/rblk", "diskless");
	struct strings names = {};

	if (!lines)
		return index_all_exports();
	for (char *rest = lines; rest && *rest;)
		strings_add(&names, strsep(&rest, "\n"));
	free(lines);
	strings_sort(&names);
	return names;
}

bool index_add_user(struct strings *names, const char *device_dir)
{
	unsigned long long sequence = attr_read_number(device_dir, "diskseq") ?:
				      attr_read_number(device_dir, "../diskseq");
	char *number = attr_read(device_dir, "dev");
	char *link = format(EXPORTS_BY_DISK "/%s@%llu", number ?: "", sequence);
	char *dir = realpath(link, NULL);
	bool found = dir;

	if (found && strings_find(names, basename(dir)) < 0)
		strings_add(names, basename(dir));
	free(dir);
	free(link);
	free(number);
	return found;
}

struct strings index_exports_near(const char *device)
{
	struct strings names = index_diskless_exports();
	char *dir = blockdev_sysfs_dir(device);

	if (dir && index_add_user(&names, dir))
		strings_sort(&names);
	free(dir);
	return names;
}

static void drop_ids(struct strings *ids, const struct strings *used)
{
	struct strings kept = {};
	struct map map = {};

	for (size_t i = 0; i < used->count; i++)
		map_add(&map, used->items[i], i);
	for (size_t i = 0; i < ids->count; i++)
		if (map_find(&map, ids->items[i]) < 0)
			strings_add(&kept, ids->items[i]);
	map_free(&map);
	strings_free(ids);
	*ids = kept;
}

/* One system call lists hundreds. */
static void drop_indexed_ids(struct strings *ids)
{
	struct strings used = {};

	if (ids->count > 1) {
		folder_list(EXPORTS_BY_ID, &used);
	} else if (ids->count) {
		char *link = format(EXPORTS_BY_ID "/%s", ids->items[0]);

		if (!access(link, F_OK))
			strings_add(&used, ids->items[0]);
		free(link);
	}
	drop_ids(ids, &used);
	strings_free(&used);
}

static void drop_diskless_ids(struct strings *ids)
{
	struct strings names = index_diskless_exports(), used = {};

	for (size_t i = 0; i < names.count; i++) {
		char *dir = format(EXPORTS_DIR "/%s", names.items[i]);
		char *id = scan_text(dir, "id");

		if (id)
			strings_add(&used, id);
		free(id);
		free(dir);
	}
	drop_ids(ids, &used);
	strings_free(&used);
	strings_free(&names);
}

void index_drop_used_ids(struct strings *ids)
{
	drop_indexed_ids(ids);
	if (!ids->count)
		return;
	drop_diskless_ids(ids);
	/* One that has started between those two looks was in neither. */
	drop_indexed_ids(ids);
}
