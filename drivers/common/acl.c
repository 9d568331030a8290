// SPDX-License-Identifier: GPL-2.0
#include <common/acl.h>

#define KEY_OPTION	"key="
#define GRANT_TEXT_SIZE	(INET6_ADDRSTRLEN + sizeof("/128+" KEY_OPTION "+ro") + RBLK_NAME_SIZE)

static_assert(RBLK_MAX_GRANTS * GRANT_TEXT_SIZE <= RBLK_ACL_TEXT_SIZE, "a list fits its text");

char *rblk_next_item(char **text)
{
	char *item;

	do {
		item = strsep(text, ", \t\r\n");
	} while (item && !*item);
	return item;
}

/* @text is what follows the address: nothing, or "/PREFIX". */
static bool parse_prefix(struct rblk_range *range, const char *text)
{
	unsigned int longest = range->family == AF_INET ? 32 : 128, prefix = longest;

	if (*text++ && (text[strspn(text, "0123456789")] || kstrtouint(text, 10, &prefix)))
		return false;
	range->prefix = prefix;
	return prefix <= longest;
}

bool rblk_range_parse(struct rblk_range *range, const char *text)
{
	int length = (int)strcspn(text, "/");

	*range = (struct rblk_range) { .family = AF_UNSPEC };
	if (!strcasecmp(text, "any"))
		return true;

	if (rblk_inet_pton(AF_INET, text, length, &range->address))
		range->family = AF_INET;
	else if (rblk_inet_pton(AF_INET6, text, length, &range->address))
		range->family = AF_INET6;
	else
		return false;
	return parse_prefix(range, text + length);
}

int rblk_grant_parse(struct rblk_grant *grant, char *text, struct rblk_reason *why)
{
	const char *part = strsep(&text, "+");

	memset(grant, 0, sizeof(*grant));
	if (!rblk_range_parse(&grant->range, part))
		return rblk_explain(why, -EINVAL,
				    "'%.64s' is not 'any', an address or ADDR/PREFIX", part);

	while ((part = strsep(&text, "+"))) {
		if (!strcmp(part, "ro")) {
			grant->read_only = true;
			continue;
		}
		if (strncmp(part, KEY_OPTION, strlen(KEY_OPTION)) || grant->key[0])
			return rblk_explain(why, -EINVAL,
					    "only +ro and one +key=NAME may follow a range, not '+%.32s'",
					    part);
		part += strlen(KEY_OPTION);
		if (rblk_name_check(part, why))
			return -EINVAL;
		memcpy(grant->key, part, strlen(part) + 1);
	}
	return 0;
}

int rblk_acl_parse(struct rblk_acl *acl, char *text, struct rblk_reason *why)
{
	char *item;

	for (acl->count = 0; (item = rblk_next_item(&text)); acl->count++) {
		if (acl->count == RBLK_MAX_GRANTS)
			return rblk_explain(why, -EINVAL,
					    "an export can allow at most %d address ranges",
					    RBLK_MAX_GRANTS);
		if (rblk_grant_parse(&acl->grants[acl->count], item, why))
			return -EINVAL;
	}
	return 0;
}

static int show_range(const struct rblk_range *range, char *text, size_t size)
{
	char address[INET6_ADDRSTRLEN];

	if (range->family == AF_UNSPEC)
		return snprintf(text, size, "any");
	rblk_inet_ntop(range->family, &range->address, address);
	return snprintf(text, size, "%s/%u", address, range->prefix);
}

int rblk_acl_show(const struct rblk_acl *acl, char *text)
{
	const size_t size = RBLK_ACL_TEXT_SIZE;
	unsigned int i;
	int length = 0;

	for (i = 0; i < acl->count; i++) {
		const struct rblk_grant *grant = &acl->grants[i];

		if (i)
			text[length++] = ' ';
		length += show_range(&grant->range, text + length, size - length);
		length += snprintf(text + length, size - length, "%s%s%s",
				   grant->key[0] ? "+" KEY_OPTION : "", grant->key,
				   grant->read_only ? "+ro" : "");
	}
	return length + snprintf(text + length, size - length, "\n");
}

struct in6_addr rblk_address_bits(const struct sockaddr_storage *address)
{
	struct in6_addr bits = {};

	if (address->ss_family == AF_INET6)
		return ((const struct sockaddr_in6 *)address)->sin6_addr;
	bits.s6_addr32[0] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
	return bits;
}

bool rblk_same_host(const struct sockaddr_storage *a, const struct sockaddr_storage *b)
{
	struct in6_addr a_bits = rblk_address_bits(a), b_bits = rblk_address_bits(b);

	return a->ss_family == b->ss_family && !memcmp(&a_bits, &b_bits, sizeof(a_bits));
}

bool rblk_range_covers(const struct rblk_range *range, const struct sockaddr_storage *peer)
{
	struct in6_addr bits = rblk_address_bits(peer);

	return range->family == AF_UNSPEC ||
	       (range->family == peer->ss_family &&
		ipv6_prefix_equal(&range->address, &bits, range->prefix));
}

bool rblk_acl_covers(const struct rblk_acl *acl, const struct sockaddr_storage *peer)
{
	unsigned int i;

	for (i = 0; i < acl->count; i++)
		if (rblk_range_covers(&acl->grants[i].range, peer))
			return true;
	return false;
}

/* The longest prefix decides, and between equals the one that gives less. */
enum rblk_right rblk_acl_right(const struct rblk_acl *acl, const struct sockaddr_storage *peer,
			       const bool *key_matches)
{
	const struct rblk_grant *best = NULL;
	unsigned int i;

	for (i = 0; i < acl->count; i++) {
		const struct rblk_grant *grant = &acl->grants[i];

		if (!key_matches[i] || !rblk_range_covers(&grant->range, peer))
			continue;
		if (!best || grant->range.prefix > best->range.prefix ||
		    (grant->range.prefix == best->range.prefix && grant->read_only))
			best = grant;
	}
	if (!best)
		return RBLK_NO_RIGHT;
	return best->read_only ? RBLK_MAY_READ : RBLK_MAY_WRITE;
}
