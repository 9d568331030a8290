// SPDX-License-Identifier: GPL-2.0
/* The properties of the roster's decoder, and of the check of a BAN. */
#include <ctype.h>

#include <common/roster.h>

#include "properties.h"

static struct rblk_roster roster;

/* Of a file whose two copies are alike */
static ssize_t read_file(void *input, void *buffer, size_t size, loff_t position)
{
	memcpy(buffer, input, sizeof(struct roster_input));
	return sizeof(struct roster_input);
}

/* Safe in a log, and on a line of its own */
static void require_name(const u8 name[RBLK_NAME_SIZE], const char *punctuation)
{
	REQUIRE(memchr(name, 0, RBLK_NAME_SIZE));
	for (; *name; name++)
		REQUIRE(isalnum(*name) || strchr(punctuation, *name));
}

/* Whatever the file has said, a host that it names can be banned. */
static void require_bannable(const struct rblk_roster_host *entry)
{
	struct rblk_host subject = {};

	require_name(entry->name, "._-?");
	memcpy(subject.name, entry->name, RBLK_NAME_SIZE);
	if (!*subject.name)
		return;
	rblk_roster_ban(&roster, &subject, 1);
	REQUIRE(rblk_roster_bans(&roster, &subject));
	REQUIRE(rblk_roster_standing(&roster, &subject) == RBLK_STANDING_BANNED);
	rblk_roster_lift(&roster, &subject);
	REQUIRE(!rblk_roster_bans(&roster, &subject));
}

/* No mutation keeps a CRC right, so that is mended. */
bool check_roster(const u8 *data, size_t size)
{
	struct roster_input input = {};
	size_t count;
	int err;

	memcpy(&input, data, min(size, sizeof(input)));
	count = le32toh(input.head.nr_hosts);
	if (count <= ARRAY_SIZE(input.hosts))
		input.head.crc = htole32(crc32(0, (const u8 *)&input + 16, 8 + count * 88));
	err = rblk_roster_decode(&roster, read_file, &input);
	REQUIRE(!err || err == -EUCLEAN || err == -EPROTONOSUPPORT);
	if (err)
		return false;

	REQUIRE(!memcmp(&input, "rblkrost", 8) && count <= ARRAY_SIZE(input.hosts));
	for (size_t i = 0; i < count; i++)
		require_bannable(&roster.hosts[i]);
	return true;
}

bool check_ban(const u8 *data, size_t size)
{
	struct rblk_wire_ban ban = {};

	memcpy(&ban, data, min(size, sizeof(ban)));
	if (!rblkt_ban_legal(&ban))
		return false;
	REQUIRE(le32toh(ban.action) <= 2 && le32toh(ban.flags) <= 1 && isalnum(ban.subject[0]));
	require_name(ban.subject, "._-");
	return true;
}
