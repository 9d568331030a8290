/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax that all of the configuration's files have; see rblk.conf(5). */
#ifndef RBLK_TOOL_INI_FILE_H
#define RBLK_TOOL_INI_FILE_H

#include <stdbool.h>
#include <string.h>

/* Offsets into the text of a file */
struct ini_place {
	size_t line;
	size_t value;		/* with any quotes */
	size_t value_end;
	size_t next_line;
};

struct ini_setting {
	const char *section;	/* like the name, in lower case and with '-' for '_' */
	const char *name;
	char *value;		/* which may be cut up */
	struct ini_place place;
};

/* Is it left to other programs? */
static inline bool ini_setting_is_foreign(const struct ini_setting *setting)
{
	return !strncmp(setting->name, "x-", strlen("x-"));
}

/* Refuses an empty value, or a second one. *@seen has a bit for each row of a table. */
int ini_setting_check(const struct ini_setting *line, unsigned long *seen, size_t row,
		      bool may_repeat);

/* Returns an exit status. */
typedef int (*ini_setting_fn)(void *context, const struct ini_setting *setting);

/* Returns an exit status. *@text is for the caller to free, or NULL after a failure. */
int ini_file_load(const char *path, char **text);

/* Stops at the first fault, and notes its cause. Returns its line, or 0 if there is none. */
unsigned int ini_file_parse(const char *text, ini_setting_fn take_setting, void *context);

/* Would this "NAME = VALUE" be read back as it is? */
bool ini_file_can_hold(const char *line);

#endif
