/* SPDX-License-Identifier: GPL-2.0 */
/* What has a file but is not up, and why. This asks no disk and no name server. */
#ifndef RBLK_TOOL_CONFIG_PENDING_H
#define RBLK_TOOL_CONFIG_PENDING_H

#include "config/config.h"
#include "config/entry.h"
#include "config/running.h"

/* It owns its strings. */
struct pending {
	enum kind kind;
	char *name;
	char *reason;		/* or NULL */
};

struct pendings {
	struct pending *items;
	size_t count;
};

/* Returns whether @reason differs from the last. */
bool pending_record(enum kind kind, const char *name, const char *reason);

void pending_clear(enum kind kind, const char *name);

/* Among those that @config covers; it need not be loaded. */
struct pendings pendings_read(const struct config *config, const struct running *running);
void pendings_free(struct pendings *pendings);

#endif
