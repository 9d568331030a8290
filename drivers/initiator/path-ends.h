/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_PATH_ENDS_H
#define RBLK_PATH_ENDS_H

#include <linux/socket.h>

struct rblk_path_spec;
struct rblk_reason;

/* A path's addresses, resolved. Its worker changes nothing in them but their scopes. */
struct rblk_path_ends {
	struct sockaddr_storage target;
	struct sockaddr_storage source;	/* AF_UNSPEC to follow the route */
};

int rblk_path_resolve(struct rblk_path_ends *ends, const struct rblk_path_spec *spec,
		      struct rblk_reason *why);
bool rblk_path_ends_equal(const struct rblk_path_ends *a, const struct rblk_path_ends *b);
void rblk_path_ends_refresh(struct rblk_path_ends *ends, const struct rblk_path_spec *spec);

#endif
