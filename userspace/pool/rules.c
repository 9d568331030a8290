// SPDX-License-Identifier: GPL-2.0
#include "config/persist.h"
#include "kernel/index.h"
#include "kernel/saved.h"
#include "kernel/suspended.h"
#include "pool/rules.h"
#include "util/format.h"
#include "util/message.h"
#include "util/size.h"

bool rules_can_see(const struct pool_file *pool, const struct petitioner *who)
{
	return !who->pools || words_have(who->pools, pool->name, words_equal);
}

const struct pool_file *rules_find_pool(const struct catalog *catalog, const char *name,
					const struct petitioner *who)
{
	const struct pool_file *pool = pool_files_find(&catalog->pools, name);

	if (pool && rules_can_see(pool, who))
		return pool;
	note("there is no pool named %s%s", name, who->pools ? " that this host may change" : "");
	return NULL;
}

bool rules_is_maker(const struct pool_volume *volume, const struct petitioner *who)
{
	return !strcmp(volume->maker, who->host_id ?: "");
}

bool rules_has_ticket(const struct pool_volume *volume, const struct petitioner *who)
{
	return who->ticket && !strcmp(volume->ticket, who->ticket) && rules_is_maker(volume, who);
}

const struct pool_volume *rules_find_volume(const struct catalog *catalog, const char *name,
					    const struct petitioner *who)
{
	const struct pool_volume *volume = catalog_find(catalog, name);

	if (!volume || !rules_can_see(volume->pool, who))
		note("no pool%s has a volume named %s",
		     who->pools ? " that this host may change" : "", name);
	else if (*volume->temporary && who->host_id && !rules_is_maker(volume, who))
		note("%s is a temporary volume of another host", name);
	else
		return volume;
	return NULL;
}

int rules_allow_destroy(const struct pool_volume *volume, const struct petitioner *who)
{
	if (!who->host_id || rules_is_maker(volume, who) || volume->pool->settings.destroy)
		return EXIT_SUCCESS;
	return fail("%s was not made by this host; destroy it where it was, or on the target",
		    volume->name);
}

int rules_allow_another(const struct catalog *catalog, const struct pool_file *pool,
			const char *name, const struct petitioner *who)
{
	size_t all = 0, own = 0;

	if (catalog_find(catalog, name) || index_has_export(name) || saved_has_export(name) ||
	    persist_is_pending(KIND_EXPORT, name) || is_suspended(name))
		return fail("the name %s is taken", name);

	for (size_t i = 0; i < catalog->count; i++) {
		const struct pool_volume *volume = &catalog->volumes[i];

		all += volume->pool == pool;
		own += volume->pool == pool && who->host_id && rules_is_maker(volume, who);
	}
	if (all >= MAX_POOL_VOLUMES)
		return busy("the pool %s has %d volumes, and may have no more", pool->name,
			    MAX_POOL_VOLUMES);
	if (own >= MAX_HOST_VOLUMES)
		return busy("this host has made %d volumes in the pool %s, and may make no more",
			    MAX_HOST_VOLUMES, pool->name);
	return EXIT_SUCCESS;
}

unsigned long long rules_round(const struct lv *thin_pool, unsigned long long size)
{
	return round_up(size, max(thin_pool->extent_size, 1));
}

/* A volume takes space in whole chunks. */
static unsigned long long chunks_of(const struct lv *thin_pool, unsigned long long size)
{
	return DIV_ROUND_UP(size, max(thin_pool->chunk_size, 1));
}

/* A snapshot counts in full, since its origin may rewrite every block. So do others' volumes. */
static unsigned long long count_promised(const struct catalog *catalog, const struct lv *thin_pool)
{
	unsigned long long chunks = 0;

	for (size_t i = 0; i < catalog->lvs.count; i++)
		if (lv_is_in(&catalog->lvs.items[i], thin_pool))
			chunks += chunks_of(thin_pool, catalog->lvs.items[i].size);
	return chunks;
}

static int refuse_size(int status, const struct pool_file *pool, unsigned long long wanted,
		       const char *limit, unsigned long long most)
{
	char *wanted_text = format_size(wanted), *most_text = format_size(most);

	note("%s is more than the pool %s %s, which is %s", wanted_text, pool->name, limit,
	     most_text);
	free(most_text);
	free(wanted_text);
	return status;
}

static int require_space(const struct catalog *catalog, const struct pool_file *pool,
			 const struct lv *thin_pool, unsigned long long before,
			 unsigned long long after)
{
	unsigned long long chunk = max(thin_pool->chunk_size, 1), all = thin_pool->size / chunk;
	unsigned long long left = all - min(all, count_promised(catalog, thin_pool));
	unsigned long long more = chunks_of(thin_pool, after) - chunks_of(thin_pool, before);

	if (chunks_of(thin_pool, after) > all)
		return refuse_size(EXIT_MISUSE, pool, after, "has", all * chunk);
	if (more > left)
		return refuse_size(EXIT_BUSY, pool, more * chunk, "has yet to promise",
				   left * chunk);
	return EXIT_SUCCESS;
}

/* What can never fit is a misuse, and what does not fit now is worth another try. */
int rules_allow_size(const struct catalog *catalog, const struct pool_file *pool,
		     unsigned long long before, unsigned long long after)
{
	const struct lv *thin_pool = catalog_thin_pool(catalog, pool);
	struct optional_number most = pool->settings.max_size;

	if (!thin_pool)
		return EXIT_FAILURE;
	if (most.is_set && after > rules_round(thin_pool, most.value))
		return refuse_size(EXIT_MISUSE, pool, after, "gives one volume", most.value);
	if (!pool->settings.overcommit)
		return require_space(catalog, pool, thin_pool, before, after);
	if (lv_is(thin_pool, LV_HEALTH, 'D'))
		return busy("the pool %s is full; destroy a volume, or add space", pool->name);
	return EXIT_SUCCESS;
}
