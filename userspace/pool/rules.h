/* SPDX-License-Identifier: GPL-2.0 */
/* Who may do what to a pool, and what fits in it. Each int is an exit status, and says why. */
#ifndef RBLK_TOOL_POOL_RULES_H
#define RBLK_TOOL_POOL_RULES_H

#include "pool/catalog.h"

#define MAX_POOL_VOLUMES	1024
#define MAX_HOST_VOLUMES	256	/* that one host has made, in one pool */

/* All are NULL for this host's own administrator, who may do anything. */
struct petitioner {
	const char *host_id;
	const char *ticket;
	const char *pools;	/* that it may change, separated by spaces */
};

/* Both return NULL unless there is one that @who may change. */
const struct pool_file *rules_find_pool(const struct catalog *catalog, const char *name,
					const struct petitioner *who);
const struct pool_volume *rules_find_volume(const struct catalog *catalog, const char *name,
					    const struct petitioner *who);

bool rules_can_see(const struct pool_file *pool, const struct petitioner *who);
bool rules_is_maker(const struct pool_volume *volume, const struct petitioner *who);
/* Whether this very petition has made it, before the target or its monitor restarted */
bool rules_has_ticket(const struct pool_volume *volume, const struct petitioner *who);
int rules_allow_destroy(const struct pool_volume *volume, const struct petitioner *who);

/* No export has @name, or will have at the next boot, and @pool has room for another volume. */
int rules_allow_another(const struct catalog *catalog, const struct pool_file *pool,
			const char *name, const struct petitioner *who);

/* To what LVM rounds @size up */
unsigned long long rules_round(const struct lv *thin_pool, unsigned long long size);

/* For a volume that has @before bytes, or is new, and is to have @after */
int rules_allow_size(const struct catalog *catalog, const struct pool_file *pool,
		     unsigned long long before, unsigned long long after);

#endif
