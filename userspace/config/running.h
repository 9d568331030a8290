/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel has, to compare the files with. */
#ifndef RBLK_TOOL_CONFIG_RUNNING_H
#define RBLK_TOOL_CONFIG_RUNNING_H

#include "config/entry.h"
#include "kernel/exports.h"
#include "kernel/volumes.h"

/* A running export or volume */
struct instance {
	enum kind kind;
	const char *name;
	const struct export_state *export;	/* one of these two */
	const struct volume_state *volume;

	/* What only survey_host() finds out. The strings are its own. */
	bool had_file;
	char *awaited_disk;	/* if an export's disk has gone: that disk's own id, or "" */
	char *holders;		/* of a volume that may have to go, in a sentence; or NULL */
};

struct running {
	struct exports exports;
	struct volumes volumes;
	struct instance *instances;	/* one for each of those */
	size_t count;
};

/* Takes over both. */
struct running running_of(struct exports exports, struct volumes volumes);

/* Those that are named in @only, or all if none is. */
struct running running_read(const char *const only[NR_KINDS]);
void running_free(struct running *running);

/* Returns NULL if there is none. */
struct instance *running_find(const struct running *running, enum kind kind, const char *name);

/* Returns its folder in configfs or sysfs, for the caller to free, or NULL if there is none. */
char *running_dir(enum kind kind, const char *name);
bool is_running(enum kind kind, const char *name);

#endif
