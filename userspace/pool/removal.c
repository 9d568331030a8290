// SPDX-License-Identifier: GPL-2.0
#include "kernel/gates.h"
#include "pool/catalog.h"
#include "pool/group.h"
#include "pool/removal.h"
#include "util/file.h"
#include "util/format.h"
#include "util/message.h"

/* It owns its strings. */
struct removal {
	char *group;
	struct strings disks;	/* none, if the group is to stay */
};

static bool has_foreign_volume(const struct catalog *catalog, const struct lv *thin_pool)
{
	for (size_t i = 0; i < catalog->lvs.count; i++)
		if (lv_is_in(&catalog->lvs.items[i], thin_pool))
			return true;
	return false;
}

static int dismantle(const struct catalog *catalog, const struct pool_file *pool,
		     struct removal *removal)
{
	const char *path = pool->settings.thin_pool;
	const struct lv *thin_pool = lvs_find(&catalog->lvs, path);
	int status;

	removal->group = or_exit(strndup(path, strcspn(path, "/")));
	status = group_list_own_disks(removal->group, &removal->disks);
	if (!status && (thin_pool || !removal->disks.count) && !catalog_thin_pool(catalog, pool))
		status = fail("to forget the pool all the same, remove %s and run 'rblk apply'",
			      pool->path);
	status = status ?: gate_close(pool->name);
	if (status || !thin_pool || !removal->disks.count)
		return status;
	if (!has_foreign_volume(catalog, thin_pool))
		return lvm_run("lvremove", "--yes", path);
	strings_free(&removal->disks);
	return EXIT_SUCCESS;
}

static int remove_from(const struct catalog *catalog, const char *name, struct removal *removal)
{
	const struct pool_file *pool = pool_files_find(&catalog->pools, name);

	if (!pool)
		return fail("no pool is named %s", name);
	if (pool->fault)
		return fail("%s", pool->fault);
	for (size_t i = 0; i < catalog->count; i++)
		if (catalog->volumes[i].pool == pool)
			return fail("the pool %s has volumes, such as %s; destroy them first", name,
				    catalog->volumes[i].name);
	return dismantle(catalog, pool, removal);
}

static int remove_thin_pool(const char *name, struct removal *removal)
{
	struct catalog catalog = {};
	struct lock lock;
	int status = pools_lock(&lock) ?: catalog_read(&catalog) ?:
		     remove_from(&catalog, name, removal);

	catalog_free(&catalog);
	lock_release(&lock);
	return status;
}

/* Without the pools' lock, since it can take hours. */
static int remove_group(const struct removal *removal, enum pool_remains remains)
{
	int status = EXIT_SUCCESS;

	if (!removal->disks.count)
		return status;
	if (remains == POOL_ERASE_DATA) {
		warning("overwriting %s with zeroes; if that takes too long, use --no-erase",
			removal->disks.items[0]);
		status = group_erase_free_space(removal->group);
	}
	return status ?: group_remove(removal->group, &removal->disks);
}

/* The file goes last, so that a run that was cut short can be repeated. */
int pool_remove(const char *name, enum pool_remains remains)
{
	char *path = pool_file_path(name);
	struct removal removal = {};
	struct lock lock;
	int status = lock_take(&lock, "pool", name) ?: remove_thin_pool(name, &removal) ?:
		     remove_group(&removal, remains) ?: file_remove(path);

	lock_release(&lock);
	strings_free(&removal.disks);
	free(removal.group);
	free(path);
	return status;
}
