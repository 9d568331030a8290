/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_REKEY_H
#define RBLK_REKEY_H

#include <core/auth.h>

struct rblk_volume;

/* A volume's, under its lock, or a connection's copy of that. It has a reference to each. */
struct rblk_keys {
	struct rblk_key *present;	/* or NULL */
	bool changing;			/* so the target may yet know the attachment by */
	struct rblk_key *former;	/* this, or NULL */
};

static inline struct rblk_keys rblk_keys_get(const struct rblk_keys *keys)
{
	rblk_key_get(keys->present);
	rblk_key_get(keys->former);
	return *keys;
}

static inline void rblk_keys_put(const struct rblk_keys *keys)
{
	rblk_key_put(keys->present);
	rblk_key_put(keys->former);
}

int rblk_rekey(struct rblk_volume *volume, const char *name, struct rblk_reason *why);

#endif
