// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>
#include <uuid.h>

#include <common/roster.h>

#include "kernel/bans.h"
#include "kernel/target.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/list.h"
#include "util/message.h"
#include "util/slip.h"

const struct field ban_fields[] = {
	{ "name", OPTIONAL_TEXT_FIELD(struct ban, name) },
	{ "host_id", OPTIONAL_TEXT_FIELD(struct ban, host_id) },
	{ "since", OPTIONAL_NUMBER_FIELD(struct ban, since) },
	{}
};

static ssize_t read_at(void *fd, void *buffer, size_t size, loff_t position)
{
	ssize_t length = pread(*(int *)fd, buffer, size, position);

	return length < 0 ? -errno : length;
}

static int open_roster(void)
{
	char *dir = state_dir_path(), *path = format("%s/" RBLK_ROSTER_FILE, dir);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	free(path);
	free(dir);
	return fd;
}

/* Returns it for the caller to free. It is empty if it cannot be read. */
static struct rblk_roster *roster_read(void)
{
	struct rblk_roster *roster = or_exit(calloc(1, sizeof(*roster)));
	int fd = open_roster();

	if (fd < 0)
		return roster;
	if (rblk_roster_decode(roster, read_at, &fd))
		roster->head.nr_hosts = 0;
	close(fd);
	return roster;
}

bool roster_exists(void)
{
	int fd = open_roster();

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

char *roster_guess(const char *typed)
{
	struct rblk_roster *roster = roster_read();
	struct guess guess = { .typed = typed };
	char *best;

	for (size_t i = 0; i < le32_to_cpu(roster->head.nr_hosts); i++)
		slip_consider(&guess, (const char *)roster->hosts[i].name);
	/* A wrong guess would have a healthy node fenced. */
	best = guess.best && !guess.is_tied ? format("%s", guess.best) : NULL;
	free(roster);
	return best;
}

static void add_ban(struct bans *bans, const char *name, const char *id, unsigned int since)
{
	bans->items = grow(bans->items, bans->count, sizeof(*bans->items));
	bans->items[bans->count++] = (struct ban) {
		format("%s", name), format("%s", id), { since, since },
	};
}

static void add_stored(struct bans *bans)
{
	struct rblk_roster *roster = roster_read();

	for (size_t i = 0; i < le32_to_cpu(roster->head.nr_hosts); i++) {
		const struct rblk_roster_host *host = &roster->hosts[i];
		char id[UUID_STR_LEN] = "";

		if (!(le32_to_cpu(host->flags) & RBLK_ROSTER_BANNED))
			continue;
		if (!uuid_is_null(host->id))
			uuid_unparse_lower(host->id, id);
		add_ban(bans, (const char *)host->name, id, le32_to_cpu(host->banned_at));
	}
	free(roster);
}

static bool has_name(const struct bans *bans, const char *name)
{
	for (size_t i = 0; i < bans->count; i++)
		if (!strcmp(bans->items[i].name, name))
			return true;
	return false;
}

/* For other users than root, and for a ban that could not be stored. */
static void add_running(struct bans *bans)
{
	char *lines = attr_read(CONFIGFS_DIR "/rblk", "fenced");

	for (char *rest = lines; rest;) {
		const char *name = strsep(&rest, "\n");

		if (*name && !has_name(bans, name))
			add_ban(bans, name, "", 0);
	}
	free(lines);
}

struct bans bans_read(void)
{
	struct bans bans = {};

	add_stored(&bans);
	add_running(&bans);
	return bans;
}

void bans_free(struct bans *bans)
{
	for (size_t i = 0; i < bans->count; i++)
		fields_free(ban_fields, &bans->items[i]);
	free(bans->items);
}
