/* SPDX-License-Identifier: GPL-2.0 */
/* What the next boot would do otherwise than expected, as far as a glance can tell. */
#ifndef RBLK_TOOL_CONFIG_DRIFT_H
#define RBLK_TOOL_CONFIG_DRIFT_H

#include "config/config.h"
#include "config/entry.h"
#include "config/running.h"
#include "util/field.h"

enum drift_cause {
	DRIFT_BAD,
	DRIFT_STRAY,
	DRIFT_DIFFERS,
	DRIFT_REMOVED,
	DRIFT_UNPROVEN,
	NR_DRIFT_CAUSES
};

/* It owns its strings, which are ASCII. What is not known is NULL. */
struct drift {
	char *kind;
	char *name;
	char *path;
	char *state;		/* the name of its cause */
	char *message;
};

struct drifts {
	struct drift *items;
	size_t count;
};

extern const char *const drift_cause_names[NR_DRIFT_CAUSES];
extern const struct field drift_fields[];

/* Reads @config, and clears it again. From then on, the kernel gets no keys. */
struct drifts drifts_find(struct config *config, const struct running *running);

/* Likewise for CONFIG_DIR, and only about the export and the volume that are called @name. */
struct drifts drifts_find_named(const char *name, const struct running *running);

void drifts_free(struct drifts *drifts);

/* Says so if @name, which is running, has a file that would bring it back otherwise. */
void drift_warn(enum kind kind, const char *name);

#endif
