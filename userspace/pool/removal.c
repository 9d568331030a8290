// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>

#include "kernel/gates.h"
#include "pool/catalog.h"
#include "pool/group.h"
#include "pool/removal.h"
#include "util/file.h"
#include "util/format.h"
#include "util/message.h"

/* It owns its strings. */
struct removal {
	const char *name;
	char *group;		/* that pool_add() would have made for it */
	struct strings disks;	/* none, unless that group is to go */
};

static int require_no_volume(const struct catalog *catalog, const struct pool_file *pool)
{
	if (pool->fault)
		return fail("%s", pool->fault);
	for (size_t i = 0; i < catalog->count; i++)
		if (catalog->volumes[i].pool == pool)
			return fail("the pool %s has volumes, such as %s; destroy them first",
				    pool->name, catalog->volumes[i].name);
	return EXIT_SUCCESS;
}

static int dismantle(const struct catalog *catalog, const struct pool_file *pool,
		     struct removal *removal)
{
	const char *path = pool->settings.thin_pool, *rest = skip_prefix(path, removal->group);
	const struct lv *thin_pool = lvs_find(&catalog->lvs, path);
	int status = EXIT_SUCCESS;

	if (rest && !strcmp(rest, "/" GROUP_THIN_POOL))
		status = group_list_own_disks(removal->group, &removal->disks);
	if (status)
		return status;
	if (((thin_pool || !removal->disks.count) && !catalog_thin_pool(catalog, pool)) ||
	    (removal->disks.count && group_require_empty(removal->group, GROUP_THIN_POOL)))
		return fail("to forget the pool all the same, remove %s and run 'rblk apply'",
			    pool->path);

	status = gate_close(pool->name);
	if (!status && thin_pool && removal->disks.count)
		status = lvm_run("lvremove", "--yes", path);
	return status ?: file_remove(pool->path);
}

/* A removal that was cut short while it erased has left only the group. */
static int find_remains(struct removal *removal)
{
	bool found;

	/* This host need not even have LVM. */
	notes_keep();
	found = !group_list_own_disks(removal->group, &removal->disks) && removal->disks.count &&
		!group_require_empty(removal->group, "");
	free(notes_take());
	return found ? EXIT_SUCCESS : fail("no pool is named %s", removal->name);
}

static int remove_pool(struct removal *removal)
{
	struct catalog catalog = {};
	const struct pool_file *pool;
	struct lock lock;
	int status = pools_lock(&lock) ?: catalog_read(&catalog);

	pool = pool_files_find(&catalog.pools, removal->name);
	if (!status && pool)
		status = require_no_volume(&catalog, pool) ?: dismantle(&catalog, pool, removal);
	else if (!status)
		status = find_remains(removal);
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

int pool_remove(const char *name, enum pool_remains remains)
{
	struct removal removal = { name, format(GROUP_PREFIX "%s", name) };
	struct lock lock;
	int status = lock_take(&lock, "pool", name) ?: remove_pool(&removal) ?:
		     remove_group(&removal, remains);

	lock_release(&lock);
	strings_free(&removal.disks);
	free(removal.group);
	return status;
}
