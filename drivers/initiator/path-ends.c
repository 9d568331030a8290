// SPDX-License-Identifier: GPL-2.0
/* The addresses at both ends of a path. */
#include <linux/socket.h>
#include <linux/sunrpc/addr.h>

#include <common/reason.h>
#include <common/spec.h>
#include <rblk/fabric.h>

#include "path-ends.h"

int rblk_path_resolve(struct rblk_path_ends *ends, const struct rblk_path_spec *spec,
		      struct rblk_reason *why)
{
	int err;

	memset(ends, 0, sizeof(*ends));
	err = rblk_address_from_endpoint(&ends->target, &spec->target, why);
	if (err || !spec->source.host[0])
		return err;

	err = rblk_address_from_endpoint(&ends->source, &spec->source, why);
	if (err)
		return err;
	if (ends->source.ss_family != ends->target.ss_family)
		return rblk_explain(why, -EINVAL, "%pISc cannot be the source of a path to %pISc",
				    &ends->source, &ends->target);
	rblk_address_set_port(&ends->source, 0);
	return 0;
}

static bool rblk_same_address(const struct sockaddr_storage *a, const struct sockaddr_storage *b)
{
	return (!a->ss_family && !b->ss_family) ||
	       rpc_cmp_addr_port((const struct sockaddr *)a, (const struct sockaddr *)b);
}

bool rblk_path_ends_equal(const struct rblk_path_ends *a, const struct rblk_path_ends *b)
{
	return rblk_same_address(&a->target, &b->target) &&
	       rblk_same_address(&a->source, &b->source);
}

static void rblk_follow_scope(struct sockaddr_storage *address,
			      const struct rblk_endpoint *endpoint)
{
	struct sockaddr_storage now;
	struct rblk_reason why;

	if (address->ss_family == AF_INET6 && !rblk_address_from_endpoint(&now, endpoint, &why))
		((struct sockaddr_in6 *)address)->sin6_scope_id =
			((struct sockaddr_in6 *)&now)->sin6_scope_id;
}

/* An interface that is made anew, as when its driver is reloaded, has another index. */
void rblk_path_ends_refresh(struct rblk_path_ends *ends, const struct rblk_path_spec *spec)
{
	rblk_follow_scope(&ends->target, &spec->target);
	rblk_follow_scope(&ends->source, &spec->source);
}
