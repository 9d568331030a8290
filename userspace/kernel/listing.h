/* SPDX-License-Identifier: GPL-2.0 */
/* What a target offers this host. */
#ifndef RBLK_TOOL_LISTING_H
#define RBLK_TOOL_LISTING_H

#include <stdbool.h>
#include <stddef.h>

#include <uapi/rblk_admin.h>

#include "util/field.h"

struct offer {
	char *name;
	unsigned long long size;
	bool read_only;
	struct optional_number holders;	/* not set if either end is too old to tell */
	char *holder;			/* one of those, and a writer if any is; or "" */
	bool holder_writes;
};

/* It starts zeroed, and owns its strings. */
struct offers {
	struct offer *items;
	size_t count;
};

void offers_free(struct offers *offers);

/*
 * Adds to @offers the exports of @target, a numeric PATH[,OPTION...], that
 * follow its last. Returns 0, or a negative errno that it has explained.
 */
int listing_fetch(const char *target, struct offers *offers);

/* Likewise, but leaves the explanation in @reply. */
int listing_fetch_quietly(const char *target, struct offers *offers,
			  struct rblk_admin_reply *reply);

/*
 * How many exports @target offers without a key: all, or those named @export.
 * It asks only the first path, with no options, and says nothing if that fails.
 */
size_t listing_count_keyless(const char *target, const char *export);

#endif
