// SPDX-License-Identifier: GPL-2.0
#include "doctor/netlink.h"

/* A header, two addresses and an interface, with room to spare. */
#define REQUEST_SIZE	256

struct nlmsghdr *netlink_request(u16 type, size_t header_size)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(pile_alloc(1, REQUEST_SIZE));

	request->nlmsg_type = type;
	mnl_nlmsg_put_extra_header(request, header_size);
	return request;
}

struct attributes netlink_attributes(const struct nlmsghdr *message, size_t header_size)
{
	return (struct attributes) {
		mnl_nlmsg_get_payload_offset(message, header_size),
		mnl_nlmsg_get_payload_tail(message),
	};
}

static const struct nlattr *take(struct attributes *attributes, u16 type)
{
	while (attributes->start < attributes->end) {
		const struct nlattr *attribute = (const struct nlattr *)attributes->start;

		if (!mnl_attr_ok(attribute, attributes->end - attributes->start))
			break;
		attributes->start = (const char *)mnl_attr_next(attribute);
		if (mnl_attr_get_type(attribute) == type)
			return attribute;
	}
	return NULL;
}

struct attributes netlink_nested(struct attributes attributes, u16 type)
{
	const struct nlattr *nest = take(&attributes, type);
	const char *start;

	if (!nest)
		return (struct attributes) { attributes.end, attributes.end };
	start = mnl_attr_get_payload(nest);
	return (struct attributes) { start, start + mnl_attr_get_payload_len(nest) };
}

const void *netlink_take(struct attributes *attributes, u16 type, size_t size)
{
	const struct nlattr *attribute;

	do {
		attribute = take(attributes, type);
	} while (attribute && mnl_attr_get_payload_len(attribute) < size);
	return attribute ? mnl_attr_get_payload(attribute) : NULL;
}

u32 netlink_u32(struct attributes attributes, u16 type)
{
	const u32 *value = netlink_find(attributes, type, sizeof(*value));

	return value ? *value : 0;
}

const char *netlink_string(struct attributes attributes, u16 type)
{
	struct attributes bytes = netlink_nested(attributes, type);

	return pile_format("%.*s", (int)(bytes.end - bytes.start), bytes.start);
}
