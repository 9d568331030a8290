/* SPDX-License-Identifier: GPL-2.0 */
/* The hosts that this target has fenced. */
#ifndef RBLK_TOOL_KERNEL_BANS_H
#define RBLK_TOOL_KERNEL_BANS_H

#include "util/field.h"

/* It owns its strings, which are "" for none. Only root sees more than the name. */
struct ban {
	char *name;
	char *host_id;
	struct optional_number since;	/* in seconds since 1970 */
};

struct bans {
	struct ban *items;
	size_t count;
};

extern const struct field ban_fields[];

/* Root finds them even while the module is not loaded. */
struct bans bans_read(void);
void bans_free(struct bans *bans);

bool roster_exists(void);

/* Returns the name of a known host that is like @typed, for the caller to free, or NULL. */
char *roster_guess(const char *typed);

#endif
