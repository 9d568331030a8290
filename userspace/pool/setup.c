// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "config/config.h"
#include "config/persist.h"
#include "host/blank.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "kernel/gates.h"
#include "kernel/suspended.h"
#include "kernel/target.h"
#include "pool/catalog.h"
#include "pool/group.h"
#include "pool/setup.h"
#include "pool/upkeep.h"
#include "util/attr.h"
#include "util/file.h"
#include "util/format.h"
#include "util/message.h"

#define SMALLEST_DISK	(128ULL * SZ_1M)
/* For the names and tags of as many volumes as a pool may have */
#define GROUP_METADATA	"8m"
/* Twice what the mappings of a full pool take, within what LVM allows */
#define METADATA_SHARE	512
#define LEAST_METADATA	(16ULL * SZ_1M)
#define MOST_METADATA	(15360ULL * SZ_1M)

/* It may be exported at the next boot, and its data need not be at its start. */
static int require_no_export(const char *device)
{
	struct export_settings disk = { .device = (char *)device, .id = diskid_derive(device) };
	struct config config = { CONFIG_DIR, .may_lack_keys = true };
	char *suspended = disk.id ? suspended_name_of(disk.id) : NULL;
	int status = EXIT_SUCCESS;

	if (suspended)
		status = fail("hosts wait for %s, as the suspended export %s", device, suspended);
	config_load(&config);
	for (size_t i = 0; i < config.count && !status; i++) {
		const struct export_settings *export = &config.entries[i].export;

		if (export->disk_id ? !strcmp(export->disk_id, disk.id ?: "") :
		    blockdev_number(export->device) == blockdev_number(device))
			status = fail("%s is the disk of %s", device, config.entries[i].path);
	}
	config_clear(&config);
	free(suspended);
	free(disk.id);
	return status;
}

static unsigned long long size_of(const char *device)
{
	char *dir = blockdev_sysfs_dir(device);
	unsigned long long size = attr_read_number(dir, "size") << SECTOR_SHIFT;

	free(dir);
	return size;
}

/* An earlier run may have got that far. */
static int require_group(const char *group, const char *device)
{
	struct strings disks = {};
	int status = group_list_own_disks(group, &disks);

	if (!status && disks.count && blockdev_number(disks.items[0]) != blockdev_number(device))
		status = fail("LVM has a volume group %s already, on %s", group, disks.items[0]);
	if (!status && !disks.count)
		status = require_no_export(device) ?: blank_require(device) ?:
			 lvm_run("vgcreate", "--addtag", GROUP_TAG, "--metadatasize",
				 GROUP_METADATA, group, device);
	strings_free(&disks);
	return status;
}

static int make_thin_pool(const char *path, const char *device)
{
	unsigned long long size = size_of(device);
	char *metadata, *group;
	int status;

	if (size < SMALLEST_DISK)
		return fail("%s is too small for a pool, which needs 128M", device);
	metadata = format("%llum",
			  clamp(size / METADATA_SHARE, LEAST_METADATA, MOST_METADATA) / SZ_1M);
	group = or_exit(strndup(path, strcspn(path, "/")));
	status = require_group(group, device) ?: group_end_erasure(group) ?:
		 lvm_run("lvcreate", "--yes", "--type", "thin-pool", "--extents", "100%FREE",
			 "--poolmetadatasize", metadata, "--zero", "y", "--name", GROUP_THIN_POOL,
			 group);
	free(group);
	free(metadata);
	return status;
}

/* Sets *@id, for the caller to free, or leaves it NULL if there is no such thin pool. */
static int find_thin_pool(const char *path, char **id)
{
	struct lvs lvs;
	int status = lvs_read(&lvs);
	const struct lv *lv = lvs_find(&lvs, path);

	if (lv && lv_is(lv, LV_TYPE, 't'))
		*id = format("%s", lv->uuid);
	lvs_free(&lvs);
	return status;
}

/* Its thin pool is there if an earlier run has made it, on that very disk. */
static int take_disk(const char *name, const char *given, bool is_new,
		     struct pool_settings *settings)
{
	char *group = format(GROUP_PREFIX "%s", name), *device = NULL;
	int status;

	settings->thin_pool = format("%s/" GROUP_THIN_POOL, group);
	status = blockdev_resolve(given, &device) ?:
		 find_thin_pool(settings->thin_pool, &settings->id);
	if (!status && settings->id)
		status = require_group(group, device);
	else if (!status && !is_new)
		status = fail("there is a pool %s already, but its disk is missing", name);
	else if (!status)
		status = make_thin_pool(settings->thin_pool, device) ?:
			 find_thin_pool(settings->thin_pool, &settings->id);
	free(device);
	free(group);
	return status;
}

static int take_thin_pool(const char *path, struct pool_settings *settings)
{
	int status = find_thin_pool(path, &settings->id);

	settings->thin_pool = format("%s", path);
	if (!status && !settings->id)
		return fail("%s is neither a disk nor a thin pool; 'lvs' lists those", path);
	return status;
}

static bool names_thin_pool(const char *device)
{
	return lvm_is_path(device) && access(device, F_OK);
}

/* Before any disk is written. The disk itself is compared once LVM has been asked. */
static int require_no_rival(const struct pool_files *files, const char *name, const char *device)
{
	char *own = format(GROUP_PREFIX "%s/" GROUP_THIN_POOL, name);
	const char *path = names_thin_pool(device) ? device : own;
	int status = EXIT_SUCCESS;

	if (files->count >= MAX_POOLS && !pool_files_find(files, name))
		status = fail("a host has at most %d pools", MAX_POOLS);
	for (size_t i = 0; i < files->count && !status; i++) {
		const struct pool_file *file = &files->items[i];
		bool has_name = !strcmp(file->name, name);

		if (has_name && file->fault)
			status = fail("%s", file->fault);
		else if (has_name != !strcmp(file->settings.thin_pool ?: "", path))
			status = fail("there is a pool %s already, on %s", file->name,
				      file->settings.thin_pool);
	}
	free(own);
	return status;
}

static int store(const char *name, const struct pool_settings *settings, const char *lines)
{
	char *path = pool_file_path(name), *text = format("[pool]");
	int status = persist_add(&text, "thin-pool", settings->thin_pool) ?:
		     persist_add(&text, "id", settings->id);

	append(&text, "", lines);
	status = status ?: file_replace(path, text);
	free(text);
	free(path);
	return status;
}

static int require_same(const struct pool_file *file, const struct pool_settings *settings)
{
	const char *difference = pool_settings_compare(&file->settings, settings);

	if (difference)
		return fail("the pool %s exists, and differs in %s; edit %s, and run 'rblk apply'",
			    file->name, difference, file->path);
	return EXIT_SUCCESS;
}

static int add_locked(const char *name, const char *device, struct pool_settings *settings,
		      const char *lines)
{
	struct pool_files files = pool_files_read(NULL, POOL_FULLY);
	const struct pool_file *file = pool_files_find(&files, name);
	int status;

	status = require_no_rival(&files, name, device) ?: require_target() ?:
		 (names_thin_pool(device) ? take_thin_pool(device, settings) :
					    take_disk(name, device, !file, settings)) ?:
		 (file ? require_same(file, settings) : store(name, settings, lines)) ?:
		 pools_apply_locked(&(struct upkeep) { name, .tells_why = true, .is_quiet = true });
	pool_files_free(&files);
	return status;
}

int pool_add(const char *name, const char *device, struct pool_settings *settings,
	     const char *lines)
{
	struct lock own, all = {};
	int status = lock_take(&own, "pool", name) ?: pools_lock(&all) ?:
		     add_locked(name, device, settings, lines);

	lock_release(&all);
	lock_release(&own);
	return status;
}
