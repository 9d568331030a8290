/* SPDX-License-Identifier: GPL-2.0 */
/* Where a connection goes, and how its packets are marked. The code is in text.c. */
#ifndef RBLK_COMMON_ENDPOINT_H
#define RBLK_COMMON_ENDPOINT_H

#include <common/reason.h>

#define RBLK_HOST_SIZE		256
#define RBLK_MAX_TOS		255
#define RBLK_DEFAULT_TOS	256	/* whatever the port's is */

/* ADDR[:PORT], split but not resolved. */
struct rblk_endpoint {
	char host[RBLK_HOST_SIZE];	/* without brackets; may end in %scope */
	__u16 port;			/* RBLK_DEFAULT_PORT if not given */
};

/* Returns 0 or -EINVAL. */
int rblk_endpoint_parse(const char *text, struct rblk_endpoint *endpoint,
			struct rblk_reason *why);

#endif
