/* SPDX-License-Identifier: GPL-2.0 */
/* Building rtnetlink requests, and picking attributes out of the replies. */
#ifndef RBLK_DOCTOR_NETLINK_H
#define RBLK_DOCTOR_NETLINK_H

#include <linux/rtnetlink.h>

#include "doctor/facts.h"
#include "doctor/kernel.h"

/* Returns a message in the pile, with a zeroed header as its payload and room for more. */
struct nlmsghdr *netlink_request(u16 type, size_t header_size);

/* Some attributes, of a message or nested in another. */
struct attributes {
	const char *start;
	const char *end;
};

struct attributes netlink_attributes(const struct nlmsghdr *message, size_t header_size);

/* Returns what the attribute of @type holds, which is nothing if there is none. */
struct attributes netlink_nested(struct attributes attributes, u16 type);

/* Takes the next attribute of @type that has at least @size bytes. Returns those, or NULL. */
const void *netlink_take(struct attributes *attributes, u16 type, size_t size);

static inline const void *netlink_find(struct attributes attributes, u16 type, size_t size)
{
	return netlink_take(&attributes, type, size);
}

/* These return 0 and "" if there is none. */
u32 netlink_u32(struct attributes attributes, u16 type);
const char *netlink_string(struct attributes attributes, u16 type);

#endif
