/* SPDX-License-Identifier: GPL-2.0 */
/* What one file of the configuration asks for; see rblk.conf(5). */
#ifndef RBLK_TOOL_ENTRY_H
#define RBLK_TOOL_ENTRY_H

#include <common/spec.h>

#include "settings/export.h"
#include "settings/input.h"

enum kind { KIND_EXPORT, KIND_VOLUME, NR_KINDS };

static inline const char *kind_name(enum kind kind)
{
	return kind == KIND_EXPORT ? "export" : "volume";
}

/* What the file's words stand for on this host now. ops/survey.c fills it in. */
struct findings {
	char *obstacle;			/* or NULL; with one, the rest may be unset */
	char *device;			/* canonical */
	char *disk_id;			/* NULL if the disk has none */
	bool is_removable;		/* so its id says nothing of what is in it */
	char *twins;			/* the disks with the wanted id, if there are several */
	char *paths[RBLK_MAX_PATHS];	/* the choices of each, as from path_resolve() */
};

/* It owns its strings. Keys appear by name. */
struct entry {
	enum kind kind;
	char *name;
	char *path;
	char *text;			/* of the file, or NULL if it cannot be read */
	char *fault;			/* or NULL; with one, the rest may be unset */
	struct findings found;
	struct key_gaps key_gaps;

	struct export_settings export;	/* its disk_id is the one that the device must have */

	char *spec_text;		/* with the name, the id and the key as options */
	struct rblk_spec spec;
};

/*
 * @entry has only its kind, name and path. Each returns an exit status and prints
 * nothing, but sets the fault; either way, call entry_free().
 */
int entry_read(struct entry *entry);
int entry_parse(struct entry *entry, const char *text);

/* Is its file no longer what was read? */
bool entry_is_stale(const struct entry *entry);

/* Returns a line for the caller to free if only such a name says which disk, or else NULL. */
char *entry_doubt(const struct entry *entry);

void entry_free(struct entry *entry);

#endif
