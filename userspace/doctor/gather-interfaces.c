// SPDX-License-Identifier: GPL-2.0
/* The network interfaces, with the maps that give a RoCE packet its priority. */
#include <arpa/inet.h>
#include <net/if.h>

#include "doctor/gather.h"
#include "doctor/netlink.h"
#include "doctor/sysfs.h"

struct interface *interface_by_index(const struct facts *facts, unsigned int index)
{
	struct interface *interface;

	for (interface = facts->interfaces; interface; interface = interface->next)
		if (interface->index == index)
			return interface;
	return NULL;
}

static void parse_egress_map(struct attributes vlan, struct interface *interface)
{
	struct attributes map = netlink_nested(vlan, IFLA_VLAN_EGRESS_QOS);
	const struct ifla_vlan_qos_mapping *entry;

	while ((entry = netlink_take(&map, IFLA_VLAN_QOS_MAPPING, sizeof(*entry))))
		if (entry->from < NR_SOCKET_PRIORITIES)
			interface->egress_map[entry->from] = entry->to % NR_PRIORITIES;
}

static int parse_link(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	struct attributes link = netlink_attributes(message, sizeof(*header));
	struct attributes info = netlink_nested(link, IFLA_LINKINFO);
	struct interface *interface = pile_alloc(1, sizeof(*interface));
	struct interface ***tail = context;

	interface->name = netlink_string(link, IFLA_IFNAME);
	interface->index = header->ifi_index;
	interface->is_up = header->ifi_flags & IFF_UP;
	interface->mtu = netlink_u32(link, IFLA_MTU);
	interface->master_index = netlink_u32(link, IFLA_MASTER);
	/* An index in another namespace means nothing in ours. */
	if (!netlink_find(link, IFLA_LINK_NETNSID, 0))
		interface->lower_index = netlink_u32(link, IFLA_LINK);
	interface->is_vlan = !strcmp(netlink_string(info, IFLA_INFO_KIND), "vlan");
	if (interface->is_vlan)
		parse_egress_map(netlink_nested(info, IFLA_INFO_DATA), interface);

	**tail = interface;
	*tail = &interface->next;
	return MNL_CB_OK;
}

static void add_address(struct interface *interface, const struct nlmsghdr *message)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	size_t size = header->ifa_family == AF_INET ? 4 : 16;
	const void *bytes = netlink_find(netlink_attributes(message, sizeof(*header)),
					 IFA_ADDRESS, size);
	struct address *address = pile_alloc(1, sizeof(*address));

	if (!bytes || (header->ifa_family != AF_INET && header->ifa_family != AF_INET6))
		return;
	*address = (struct address) {
		.next = interface->addresses,
		.text = inet_ntop(header->ifa_family, bytes, pile_alloc(1, INET6_ADDRSTRLEN),
				  INET6_ADDRSTRLEN),
		.family = header->ifa_family,
		.prefix = min(header->ifa_prefixlen, size * CHAR_BIT),
	};
	memcpy(address->bytes, bytes, size);
	interface->addresses = address;
}

static int parse_address(const struct nlmsghdr *message, void *facts)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	struct interface *interface = interface_by_index(facts, header->ifa_index);

	if (interface && header->ifa_scope < RT_SCOPE_LINK)
		add_address(interface, message);
	return MNL_CB_OK;
}

static int parse_qdisc(const struct nlmsghdr *message, void *facts)
{
	const struct tcmsg *header = mnl_nlmsg_get_payload(message);
	struct attributes qdisc = netlink_attributes(message, sizeof(*header));
	struct interface *interface = interface_by_index(facts, header->tcm_ifindex);
	const struct tc_mqprio_qopt *options = netlink_find(qdisc, TCA_OPTIONS, sizeof(*options));

	if (interface && options && !strcmp(netlink_string(qdisc, TCA_KIND), "mqprio")) {
		interface->has_mqprio = options->num_tc;
		memcpy(interface->mqprio_map, options->prio_tc_map, NR_SOCKET_PRIORITIES);
	}
	return MNL_CB_OK;
}

static int dump(u16 type, size_t header_size, mnl_cb_t parse, void *context)
{
	struct nlmsghdr *request = netlink_request(type, header_size);

	request->nlmsg_flags = NLM_F_DUMP;
	return kernel_ask_netlink(request, parse, context);
}

/* The higher of the interface's own value and that of "all" applies. */
static long long read_ipv4_setting(const char *root, const char *interface, const char *name)
{
	const char *dir = sysfs_path(root, "proc/sys/net/ipv4/conf");
	long long all = sysfs_number(sysfs_path(dir, "all"), name);
	long long own = sysfs_number(sysfs_path(dir, interface), name);

	return all > own ? all : own;
}

void gather_interfaces(const char *root, struct facts *facts)
{
	struct interface **tail = &facts->interfaces;

	facts->network_err = dump(RTM_GETLINK, sizeof(struct ifinfomsg), parse_link, &tail) ?:
			     dump(RTM_GETADDR, sizeof(struct ifaddrmsg), parse_address, facts) ?:
			     dump(RTM_GETQDISC, sizeof(struct tcmsg), parse_qdisc, facts);
	/* Half of the picture would be judged as if it were all. */
	if (facts->network_err)
		facts->interfaces = NULL;
	for (struct interface *each = facts->interfaces; each; each = each->next) {
		each->answers_any_arp = !read_ipv4_setting(root, each->name, "arp_ignore");
		each->filters_strictly = read_ipv4_setting(root, each->name, "rp_filter") == 1;
	}
}
