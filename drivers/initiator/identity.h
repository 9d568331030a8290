/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_IDENTITY_H
#define RBLK_IDENTITY_H

#include <linux/uuid.h>

/* Who a volume is to its target. Constant once the volume has been admitted. */
struct rblk_identity {
	uuid_t uuid;
	uuid_t host_id;			/* set for its first ATTACH */
};

int rblk_identity_create(struct rblk_identity *identity);
void rblk_identity_destroy(struct rblk_identity *identity);
bool rblk_identity_in_use(__le32 hint);
void rblk_identify_host(struct rblk_identity *identity, const char *host_name);

#endif
