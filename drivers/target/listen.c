// SPDX-License-Identifier: GPL-2.0
/* The addresses that an export listens on. */
#include <net/ipv6.h>

#include "target.h"

void rblkt_listen_default(struct rblkt_listen *listen)
{
	unsigned int i;

	listen->addresses[0].ss_family = AF_INET;
	listen->addresses[1].ss_family = AF_INET6;
	listen->count = 2;
	for (i = 0; i < listen->count; i++)
		rblk_address_set_port(&listen->addresses[i], RBLK_DEFAULT_PORT);
}

int rblkt_listen_parse(struct rblkt_listen *listen, char *text,
		       struct rblk_reason *why)
{
	struct rblk_endpoint endpoint;
	const char *item;
	int err;

	for (listen->count = 0; (item = rblk_next_item(&text)); listen->count++) {
		if (listen->count == RBLKT_MAX_LISTEN)
			return rblk_explain(why, -EINVAL,
					    "an export can listen on at most %d addresses",
					    RBLKT_MAX_LISTEN);
		err = rblk_endpoint_parse(item, &endpoint, why) ?:
		      rblk_address_from_endpoint(&listen->addresses[listen->count],
						 &endpoint, why);
		if (err)
			return err;
	}
	if (!listen->count)
		return rblk_explain(why, -EINVAL, "an export must listen somewhere");
	return 0;
}

int rblkt_listen_show(const struct rblkt_listen *listen, char *page)
{
	unsigned int i;
	int length = 0;

	for (i = 0; i < listen->count; i++)
		length += sysfs_emit_at(page, length, "%s%pISpc", i ? " " : "",
					&listen->addresses[i]);
	return length + sysfs_emit_at(page, length, "\n");
}

bool rblkt_listen_covers(const struct rblkt_listen *listen,
			 const struct sockaddr_storage *local)
{
	struct in6_addr bits = rblk_address_bits(local);
	unsigned int i;

	for (i = 0; i < listen->count; i++) {
		const struct sockaddr_storage *address = &listen->addresses[i];
		struct in6_addr wanted = rblk_address_bits(address);

		if (address->ss_family == local->ss_family &&
		    rblk_address_port(address) == rblk_address_port(local) &&
		    (ipv6_addr_any(&wanted) || ipv6_addr_equal(&wanted, &bits)))
			return true;
	}
	return false;
}
