// SPDX-License-Identifier: GPL-2.0
/* IPv4 and IPv6 socket addresses. */
#include <linux/inet.h>
#include <net/net_namespace.h>

#include <rblk/fabric.h>

/**
 * rblk_address_from_endpoint() - convert a numeric address and a port
 * @address: overwritten, even on failure
 * @endpoint: an IPv6 scope is looked up in the initial network namespace
 * @why: filled in on failure
 *
 * Context: Process context.
 * Return: 0 or -EINVAL.
 */
int rblk_address_from_endpoint(struct sockaddr_storage *address,
			       const struct rblk_endpoint *endpoint,
			       struct rblk_reason *why)
{
	memset(address, 0, sizeof(*address));
	if (inet_pton_with_scope(&init_net, AF_UNSPEC, endpoint->host, NULL,
				 address))
		return rblk_explain(why, -EINVAL,
				    "'%.64s' is not a numeric IPv4 or IPv6 address",
				    endpoint->host);
	rblk_address_set_port(address, endpoint->port);
	return 0;
}
EXPORT_SYMBOL_GPL(rblk_address_from_endpoint);
