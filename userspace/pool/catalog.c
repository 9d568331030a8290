// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>

#include "pool/catalog.h"
#include "util/format.h"
#include "util/message.h"

#define LV_PREFIX	"rblk."

int pools_lock(struct lock *lock)
{
	return lock_take(lock, "pools", "of-this-host");
}

static char *translate(char *text, char from, char to)
{
	for (char *c = text; (c = strchr(c, from));)
		*c = to;
	return text;
}

/* LVM reserves words such as _tmeta, and no export's name has a '+'. */
char *catalog_lv_name(const char *export_name)
{
	return translate(format(LV_PREFIX "%s", export_name), '_', '+');
}

char *catalog_export_name(const char *lv_name)
{
	char *name = translate(format("%s", skip_prefix(lv_name, LV_PREFIX) ?: ""), '+', '_');
	struct rblk_reason why;

	if (!strchr(lv_name, '_') && !rblk_name_check(name, &why))
		return name;
	free(name);
	return NULL;
}

static char *tag_or_blank(const struct lv *lv, const char *start)
{
	return lv_tag(lv, start) ?: format("%s", "");
}

static bool has_tag(const struct lv *lv, const char *tag)
{
	char *rest = lv_tag(lv, tag);
	bool found = rest && !*rest;

	free(rest);
	return found;
}

static void add_volume(struct catalog *catalog, const struct pool_file *pool, const struct lv *lv)
{
	char *name = catalog_export_name(lv->name);

	if (!name)
		return;
	catalog->volumes = grow(catalog->volumes, catalog->count, sizeof(*catalog->volumes));
	catalog->volumes[catalog->count++] = (struct pool_volume) {
		.name = name,
		.pool = pool,
		.lv = lv,
		.maker = tag_or_blank(lv, TAG_MAKER),
		.temporary = tag_or_blank(lv, TAG_TEMPORARY),
		.from = tag_or_blank(lv, TAG_FROM),
		.ticket = tag_or_blank(lv, TAG_TICKET),
		.is_unfinished = has_tag(lv, TAG_UNFINISHED),
	};
}

const struct lv *catalog_thin_pool(const struct catalog *catalog, const struct pool_file *pool)
{
	const struct pool_settings *settings = &pool->settings;
	const struct lv *lv = pool->fault ? NULL : lvs_find(&catalog->lvs, settings->thin_pool);

	if (pool->fault)
		note("%s", pool->fault);
	else if (!lv || !lv_is(lv, LV_TYPE, 't'))
		note("LVM has no thin pool %s", settings->thin_pool);
	else if (settings->id && strcmp(settings->id, lv->uuid))
		note("%s is a different thin pool: its id is %s, not %s", lv->path, lv->uuid,
		     settings->id);
	else
		return lv;
	return NULL;
}

int catalog_read(struct catalog *catalog)
{
	int status;

	*catalog = (struct catalog) { pool_files_read(NULL, POOL_FULLY) };
	status = catalog->pools.count ? lvs_read(&catalog->lvs) : EXIT_SUCCESS;

	notes_keep();
	for (size_t i = 0; i < catalog->pools.count; i++) {
		const struct pool_file *pool = &catalog->pools.items[i];
		const struct lv *thin_pool = catalog_thin_pool(catalog, pool);

		for (size_t j = 0; thin_pool && j < catalog->lvs.count; j++)
			if (lv_is_in(&catalog->lvs.items[j], thin_pool))
				add_volume(catalog, pool, &catalog->lvs.items[j]);
	}
	free(notes_take());
	return status;
}

void catalog_free(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		struct pool_volume *volume = &catalog->volumes[i];

		free(volume->name);
		free(volume->maker);
		free(volume->temporary);
		free(volume->from);
		free(volume->ticket);
	}
	free(catalog->volumes);
	lvs_free(&catalog->lvs);
	pool_files_free(&catalog->pools);
}

const struct pool_volume *catalog_find(const struct catalog *catalog, const char *name)
{
	for (size_t i = 0; i < catalog->count; i++)
		if (!strcmp(catalog->volumes[i].name, name))
			return &catalog->volumes[i];
	return NULL;
}
