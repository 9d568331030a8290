/* SPDX-License-Identifier: GPL-2.0 */
/* What an administrator can set on an export. */
#ifndef RBLKT_SETTINGS_H
#define RBLKT_SETTINGS_H

#include <linux/uuid.h>

#include <common/acl.h>
#include <common/text.h>

#include "listen.h"

#define RBLKT_PATH_SIZE		256

/*
 * Changed under both the export's config_lock and rblkt_lock. Only @allow, @lease and
 * @fencing can change unless the export is stopped, so its connections read the rest freely.
 */
struct rblkt_settings {
	char path[RBLKT_PATH_SIZE];
	char id[RBLK_ID_SIZE];		/* empty for a random one */
	char disk_id[RBLK_ID_SIZE];	/* the disk's own, or empty */
	char disk_group[RBLK_NAME_SIZE]; /* empty for the name of the whole disk */
	char pool[RBLK_NAME_SIZE];	/* only for the tool; or empty */
	uuid_t owner;			/* the id of the only host that may attach; or null */
	struct rblk_acl allow;
	struct rblkt_listen listen;
	unsigned int lease;		/* seconds, or RBLK_NO_LEASE */
	bool read_only;
	bool shared;
	bool fencing;			/* its writers may ban hosts */
	bool priority;
	bool encrypt;
	bool power_safe;		/* cache=none */
};

/* Whether they may be those of a running export. */
static inline int rblkt_settings_check(const struct rblkt_settings *settings,
				       struct rblk_reason *why)
{
	const struct rblk_acl *allow = &settings->allow;

	for (unsigned int i = 0; i < allow->count; i++)
		if (settings->encrypt && !allow->key[0] && !allow->grants[i].key[0])
			return rblk_explain(why, -EINVAL,
					    "an export that encrypts needs a key for every grant");
	return 0;
}

#endif
