/* SPDX-License-Identifier: GPL-2.0 */
/* The options of "rblk set", as changes to a file. Each int is an exit status. */
#ifndef RBLK_TOOL_AMEND_H
#define RBLK_TOOL_AMEND_H

#include "config/entry.h"

/* It owns its strings. One that is zeroed stands for no file, and takes any change. */
struct amendment {
	enum kind kind;
	const char *name;
	char *path;
	char *original;
	char *stored;		/* what the file has now */
	char *text;		/* with the changes so far */
	bool is_amended;
};

/* Either way, call amend_close(). */
int amend_open(struct amendment *file, enum kind kind, const char *name, const char *path);

/* @value is as it was typed, and valid. */
int amend_option(struct amendment *file, const char *option, const char *value);

/* Refuses to write a file that would be bad. */
int amend_store(struct amendment *file);

/* Drops the changes so far. The next amend_store() undoes any that were stored. */
void amend_restart(struct amendment *file);

void amend_close(struct amendment *file);

#endif
