// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "kernel/control.h"
#include "kernel/listing.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/list.h"
#include "util/message.h"

/* The kernel lists this many at a time. */
#define PAGE_EXPORTS	40

/* A target could make up names for ever. */
#define MAX_EXPORTS	10000

void offers_free(struct offers *offers)
{
	for (size_t i = 0; i < offers->count; i++)
		free(offers->items[i].name);
	free(offers->items);
}

/* @line is "NAME BYTES ro|rw". */
static void add_offer(struct offers *offers, char *line)
{
	struct offer offer = { .name = format("%s", strsep(&line, " ")) };

	offer.size = strtoull(strsep(&line, " ") ?: "", NULL, 10);
	offer.read_only = line && !strcmp(line, "ro");
	offers->items = grow(offers->items, offers->count, sizeof(offer));
	offers->items[offers->count++] = offer;
}

static void read_answer(struct offers *offers)
{
	char *lines = attr_read(INITIATOR_DIR, "discover");

	if (!lines)
		exit(fail("cannot read " INITIATOR_DIR "/discover: %s", strerror(errno)));
	for (char *rest = lines; rest && *rest;)
		add_offer(offers, strsep(&rest, "\n"));
	free(lines);
}

/* Adds the exports that follow the last of @offers. */
static int list_page(const char *target, struct offers *offers, char **reason)
{
	char *question = format("%s", target);
	int err;

	if (offers->count)
		append_word(&question, offers->items[offers->count - 1].name);
	err = attr_write(INITIATOR_DIR, "discover", question);
	free(question);
	if (err)
		*reason = describe_discover_error(err);
	else
		read_answer(offers);
	return err;
}

static int list_pages(const char *target, struct offers *offers, char **reason)
{
	size_t before;
	int err;

	do {
		before = offers->count;
		if (before >= MAX_EXPORTS) {
			*reason = format("the target lists %d exports or more; giving up",
					 MAX_EXPORTS);
			return -E2BIG;
		}
		err = list_page(target, offers, reason);
	} while (!err && offers->count - before == PAGE_EXPORTS);
	return err;
}

int listing_fetch_quietly(const char *target, struct offers *offers, char **reason)
{
	int fd = open(INITIATOR_DIR "/discover", O_RDONLY | O_CLOEXEC);
	int err;

	/* The kernel keeps one answer, and one reason for a failure, for everybody. */
	if (fd < 0 || flock(fd, LOCK_EX))
		exit(fail("cannot lock " INITIATOR_DIR "/discover: %s", strerror(errno)));
	err = list_pages(target, offers, reason);
	close(fd);
	return err;
}

int listing_fetch(const char *target, struct offers *offers)
{
	char *reason = NULL;
	int err = listing_fetch_quietly(target, offers, &reason);

	if (err)
		note("discover: %s", reason);
	free(reason);
	return err;
}

static bool is_offered(const struct offers *offers, const char *name)
{
	for (size_t i = 0; i < offers->count; i++)
		if (!strcmp(offers->items[i].name, name))
			return true;
	return false;
}

size_t listing_count_keyless(const char *target, const char *export)
{
	struct offers offers = {};
	char *path = or_exit(strndup(target, strcspn(target, "+/,")));
	char *reason = NULL;
	size_t count = 0;

	if (!listing_fetch_quietly(path, &offers, &reason))
		count = export ? is_offered(&offers, export) : offers.count;
	offers_free(&offers);
	free(reason);
	free(path);
	return count;
}
