// SPDX-License-Identifier: GPL-2.0
/* Loading the keys that an export's grants name. */
#include <linux/err.h>

#include <core/auth.h>

#include "keys.h"

static struct rblk_key *rblkt_key_named(const struct rblkt_keys *keys, const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(keys->of); i++)
		if (keys->of[i] && !strcmp(keys->of[i]->name, name))
			return rblk_key_get(keys->of[i]);
	return NULL;
}

/* Whoever withdraws one grant need not have the keys of the rest. */
static int rblkt_key_find(struct rblkt_keys *keys, unsigned int index, const char *name,
			  const struct rblkt_keys *earlier, struct rblk_reason *why)
{
	struct rblk_reason reason;
	struct rblk_key *key;

	if (!*name)
		return 0;
	key = rblkt_key_named(keys, name) ?: rblk_key_load(name, &reason);
	if (key == ERR_PTR(-ENOKEY))
		key = rblkt_key_named(earlier, name) ?: key;
	if (IS_ERR(key))
		return rblk_explain(why, PTR_ERR(key), "%s", reason.text);
	keys->of[index] = key;
	return 0;
}

/* @keys starts empty, and needs rblkt_keys_put() even after an error. */
int rblkt_keys_load(struct rblkt_keys *keys, const struct rblk_acl *allow,
		    const struct rblkt_keys *earlier, struct rblk_reason *why)
{
	int err = rblkt_key_find(keys, RBLK_MAX_GRANTS, allow->key, earlier, why);
	unsigned int i;

	for (i = 0; i < allow->count && !err; i++) {
		const char *name = allow->grants[i].key;

		err = rblkt_key_find(keys, i, *name ? name : allow->key, earlier, why);
	}
	return err;
}

void rblkt_keys_put(struct rblkt_keys *keys)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(keys->of); i++)
		rblk_key_put(keys->of[i]);
}
