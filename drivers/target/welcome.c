// SPDX-License-Identifier: GPL-2.0
/*
 * Whether any export would let a peer in, found without asking each. An export issues an
 * invitation for every range that it allows, at every address where it listens. A peer is
 * looked up once for each length of prefix that is in use.
 *
 * This only sorts handshakes. It gives no right: rights.c does that.
 */
#include <linux/rbtree.h>
#include <linux/slab.h>
#include <net/ipv6.h>

#include <common/acl.h>
#include <compat/rbtree.h>
#include <rblk/fabric.h>

#include "locks.h"
#include "settings.h"
#include "welcome.h"

#define RBLKT_LONGEST_PREFIX	128
/* In place of a prefix. Such an invitation says only that an export listens there. */
#define RBLKT_NOBODY		(RBLKT_LONGEST_PREFIX + 1)

/* Compared as bytes, so it has no padding. */
struct rblkt_invitation_key {
	struct in6_addr local;		/* zero for every address */
	struct in6_addr range;		/* zero past the prefix */
	u16 port;
	u8 family;
	u8 prefix;
};

struct rblkt_invitation {
	struct rb_node node;
	struct rblkt_invitation_key key;
};

/* Those of one export, which frees them. Under rblkt_lock while they are issued. */
struct rblkt_invitations {
	unsigned int count;
	struct rblkt_invitation each[];
};

/* Under rblkt_lock. Many can have the same key. */
static struct rb_root rblkt_issued = RB_ROOT;
static unsigned int rblkt_nr_issued[RBLKT_NOBODY + 1];	/* by prefix */

static struct rblkt_invitation_key rblkt_key_at(const struct sockaddr_storage *local)
{
	return (struct rblkt_invitation_key) {
		.local	= rblk_address_bits(local),
		.port	= rblk_address_port(local),
		.family	= local->ss_family,
		.prefix	= RBLKT_NOBODY,
	};
}

static void rblkt_key_set_range(struct rblkt_invitation_key *key, const struct in6_addr *address,
				u8 prefix)
{
	ipv6_addr_prefix(&key->range, address, prefix);
	key->prefix = prefix;
}

static void rblkt_invite_at(struct rblkt_invitations *invitations,
			    const struct sockaddr_storage *local, const struct rblk_acl *allow)
{
	struct rblkt_invitation_key key = rblkt_key_at(local);
	unsigned int i;

	invitations->each[invitations->count++].key = key;
	for (i = 0; i < allow->count; i++) {
		const struct rblk_range *range = &allow->grants[i].range;

		if (range->family != AF_UNSPEC && range->family != local->ss_family)
			continue;
		rblkt_key_set_range(&key, &range->address, range->prefix);
		invitations->each[invitations->count++].key = key;
	}
}

struct rblkt_invitations *rblkt_invitations_create(const struct rblkt_settings *settings)
{
	unsigned int i, most = settings->listen.count * (settings->allow.count + 1);
	struct rblkt_invitations *invitations;

	invitations = kvzalloc(struct_size(invitations, each, most), GFP_KERNEL);
	for (i = 0; invitations && i < settings->listen.count; i++)
		rblkt_invite_at(invitations, &settings->listen.addresses[i], &settings->allow);
	return invitations;
}

static int rblkt_invitation_compare(const void *key, const struct rb_node *node)
{
	const struct rblkt_invitation *invitation = rb_entry(node, struct rblkt_invitation, node);

	return memcmp(key, &invitation->key, sizeof(invitation->key));
}

static bool rblkt_invitation_less(struct rb_node *a, const struct rb_node *b)
{
	return rblkt_invitation_compare(&rb_entry(a, struct rblkt_invitation, node)->key, b) < 0;
}

void rblkt_invitations_issue(struct rblkt_invitations *invitations)
{
	unsigned int i;

	lockdep_assert_held(&rblkt_lock);

	for (i = 0; i < invitations->count; i++) {
		rb_add(&invitations->each[i].node, &rblkt_issued, rblkt_invitation_less);
		rblkt_nr_issued[invitations->each[i].key.prefix]++;
	}
}

void rblkt_invitations_withdraw(struct rblkt_invitations *invitations)
{
	unsigned int i;

	lockdep_assert_held(&rblkt_lock);

	for (i = 0; i < invitations->count; i++) {
		rb_erase(&invitations->each[i].node, &rblkt_issued);
		rblkt_nr_issued[invitations->each[i].key.prefix]--;
	}
}

/* At that local address, or at all of them. */
static bool rblkt_invited(struct rblkt_invitation_key key)
{
	if (rb_find(&key, &rblkt_issued, rblkt_invitation_compare))
		return true;
	key.local = (struct in6_addr) {};
	return rb_find(&key, &rblkt_issued, rblkt_invitation_compare);
}

enum rblkt_welcome rblkt_welcome(const struct sockaddr_storage *local,
				 const struct sockaddr_storage *peer)
{
	struct rblkt_invitation_key key = rblkt_key_at(local);
	struct in6_addr bits = rblk_address_bits(peer);
	unsigned int prefix;

	lockdep_assert_held(&rblkt_lock);

	if (!rblkt_invited(key))
		return RBLKT_NOT_LISTENING;
	for (prefix = 0; prefix <= RBLKT_LONGEST_PREFIX; prefix++) {
		if (!rblkt_nr_issued[prefix])
			continue;
		rblkt_key_set_range(&key, &bits, prefix);
		if (rblkt_invited(key))
			return RBLKT_EXPECTED;
	}
	return RBLKT_STRANGER;
}
