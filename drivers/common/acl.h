/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An export's allow list: its text, and what it gives a host.
 *
 *   LIST   grants, with commas or white space between them
 *   GRANT  RANGE[+key=NAME][+ro]
 *   RANGE  any | ADDR[/PREFIX]
 */
#ifndef RBLK_ACL_H
#define RBLK_ACL_H

#include <common/text.h>

#define RBLK_MAX_GRANTS		32
/* Room for the text of any list. */
#define RBLK_ACL_TEXT_SIZE	4096

struct rblk_range {
	sa_family_t family;		/* AF_UNSPEC for "any" */
	u8 prefix;
	struct in6_addr address;	/* as given; IPv4 is in the first four bytes */
};

struct rblk_grant {
	struct rblk_range range;
	char key[RBLK_NAME_SIZE];	/* empty for the list's */
	bool read_only;
};

struct rblk_acl {
	unsigned int count;
	struct rblk_grant grants[RBLK_MAX_GRANTS];
	char key[RBLK_NAME_SIZE];	/* the export's, or empty; not part of the text */
};

/* Each includes those before it. */
enum rblk_right {
	RBLK_NO_RIGHT,
	RBLK_MAY_READ,
	RBLK_MAY_WRITE,
};

/* Cuts the next item off a list. Returns NULL at its end. */
char *rblk_next_item(char **text);

bool rblk_range_parse(struct rblk_range *range, const char *text);

/* These two cut @text up, and return 0 or -EINVAL. */
int rblk_grant_parse(struct rblk_grant *grant, char *text, struct rblk_reason *why);
int rblk_acl_parse(struct rblk_acl *acl, char *text, struct rblk_reason *why);

/* Writes one line to @text, which has RBLK_ACL_TEXT_SIZE bytes. Returns its length. */
int rblk_acl_show(const struct rblk_acl *acl, char *text);

/* The address alone, with IPv4 in the first four bytes. */
struct in6_addr rblk_address_bits(const struct sockaddr_storage *address);
bool rblk_same_host(const struct sockaddr_storage *a, const struct sockaddr_storage *b);
bool rblk_range_covers(const struct rblk_range *range, const struct sockaddr_storage *peer);
bool rblk_acl_covers(const struct rblk_acl *acl, const struct sockaddr_storage *peer);

/* @key_matches says, for each grant, whether @peer has proved just the key that it demands. */
enum rblk_right rblk_acl_right(const struct rblk_acl *acl, const struct sockaddr_storage *peer,
			       const bool *key_matches);

/* Whether they are shown alike. */
static inline bool rblk_grant_same(const struct rblk_grant *a, const struct rblk_grant *b)
{
	return a->range.family == b->range.family && a->range.prefix == b->range.prefix &&
	       ipv6_prefix_equal(&a->range.address, &b->range.address, 128) &&
	       !strcmp(a->key, b->key) && a->read_only == b->read_only;
}

#endif
