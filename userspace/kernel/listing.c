// SPDX-License-Identifier: GPL-2.0
#include "kernel/admin.h"
#include "kernel/listing.h"
#include "util/format.h"
#include "util/list.h"
#include "util/message.h"

/* The kernel lists this many at a time. */
#define PAGE_OFFERS	20
#define BRIEF_PAGE	40

/* A target could make up names for ever. */
#define MAX_EXPORTS	10000

void offers_free(struct offers *offers)
{
	for (size_t i = 0; i < offers->count; i++) {
		free(offers->items[i].name);
		free(offers->items[i].holder);
	}
	free(offers->items);
}

/* @line is "NAME BYTES ro|rw [HOLDERS [ro|rw HOST]]". */
static void add_offer(struct offers *offers, char *line)
{
	struct offer offer = { .name = format("%s", strsep(&line, " ")) };

	offer.size = strtoull(strsep(&line, " ") ?: "", NULL, 10);
	offer.read_only = !strcmp(strsep(&line, " ") ?: "", "ro");
	offer.holders.is_set = line;
	offer.holders.value = strtoull(strsep(&line, " ") ?: "", NULL, 10);
	offer.holder_writes = !strcmp(strsep(&line, " ") ?: "", "rw");
	offer.holder = format("%s", line ?: "");
	offers->items = grow(offers->items, offers->count, sizeof(offer));
	offers->items[offers->count++] = offer;
}

/* Adds the exports that follow the last of @offers, and says if there may be more. */
static int list_page(const char *target, struct offers *offers, bool *is_full,
		     struct rblk_admin_reply *reply)
{
	size_t full = offers->count + PAGE_OFFERS;
	char *question = format("%s", target);
	int err;

	if (offers->count)
		append_word(&question, offers->items[offers->count - 1].name);
	err = ask_initiator("offers", question, reply);
	/* Only the control device has that, and only once the module has been reloaded. */
	if (err == -ENOENT || reply->code == REASON_UNTOLD) {
		err = ask_initiator("discover", question, reply);
		full = offers->count + BRIEF_PAGE;
	}
	free(question);
	for (char *rest = reply->text; !err && rest && *rest;)
		add_offer(offers, strsep(&rest, "\n"));
	*is_full = offers->count == full;
	return err;
}

int listing_fetch_quietly(const char *target, struct offers *offers,
			  struct rblk_admin_reply *reply)
{
	bool is_full;
	int err;

	do {
		if (offers->count >= MAX_EXPORTS) {
			snprintf(reply->reason, sizeof(reply->reason),
				 "the target lists %d exports or more; giving up", MAX_EXPORTS);
			return -E2BIG;
		}
		err = list_page(target, offers, &is_full, reply);
	} while (!err && is_full);
	return err;
}

int listing_fetch(const char *target, struct offers *offers)
{
	struct rblk_admin_reply reply;
	int err = listing_fetch_quietly(target, offers, &reply);

	if (err)
		explain_reply("discover", &reply);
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
	struct rblk_admin_reply reply;
	size_t count = 0;

	if (!listing_fetch_quietly(path, &offers, &reply))
		count = export ? is_offered(&offers, export) : offers.count;
	offers_free(&offers);
	free(path);
	return count;
}
