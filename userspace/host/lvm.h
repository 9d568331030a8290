/* SPDX-License-Identifier: GPL-2.0 */
/* LVM, through its own program. Each int is an exit status. */
#ifndef RBLK_TOOL_HOST_LVM_H
#define RBLK_TOOL_HOST_LVM_H

#include "util/list.h"

/* The letters of lv_attr; see lvs(8). */
enum lv_attribute { LV_TYPE = 0, LV_PERMISSION = 1, LV_STATE = 4, LV_ZERO = 7, LV_HEALTH = 8 };

/* It owns its strings. Sizes are in bytes. */
struct lv {
	char *group;
	char *name;
	char *path;		/* GROUP/NAME */
	char *uuid;
	char *attributes;
	char *pool;		/* of a thin volume, in the same group; or "" */
	char *tags;		/* separated by commas */
	char *when_full;
	unsigned long long size;
	unsigned long long extent_size;
	unsigned long long chunk_size;	/* of a thin pool */
};

struct lvs {
	struct lv *items;
	size_t count;
};

/* This host's thin pools and thin volumes. Either way, call lvs_free(). */
int lvs_read(struct lvs *lvs);
void lvs_free(struct lvs *lvs);

/* Returns NULL if there is none. */
const struct lv *lvs_find(const struct lvs *lvs, const char *path);

static inline bool lv_is(const struct lv *lv, enum lv_attribute attribute, char letter)
{
	return strlen(lv->attributes) > attribute && lv->attributes[attribute] == letter;
}

/* Returns what follows @start in the tag that has it, for the caller to free; or NULL. */
char *lv_tag(const struct lv *lv, const char *start);

/* Returns the first words of an LVM command, for program_run() once it has the rest. */
struct strings lvm_command(const char *name);

/* Runs that command with those arguments. */
#define lvm_run(name, ...)	lvm_run_array(name, (const char *const[]) { __VA_ARGS__, NULL })
int lvm_run_array(const char *name, const char *const *arguments);

/* Whether @text could be GROUP/NAME */
bool lvm_is_path(const char *text);

/* From GROUP/NAME to device-mapper's name, and from that to NAME or NULL. The caller frees both. */
char *lvm_mapping_of(const char *path);
char *lvm_volume_of_mapping(const char *mapping);

#endif
