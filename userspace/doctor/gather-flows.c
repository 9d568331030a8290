// SPDX-License-Identifier: GPL-2.0
/* Where each volume's paths, and ADDR, leave this host. Looking up a route sends nothing. */
#include <netdb.h>

#include <common/spec.h>

#include "doctor/gather.h"
#include "doctor/netlink.h"
#include "doctor/sysfs.h"
#include "kernel/admin.h"

struct route {
	unsigned int interface_index;
	bool has_gateway;
	bool is_local;
};

static int parse_route(const struct nlmsghdr *message, void *context)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(message);
	struct attributes found = netlink_attributes(message, sizeof(*header));
	struct route *route = context;

	route->interface_index = netlink_u32(found, RTA_OIF);
	route->has_gateway = netlink_find(found, RTA_GATEWAY, 0) || netlink_find(found, RTA_VIA, 0);
	route->is_local = header->rtm_type == RTN_LOCAL;
	return MNL_CB_OK;
}

/* @type is RTA_DST or RTA_SRC. Returns the length of the address in bits, or 0 if it is none. */
static int put_address(struct nlmsghdr *request, u16 type, const char *host)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST };
	struct rtmsg *header = mnl_nlmsg_get_payload(request);
	struct addrinfo *address;

	if (getaddrinfo(host, NULL, &hints, &address))
		return 0;
	header->rtm_family = address->ai_family;
	if (address->ai_family == AF_INET) {
		const struct sockaddr_in *ipv4 = (const struct sockaddr_in *)address->ai_addr;

		mnl_attr_put_u32(request, type, ipv4->sin_addr.s_addr);
	} else {
		const struct sockaddr_in6 *ipv6 = (const struct sockaddr_in6 *)address->ai_addr;

		mnl_attr_put(request, type, sizeof(ipv6->sin6_addr), &ipv6->sin6_addr);
		if (ipv6->sin6_scope_id)
			mnl_attr_put_u32(request, RTA_OIF, ipv6->sin6_scope_id);
	}
	freeaddrinfo(address);
	return header->rtm_family == AF_INET ? 32 : 128;
}

static int look_up_route(const struct rblk_path_spec *path, struct route *route)
{
	struct nlmsghdr *request = netlink_request(RTM_GETROUTE, sizeof(struct rtmsg));
	struct rtmsg *header = mnl_nlmsg_get_payload(request);
	int err;

	if (*path->source.host)
		header->rtm_src_len = put_address(request, RTA_SRC, path->source.host);
	header->rtm_dst_len = put_address(request, RTA_DST, path->target.host);
	if (!header->rtm_dst_len)
		return -EAFNOSUPPORT;
	err = kernel_ask_netlink(request, parse_route, route);
	if (err || !route->is_local)
		return err;

	/* IP would loop back, but RDMA uses the interface that has the address. */
	header->rtm_flags = RTM_F_FIB_MATCH;
	return kernel_ask_netlink(request, parse_route, route);
}

static const struct port *port_under(const struct facts *facts, const struct interface *interface)
{
	const struct port *port, *best = NULL;

	/* Of a bond's ports, one that is active carries the traffic. */
	for (port = facts->ports; port; port = port->next)
		for (const struct interface **own = port->interfaces; *own; own++)
			if (*own == interface && (!best || port->state > best->state))
				best = port;
	return best;
}

static struct flow *trace_flow(const struct facts *facts, const char *address, unsigned int tos)
{
	struct flow *flow = pile_alloc(1, sizeof(*flow));
	struct rblk_path_spec path = {};
	struct route route = {};
	struct rblk_reason why;

	flow->address = address;
	flow->tos = tos;
	flow->route_err = rblk_spec_parse_path(address, &path, &why) ? -EAFNOSUPPORT :
			  look_up_route(&path, &route);
	flow->host = pile_format("%s", path.target.host);
	flow->has_gateway = route.has_gateway;
	flow->interface = interface_by_index(facts, route.interface_index);
	flow->port = port_under(facts, flow->interface);
	return flow;
}

static const char *read_path(const char *dir)
{
	const char *address = sysfs_text(dir, "address") ?: "";
	const char *source = sysfs_text(dir, "source") ?: "";

	if (!*source)
		return address;
	return pile_format(strchr(source, ':') && *source != '[' ? "%s@[%s]" : "%s@%s",
			   address, source);
}

static struct volume *read_volume(const char *dir)
{
	struct volume *volume = pile_alloc(1, sizeof(*volume));

	volume->name = sysfs_text(dir, "name");
	volume->error = sysfs_text(dir, "error");
	volume->has_failed = sysfs_is(dir, "state", "failed");
	volume->is_gone = sysfs_is(dir, "health", "gone");
	return volume;
}

/* Returns the new end of the list. */
static struct flow **add_paths(const struct facts *facts, const char *dir,
			       const struct volume *volume, struct flow **tail)
{
	long long tos = sysfs_number(dir, "tos");

	if (tos == UNKNOWN || tos > RBLK_MAX_TOS)
		tos = RBLK_DEFAULT_TOS;
	for (const char **path = sysfs_list(dir, "path*"); *path; path++) {
		const char *path_dir = sysfs_path(dir, *path);

		*tail = trace_flow(facts, read_path(path_dir), tos);
		(*tail)->volume = volume->name;
		(*tail)->error = sysfs_text(path_dir, "error");
		(*tail)->is_down = !volume->has_failed && sysfs_has(path_dir, "state") &&
				   !sysfs_is(path_dir, "state", "up");
		tail = &(*tail)->next;
	}
	return tail;
}

void gather_flows(const char *root, struct facts *facts)
{
	const char *class = pile_format("%s" INITIATOR_DIR, root);
	struct volume **last_volume = &facts->volumes;
	struct flow **tail = &facts->flows;

	if (facts->attempt) {
		*tail = trace_flow(facts, facts->attempt->address, facts->attempt->tos);
		tail = &(*tail)->next;
	}
	for (const char **name = sysfs_list(class, "volume*"); *name; name++) {
		const char *dir = sysfs_path(class, *name);
		struct volume *volume = read_volume(dir);

		if (!volume->name)
			continue;
		*last_volume = volume;
		last_volume = &volume->next;
		tail = add_paths(facts, dir, volume, tail);
	}
}
