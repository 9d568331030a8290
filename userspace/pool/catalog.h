/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This host's pools and their volumes. LVM alone keeps the volumes, and all that is known of
 * one is in its tags, which come and go with it. So no crash can leave two records at odds.
 * Each int is an exit status.
 */
#ifndef RBLK_TOOL_POOL_CATALOG_H
#define RBLK_TOOL_POOL_CATALOG_H

#include "config/pool-file.h"
#include "host/lvm.h"
#include "util/lock.h"

/* Volumes outlive releases: add tags, but never change what one means. */
#define TAG_MAKER	"rblk.maker="		/* a host id */
#define TAG_TEMPORARY	"rblk.temporary="	/* the boot of its maker that it is for */
#define TAG_FROM	"rblk.from="		/* the origin of a snapshot or a clone */
#define TAG_TICKET	"rblk.ticket="		/* of the petition that made it */
#define TAG_UNFINISHED	"rblk.unfinished"	/* its freeze is not known to have lasted */

/* It owns its strings, which are "" for none. */
struct pool_volume {
	char *name;
	const struct pool_file *pool;
	const struct lv *lv;
	char *maker;
	char *temporary;
	char *from;
	char *ticket;
	bool is_unfinished;
};

struct catalog {
	struct pool_files pools;
	struct lvs lvs;
	struct pool_volume *volumes;
	size_t count;
};

/* Whoever changes a pool has this from before catalog_read(). Exports' locks nest inside. */
int pools_lock(struct lock *lock);

/* It runs LVM only if there is a pool. Either way, call catalog_free(). */
int catalog_read(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* Returns NULL if there is none. */
const struct pool_volume *catalog_find(const struct catalog *catalog, const char *name);

/* Returns NULL, and says why, unless the thin pool of @pool is there. */
const struct lv *catalog_thin_pool(const struct catalog *catalog, const struct pool_file *pool);

static inline bool volume_is_snapshot(const struct pool_volume *volume)
{
	return lv_is(volume->lv, LV_PERMISSION, 'r');
}

static inline bool lv_is_in(const struct lv *lv, const struct lv *thin_pool)
{
	return !strcmp(lv->group, thin_pool->group) && !strcmp(lv->pool, thin_pool->name);
}

/* From an export's name to LVM's, and back or to NULL. The caller frees both. */
char *catalog_lv_name(const char *export_name);
char *catalog_export_name(const char *lv_name);

#endif
