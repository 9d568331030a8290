/* SPDX-License-Identifier: GPL-2.0 */
/* The configuration's folder: exports/NAME.conf and volumes/NAME.conf. */
#ifndef RBLK_TOOL_CONFIG_H
#define RBLK_TOOL_CONFIG_H

#include "config/entry.h"
#include "util/list.h"
#include "util/map.h"

/* Its owner sets the first five members. */
struct config {
	const char *dir;
	const char *only[NR_KINDS];	/* if any is set, every other name is left alone */
	bool prune;			/* what never had a file goes too */
	bool may_lack_keys;		/* as in struct key_gaps */
	/* If set, each export's file that may have its device, id or disk id is read too. */
	const struct export_settings *rivals_of;

	struct entry *entries;
	size_t count;
	struct map by_name[NR_KINDS];
	struct map by_disk;			/* by the device, and by the id */
	struct strings others[NR_KINDS];	/* the names of the files that are not read */
	struct strings misplaced;		/* NAME, for each NAME.conf in @dir itself */
};

/*
 * Reads every file that it covers, and leaves the first fault of each in its entry.
 * Returns 0, or a negative errno if a folder cannot be read.
 */
int config_load(struct config *config);

/* Likewise, but names every fault. Returns an exit status. */
int config_read(struct config *config);

/* Returns a line about the misplaced file @index, for the caller to free. */
char *config_explain_misplaced(const struct config *config, size_t index);

/* Frees what was read, even after a failure, and leaves it ready to be read again. */
void config_clear(struct config *config);

bool config_covers_all(const struct config *config);
bool config_covers(const struct config *config, enum kind kind, const char *name);

/* Returns NULL if there is none. */
const struct entry *config_find(const struct config *config, enum kind kind, const char *name);

/* Names the setting that two files may not share but do, or returns NULL. */
const char *config_find_clash(const struct entry *a, const struct entry *b);

/* Returns a string for the caller to free. */
char *config_path(const char *dir, enum kind kind, const char *name);

/* Adds NAME for each NAME.conf in @folder, if there is one. Returns 0 or a negative errno. */
int config_list_folder(const char *folder, struct strings *names);

/* Adds the name of each file of that kind to @names. Returns 0 or a negative errno. */
int config_list(const char *dir, enum kind kind, struct strings *names);

#endif
