// SPDX-License-Identifier: GPL-2.0
/* Made-up rtnetlink replies, laid out as the kernel lays them out. */
#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

#include "canned.h"

#define MESSAGE_SIZE	4096

/* Each returns the message about the interface in @dir. */
typedef struct nlmsghdr *(*describe_fn)(const char *dir);

static struct nlmsghdr *new_message(u16 type, size_t header_size)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(pile_alloc(1, MESSAGE_SIZE));

	message->nlmsg_type = type;
	mnl_nlmsg_put_extra_header(message, header_size);
	return message;
}

/* Takes the next FROM:TO of *@text, which may be NULL. */
static bool take_pair(char **text, u32 *from, u32 *to)
{
	if (!*text || !**text)
		return false;
	*from = strtoul(*text, text, 10);
	*to = strtoul(*text + 1, text, 10);
	return true;
}

static void put_vlan(struct nlmsghdr *message, char *pairs)
{
	struct nlattr *info = mnl_attr_nest_start(message, IFLA_LINKINFO), *data, *map;
	struct ifla_vlan_qos_mapping entry;

	mnl_attr_put_strz(message, IFLA_INFO_KIND, "vlan");
	data = mnl_attr_nest_start(message, IFLA_INFO_DATA);
	mnl_attr_put_u16(message, IFLA_VLAN_ID, 5);
	if (*pairs) {
		map = mnl_attr_nest_start(message, IFLA_VLAN_EGRESS_QOS);
		while (take_pair(&pairs, &entry.from, &entry.to))
			mnl_attr_put(message, IFLA_VLAN_QOS_MAPPING, sizeof(entry), &entry);
		mnl_attr_nest_end(message, map);
	}
	mnl_attr_nest_end(message, data);
	mnl_attr_nest_end(message, info);
}

static struct nlmsghdr *describe_link(const char *dir)
{
	struct nlmsghdr *message = new_message(RTM_NEWLINK, sizeof(struct ifinfomsg));
	struct ifinfomsg *header = mnl_nlmsg_get_payload(message);

	header->ifi_index = sysfs_number(dir, "index");
	header->ifi_flags = sysfs_has(dir, "down") ? 0 : IFF_UP;
	mnl_attr_put_strz(message, IFLA_IFNAME, basename(dir));
	mnl_attr_put_u32(message, IFLA_MTU, sysfs_number(dir, "mtu"));
	if (sysfs_has(dir, "master"))
		mnl_attr_put_u32(message, IFLA_MASTER, sysfs_number(dir, "master"));
	if (sysfs_has(dir, "lower"))
		mnl_attr_put_u32(message, IFLA_LINK, sysfs_number(dir, "lower"));
	if (sysfs_has(dir, "vlan"))
		put_vlan(message, (char *)sysfs_text(dir, "vlan"));
	return message;
}

static struct nlmsghdr *describe_address(const char *dir)
{
	struct nlmsghdr *message = new_message(RTM_NEWADDR, sizeof(struct ifaddrmsg));
	struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	const char *text = sysfs_text(dir, "ip") ?:
			   pile_format("10.0.%lld.2", sysfs_number(dir, "index"));
	struct in6_addr address;

	header->ifa_index = sysfs_number(dir, "index");
	header->ifa_scope = canned_number(dir, "address") ? RT_SCOPE_UNIVERSE : RT_SCOPE_LINK;
	header->ifa_family = strchr(text, ':') ? AF_INET6 : AF_INET;
	header->ifa_prefixlen = header->ifa_family == AF_INET ? 24 : 64;
	if (inet_pton(header->ifa_family, text, &address) != 1)
		abort();
	mnl_attr_put(message, IFA_ADDRESS, header->ifa_family == AF_INET ? 4 : 16, &address);
	return message;
}

static struct nlmsghdr *describe_qdisc(const char *dir)
{
	struct nlmsghdr *message = new_message(RTM_NEWQDISC, sizeof(struct tcmsg));
	struct tcmsg *header = mnl_nlmsg_get_payload(message);
	struct tc_mqprio_qopt options = { .num_tc = NR_PRIORITIES };
	char *pairs = (char *)sysfs_text(dir, "mqprio");
	u32 priority, class;

	header->tcm_ifindex = sysfs_number(dir, "index");
	mnl_attr_put_strz(message, TCA_KIND, pairs ? "mqprio" : "fq_codel");
	while (take_pair(&pairs, &priority, &class))
		options.prio_tc_map[priority] = class;
	mnl_attr_put(message, TCA_OPTIONS, sizeof(options), &options);
	return message;
}

static int deliver(const struct nlmsghdr *message, mnl_cb_t parse, void *context)
{
	return mnl_cb_run(message, message->nlmsg_len, 0, 0, parse, context) < 0 ? -errno : 0;
}

static int dump(const struct nlmsghdr *request, describe_fn describe, mnl_cb_t parse, void *context)
{
	int err = (request->nlmsg_flags & NLM_F_DUMP) == NLM_F_DUMP ? 0 : -EINVAL;

	for (const char **name = sysfs_list(canned_path("interfaces"), "*"); *name && !err; name++)
		err = deliver(describe(canned_interface(*name)), parse, context);
	return err;
}

static const void *find_in_request(const struct nlmsghdr *request, size_t header_size, u16 type)
{
	const struct nlattr *attribute = mnl_nlmsg_get_payload_offset(request, header_size);

	for (; (void *)attribute < mnl_nlmsg_get_payload_tail(request);
	     attribute = mnl_attr_next(attribute))
		if (mnl_attr_get_type(attribute) == type)
			return mnl_attr_get_payload(attribute);
	return NULL;
}

/* Priorities with PFC share the second buffer, and the rest the first. */
static void put_buffers(struct nlmsghdr *message, u8 pfc_priorities, u32 size)
{
	struct dcbnl_buffer buffers = { .buffer_size = { 130944, size } };

	for (int priority = 0; priority < NR_PRIORITIES; priority++)
		buffers.prio2buffer[priority] = pfc_priorities >> priority & 1;
	mnl_attr_put(message, DCB_ATTR_DCB_BUFFER, sizeof(buffers), &buffers);
}

static void put_classes(struct nlmsghdr *message, char *pairs)
{
	struct ieee_ets ets = { .ets_cap = NR_PRIORITIES };
	u32 priority, class;

	while (take_pair(&pairs, &priority, &class))
		ets.prio_tc[priority] = class;
	mnl_attr_put(message, DCB_ATTR_IEEE_ETS, sizeof(ets), &ets);
}

static void put_applications(struct nlmsghdr *message, char *pairs)
{
	struct nlattr *table = mnl_attr_nest_start(message, DCB_ATTR_IEEE_APP_TABLE);
	/* A default priority, which is no DSCP though its protocol is 0 too. */
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_ETHERTYPE, 7, 0 };
	u32 dscp, priority;

	mnl_attr_put(message, DCB_ATTR_IEEE_APP, sizeof(app), &app);
	while (take_pair(&pairs, &dscp, &priority)) {
		app = (struct dcb_app) { IEEE_8021QAZ_APP_SEL_DSCP, priority, dscp };
		mnl_attr_put(message, DCB_ATTR_IEEE_APP, sizeof(app), &app);
	}
	mnl_attr_nest_end(message, table);
}

static int get_dcb(const struct nlmsghdr *request, mnl_cb_t parse, void *context)
{
	const char *name = find_in_request(request, sizeof(struct dcbmsg), DCB_ATTR_IFNAME);
	struct nlmsghdr *message = new_message(RTM_GETDCB, sizeof(struct dcbmsg));
	const struct dcbmsg *header = mnl_nlmsg_get_payload(request);
	struct ieee_pfc pfc = { .pfc_cap = NR_PRIORITIES };
	struct nlattr *ieee;
	const char *dir;

	if (!name || header->cmd != DCB_CMD_IEEE_GET)
		abort();
	dir = canned_interface(name);
	if (!sysfs_has(dir, "pfc"))
		return -EOPNOTSUPP;
	pfc.pfc_en = sysfs_number(dir, "pfc");
	pfc.delay = canned_number(dir, "delay");

	mnl_attr_put_strz(message, DCB_ATTR_IFNAME, name);
	ieee = mnl_attr_nest_start(message, DCB_ATTR_IEEE);
	/* DCB's nests are older than the flag. */
	ieee->nla_type &= ~NLA_F_NESTED;
	put_classes(message, (char *)sysfs_text(dir, "classes"));
	mnl_attr_put(message, DCB_ATTR_IEEE_PFC, sizeof(pfc), &pfc);
	if (sysfs_has(dir, "buffer"))
		put_buffers(message, pfc.pfc_en, sysfs_number(dir, "buffer"));
	put_applications(message, (char *)sysfs_text(dir, "dscp"));
	mnl_attr_nest_end(message, ieee);
	return deliver(message, parse, context);
}

static const char *address_in_request(const struct nlmsghdr *request, u16 type)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(request);
	const void *address = find_in_request(request, sizeof(*header), type);

	return address ? inet_ntop(header->rtm_family, address, pile_alloc(1, INET6_ADDRSTRLEN),
				   INET6_ADDRSTRLEN) : "";
}

static int get_route(const struct nlmsghdr *request, mnl_cb_t parse, void *context)
{
	const char *dir = canned_path(pile_format("routes/%s@%s",
						  address_in_request(request, RTA_DST),
						  address_in_request(request, RTA_SRC)));
	struct nlmsghdr *message = new_message(RTM_NEWROUTE, sizeof(struct rtmsg));
	const struct rtmsg *asked = mnl_nlmsg_get_payload(request);
	struct rtmsg *header = mnl_nlmsg_get_payload(message);
	bool is_local = sysfs_has(dir, "local");

	if (!sysfs_has(dir, "index"))
		return -ENETUNREACH;
	header->rtm_type = is_local ? RTN_LOCAL : RTN_UNICAST;
	mnl_attr_put_u32(message, RTA_OIF, is_local && !(asked->rtm_flags & RTM_F_FIB_MATCH) ?
					   1 : sysfs_number(dir, "index"));
	if (sysfs_has(dir, "gateway"))
		mnl_attr_put_u32(message, RTA_GATEWAY, inet_addr("192.0.2.254"));
	return deliver(message, parse, context);
}

int kernel_ask_netlink(struct nlmsghdr *request, mnl_cb_t parse, void *context)
{
	if (sysfs_has(canned_root, "canned/no_netlink"))
		return -EPERM;

	switch (request->nlmsg_type) {
	case RTM_GETLINK:
		return dump(request, describe_link, parse, context);
	case RTM_GETADDR:
		return dump(request, describe_address, parse, context);
	case RTM_GETQDISC:
		return dump(request, describe_qdisc, parse, context);
	case RTM_GETDCB:
		return get_dcb(request, parse, context);
	case RTM_GETROUTE:
		return get_route(request, parse, context);
	default:
		/* Such as any message that would change something. */
		abort();
	}
}
