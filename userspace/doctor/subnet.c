// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include <common/spec.h>

#include "doctor/subnet.h"

static bool covers(const struct address *address, const char *host)
{
	u8 bytes[sizeof(address->bytes)];

	if (inet_pton(address->family, host, bytes) != 1)
		return false;
	for (unsigned int bit = 0; bit < address->prefix; bit++)
		if ((bytes[bit / CHAR_BIT] ^ address->bytes[bit / CHAR_BIT]) &
		    (0x80 >> bit % CHAR_BIT))
			return false;
	return true;
}

bool subnet_is_shared(const struct facts *facts, const char *host, struct shared_subnet *subnet)
{
	const struct interface *interface;
	unsigned int count = 0;

	*subnet = (struct shared_subnet) {};
	for (interface = facts->interfaces; interface; interface = interface->next) {
		const struct address *address = interface->addresses;

		while (address && !covers(address, host))
			address = address->next;
		if (!address || !interface->is_up)
			continue;
		count++;
		subnet->sources = pile_join(subnet->sources, pile_format("%s on %s", address->text,
									 interface->name));
		/* IPv6 answers only for an interface's own addresses. */
		if (address->family == AF_INET &&
		    (interface->answers_any_arp || interface->filters_strictly))
			subnet->needs_sysctl = true;
	}
	return count > 1;
}

bool subnet_advise(const struct facts *facts, const char *path, struct subnet_advice *advice)
{
	struct shared_subnet subnet;
	struct rblk_path_spec ends;
	struct rblk_reason why;

	if (rblk_spec_parse_path(path, &ends, &why) ||
	    !subnet_is_shared(facts, ends.target.host, &subnet) ||
	    (*ends.source.host && !subnet.needs_sysctl))
		return false;

	advice->cause = pile_format("this host has several ports in one subnet (%s), %s",
				    subnet.sources, "so packets may take the wrong one");
	if (*ends.source.host)
		advice->remedy = "check that this @SOURCE is the port that faces it";
	else
		advice->remedy = pile_format("name the port that faces it, as in %s@SOURCE", path);
	advice->command = subnet.needs_sysctl ? SUBNET_SYSCTL : NULL;
	if (advice->command)
		advice->remedy = pile_format("%s, and run this on both hosts", advice->remedy);
	return true;
}
