// SPDX-License-Identifier: GPL-2.0
#include <common/roster.h>
#include <common/text.h>

#define CHECKED_FROM	offsetof(struct rblk_roster_head, nr_hosts)

static_assert(sizeof(struct rblk_roster_head) == 24 && sizeof(struct rblk_roster_host) == 88,
	      "format 1 is fixed");
static_assert(sizeof(struct rblk_roster) <= RBLK_ROSTER_STRIDE, "the copies do not overlap");

static size_t count_of(const struct rblk_roster *roster)
{
	return le32_to_cpu(roster->head.nr_hosts);
}

static const struct rblk_roster_host *end_of(const struct rblk_roster *roster)
{
	return roster->hosts + count_of(roster);
}

static bool has_flag(const struct rblk_roster_host *entry, enum rblk_roster_flag flag)
{
	return le32_to_cpu(entry->flags) & flag;
}

static bool is_id(const u8 id[RBLK_UUID_SIZE])
{
	static const u8 none[RBLK_UUID_SIZE];

	return memcmp(id, none, sizeof(none)) != 0;
}

static bool has_id(const struct rblk_roster_host *entry, const u8 id[RBLK_UUID_SIZE])
{
	return !memcmp(entry->id, id, RBLK_UUID_SIZE) && is_id(id);
}

static bool has_name(const struct rblk_roster_host *entry, const char *name)
{
	return *name && !strcasecmp((const char *)entry->name, name);
}

static bool fits(const struct rblk_roster_host *entry, const struct rblk_host *subject)
{
	return has_id(entry, subject->id) || has_name(entry, subject->name);
}

/* Whether the entry's latest ban, in force or not, was meant for @host. */
static bool covers(const struct rblk_roster_host *entry, const struct rblk_host *host)
{
	return has_id(entry, host->id) ||
	       (has_flag(entry, RBLK_ROSTER_BY_NAME) && has_name(entry, host->name));
}

static struct rblk_host host_of(const struct rblk_roster_host *entry)
{
	struct rblk_host host;

	memcpy(host.id, entry->id, sizeof(host.id));
	memcpy(host.name, entry->name, sizeof(host.name));
	return host;
}

static struct rblk_roster_host *find(struct rblk_roster *roster, const struct rblk_host *host)
{
	struct rblk_roster_host *entry;

	for (entry = roster->hosts; entry < end_of(roster); entry++)
		if (!memcmp(entry->id, host->id, RBLK_UUID_SIZE) &&
		    !strcasecmp((const char *)entry->name, host->name))
			return entry;
	return NULL;
}

static void drop(struct rblk_roster *roster, struct rblk_roster_host *entry)
{
	roster->head.nr_hosts = cpu_to_le32(count_of(roster) - 1);
	memmove(entry, entry + 1, (end_of(roster) - entry) * sizeof(*entry));
}

/* The oldest that was never banned, or else the one whose ban is longest past. */
static bool forget_one(struct rblk_roster *roster)
{
	struct rblk_roster_host *entry, *oldest = NULL;

	for (entry = roster->hosts; entry < end_of(roster); entry++)
		if (!has_flag(entry, RBLK_ROSTER_BANNED) &&
		    (!oldest || le32_to_cpu(entry->banned_at) < le32_to_cpu(oldest->banned_at)))
			oldest = entry;
	if (!oldest)
		return false;
	drop(roster, oldest);
	return true;
}

static struct rblk_roster_host *add(struct rblk_roster *roster, const struct rblk_host *host)
{
	struct rblk_roster_host *entry;

	if (count_of(roster) == RBLK_ROSTER_MAX_HOSTS && !forget_one(roster))
		return NULL;
	entry = &roster->hosts[count_of(roster)];
	roster->head.nr_hosts = cpu_to_le32(count_of(roster) + 1);
	memset(entry, 0, sizeof(*entry));
	memcpy(entry->id, host->id, sizeof(entry->id));
	memcpy(entry->name, host->name, strlen(host->name));
	return entry;
}

static bool has_moved_on(const struct rblk_roster *roster, const struct rblk_roster_host *entry)
{
	const char *latest = rblk_roster_name(roster, entry->id);

	return *latest && !has_name(entry, latest);
}

static bool is_taken(const struct rblk_roster *roster, const char *name)
{
	const struct rblk_roster_host *entry;

	for (entry = roster->hosts; entry < end_of(roster); entry++)
		if (has_name(entry, name) && is_id(entry->id) && !has_moved_on(roster, entry))
			return true;
	return false;
}

/* Among the entries that fit @subject. The time of a ban stays, under its id alone. */
static void give_up_names(struct rblk_roster *roster, const struct rblk_host *subject)
{
	struct rblk_roster_host *entry = roster->hosts;

	while (entry < end_of(roster)) {
		if (!fits(entry, subject) || has_flag(entry, RBLK_ROSTER_BANNED) ||
		    !has_moved_on(roster, entry) || !is_taken(roster, (const char *)entry->name)) {
			entry++;
		} else if (entry->banned_at) {
			memset(entry->name, 0, sizeof(entry->name));
			entry->flags = 0;
		} else {
			drop(roster, entry);
		}
	}
}

bool rblk_roster_enrol(struct rblk_roster *roster, const struct rblk_host *host)
{
	struct rblk_roster_host *entry = find(roster, host), before = {};
	struct rblk_host subject = *host;

	if (entry ? !*host->name || !has_moved_on(roster, entry) : !is_id(host->id) && !*host->name)
		return false;
	/* Then it has been given up already. Thousands of hosts can have one name. */
	if (is_taken(roster, host->name))
		subject.name[0] = '\0';
	if (entry) {
		before = *entry;
		drop(roster, entry);
	}
	entry = add(roster, host);
	if (!entry)
		return false;
	entry->flags = before.flags;
	entry->banned_at = before.banned_at;
	give_up_names(roster, &subject);
	return true;
}

u32 rblk_roster_stamp(const struct rblk_roster *roster, u32 now)
{
	return max(now, le32_to_cpu(roster->head.latest_ban));
}

bool rblk_roster_ban(struct rblk_roster *roster, const struct rblk_host *subject, u32 now)
{
	__le32 flags = cpu_to_le32(RBLK_ROSTER_BANNED | (*subject->name ? RBLK_ROSTER_BY_NAME : 0));
	__le32 stamp = cpu_to_le32(rblk_roster_stamp(roster, now) + 1);
	struct rblk_roster_host *entry;
	bool changed = false;

	for (entry = roster->hosts; entry < end_of(roster); entry++) {
		if (!fits(entry, subject) || (entry->flags & flags) == flags)
			continue;
		entry->flags = flags;
		entry->banned_at = stamp;
		roster->head.latest_ban = stamp;
		changed = true;
	}
	return changed;
}

static bool lift_entry(struct rblk_roster_host *entry)
{
	bool was_banned = has_flag(entry, RBLK_ROSTER_BANNED);

	entry->flags &= ~cpu_to_le32(RBLK_ROSTER_BANNED);
	return was_banned;
}

/* A ban of an id is on the entry of each name that it has had. */
static bool lift_id(struct rblk_roster *roster, const u8 id[RBLK_UUID_SIZE])
{
	struct rblk_roster_host *entry;
	bool changed = false;

	for (entry = roster->hosts; entry < end_of(roster); entry++)
		if (!has_flag(entry, RBLK_ROSTER_BY_NAME) && has_id(entry, id))
			changed |= lift_entry(entry);
	return changed;
}

bool rblk_roster_lift(struct rblk_roster *roster, const struct rblk_host *subject)
{
	struct rblk_roster_host *entry;
	bool changed = false;

	for (entry = roster->hosts; entry < end_of(roster); entry++) {
		if (!fits(entry, subject))
			continue;
		changed |= lift_entry(entry);
		changed |= lift_id(roster, entry->id);
	}
	return changed;
}

bool rblk_roster_has_banned(const struct rblk_roster *roster, const struct rblk_host *host,
			    u32 stamp)
{
	const struct rblk_roster_host *entry;

	for (entry = roster->hosts; entry < end_of(roster); entry++)
		if ((has_flag(entry, RBLK_ROSTER_BANNED) ||
		     le32_to_cpu(entry->banned_at) > stamp) && covers(entry, host))
			return true;
	return false;
}

bool rblk_roster_bans(const struct rblk_roster *roster, const struct rblk_host *host)
{
	return rblk_roster_has_banned(roster, host, UINT_MAX);
}

bool rblk_roster_suspects(const struct rblk_roster *roster, const struct rblk_host *host)
{
	const struct rblk_roster_host *entry;

	for (entry = roster->hosts; entry < end_of(roster); entry++)
		if (has_flag(entry, RBLK_ROSTER_BANNED) && fits(entry, host))
			return true;
	return false;
}

bool rblk_roster_links(const struct rblk_roster *roster, const struct rblk_host *subject,
		       const struct rblk_host *host)
{
	const struct rblk_roster_host *entry;

	for (entry = roster->hosts; entry < end_of(roster); entry++)
		if (fits(entry, subject) && covers(entry, host))
			return true;
	return false;
}

enum rblk_standing rblk_roster_standing(const struct rblk_roster *roster,
					const struct rblk_host *subject)
{
	const struct rblk_roster_host *entry;
	size_t known = 0, banned = 0;

	for (entry = roster->hosts; entry < end_of(roster); entry++) {
		struct rblk_host host;

		if (!fits(entry, subject))
			continue;
		host = host_of(entry);
		known++;
		banned += rblk_roster_bans(roster, &host);
	}
	if (!banned)
		return known ? RBLK_STANDING_FREE : RBLK_STANDING_UNKNOWN;
	return banned == known ? RBLK_STANDING_BANNED : RBLK_STANDING_PARTLY;
}

const char *rblk_roster_name(const struct rblk_roster *roster, const u8 id[RBLK_UUID_SIZE])
{
	const struct rblk_roster_host *entry;
	const char *name = "";

	for (entry = roster->hosts; entry < end_of(roster); entry++)
		if (has_id(entry, id) && *entry->name)
			name = (const char *)entry->name;
	return name;
}

void rblk_roster_merge(struct rblk_roster *roster, const struct rblk_roster *other)
{
	const struct rblk_roster_host *theirs;

	for (theirs = other->hosts; theirs < end_of(other); theirs++) {
		struct rblk_host host = host_of(theirs);
		struct rblk_roster_host *ours = find(roster, &host) ?: add(roster, &host);

		if (!ours)
			continue;
		ours->flags |= theirs->flags;
		if (le32_to_cpu(theirs->banned_at) > le32_to_cpu(ours->banned_at))
			ours->banned_at = theirs->banned_at;
	}
	roster->head.latest_ban =
		cpu_to_le32(rblk_roster_stamp(roster, le32_to_cpu(other->head.latest_ban)));
}

size_t rblk_roster_length(const struct rblk_roster *roster)
{
	return sizeof(roster->head) + count_of(roster) * sizeof(*roster->hosts);
}

static __le32 roster_crc(const struct rblk_roster *roster)
{
	return cpu_to_le32(~crc32_le(~0, (const u8 *)roster + CHECKED_FROM,
				     rblk_roster_length(roster) - CHECKED_FROM));
}

void rblk_roster_encode(struct rblk_roster *roster)
{
	roster->head.magic = cpu_to_le64(RBLK_ROSTER_MAGIC);
	roster->head.format = cpu_to_le32(RBLK_ROSTER_FORMAT);
	roster->head.crc = roster_crc(roster);
}

static int check_copy(struct rblk_roster *roster, size_t length)
{
	struct rblk_roster_host *entry;

	if (length < sizeof(roster->head) || le64_to_cpu(roster->head.magic) != RBLK_ROSTER_MAGIC)
		return -EUCLEAN;
	if (le32_to_cpu(roster->head.format) > RBLK_ROSTER_FORMAT)
		return -EPROTONOSUPPORT;
	if (count_of(roster) > RBLK_ROSTER_MAX_HOSTS || length < rblk_roster_length(roster) ||
	    roster->head.crc != roster_crc(roster))
		return -EUCLEAN;

	for (entry = roster->hosts; entry < end_of(roster); entry++) {
		struct rblk_host host = host_of(entry);

		rblk_name_from_wire((char *)entry->name, (const u8 *)host.name);
	}
	return 0;
}

int rblk_roster_decode(struct rblk_roster *roster,
		       ssize_t (*read)(void *file, void *buffer, size_t size, loff_t position),
		       void *file)
{
	ssize_t length = read(file, roster, sizeof(*roster), 0);
	int first = length < 0 ? (int)length : check_copy(roster, length);

	if (!first || first == -EPROTONOSUPPORT)
		return first;
	length = read(file, roster, sizeof(*roster), RBLK_ROSTER_STRIDE);
	/* A crash during the very first write, which had yet to promise anything */
	if (!length)
		return first == -EUCLEAN ? -ENOENT : first;
	return length < 0 ? (int)length : check_copy(roster, length);
}
