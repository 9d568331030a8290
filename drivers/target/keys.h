/* SPDX-License-Identifier: GPL-2.0 */
/* The keys that an export's grants name. */
#ifndef RBLKT_KEYS_H
#define RBLKT_KEYS_H

#include <common/acl.h>

struct rblk_key;

/* What each grant demands, and last the export's key: a reference, or NULL. */
struct rblkt_keys {
	struct rblk_key *of[RBLK_MAX_GRANTS + 1];
};

int rblkt_keys_load(struct rblkt_keys *keys, const struct rblk_acl *allow,
		    const struct rblkt_keys *earlier, struct rblk_reason *why);
void rblkt_keys_put(struct rblkt_keys *keys);

#endif
