/* SPDX-License-Identifier: GPL-2.0 */
/* The settings of a pool: its own, which have a table here, and those that are OF_POOL. */
#ifndef RBLK_TOOL_SETTINGS_POOL_H
#define RBLK_TOOL_SETTINGS_POOL_H

#include "settings/export.h"
#include "settings/input.h"
#include "util/field.h"

#define NR_POOL_SETTINGS	5
#define DESTROY_ANY		"any"

/* It owns its strings, which are NULL if they are not given. */
struct pool_settings {
	struct export_settings inherited;
	char *thin_pool;		/* GROUP/NAME */
	char *id;			/* LVM's uuid for that */
	struct optional_number max_size;
	bool overcommit;
	char *destroy;
};

struct pool_setting {
	const char *name;		/* in a file, and of its flag */
	struct field field;
	/* As for an export's */
	int (*parse)(const struct setting_input *input, const char *given, char **text);
	const char *value_name;
	const char *help;		/* NULL if it has no flag */
};

extern const struct pool_setting pool_setting_table[NR_POOL_SETTINGS];

/* Returns an exit status. */
int pool_setting_parse(const struct pool_setting *setting, const struct setting_input *input,
		       const char *given, struct pool_settings *settings);

/* Names the first in which they differ, or returns NULL. */
const char *pool_settings_compare(const struct pool_settings *a, const struct pool_settings *b);

void pool_settings_free(struct pool_settings *settings);

#endif
