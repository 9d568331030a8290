/* SPDX-License-Identifier: GPL-2.0 */
/* From a command line to a file of the configuration. Each int is an exit status. */
#ifndef RBLK_TOOL_PERSIST_H
#define RBLK_TOOL_PERSIST_H

#include "config/entry.h"
#include "settings/typed.h"
#include "util/list.h"

/*
 * Each fills *@text, which starts as NULL and is for the caller to free, and
 * refuses what a file cannot hold. A volume's id is left for persist_add().
 */
int persist_describe_export(const char *name, const char *device,
			    const struct export_settings *settings,
			    const struct typed_settings *typed, char **text);
int persist_describe_volume(const char *spec_text, const struct rblk_spec *spec,
			    const char *key_file, char **text);

/* A line for each value, but for those that name the disk */
int persist_add_typed(char **text, const struct typed_settings *typed);

/* Adds nothing for a NULL @value. */
int persist_add(char **text, const char *name, const char *value);

/* Finds a key file as a file must give it. The caller frees *@path, even after a failure. */
typedef int (*locate_key_fn)(const void *context, const char *given, char **path);

int persist_locate_key(const char *given, char **path);

/* Adds each of the comma-separated @grants to @lines, with its key file located. */
int persist_grants(const char *grants, locate_key_fn locate, const void *context,
		   struct strings *lines);

/* Refuses what a line cannot hold. */
int persist_check(const char *name, const char *value);

/* A file that is there already keeps its comments, and the settings of other programs. */
int persist_write(enum kind kind, const char *name, const char *text);
int persist_forget(enum kind kind, const char *name);

/* Has it a file, while the kernel does not know it? */
bool persist_is_pending(enum kind kind, const char *name);

/* Has that export a file whose device is not @device? */
bool persist_names_other_disk(const char *name, const char *device);

/* Says that it will be back, if it is pending. */
void persist_remind(enum kind kind, const char *name);

#endif
