/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The settings of an export. A new one is a member of struct export_settings and a
 * row of export_setting_table[], from which come its flag and its help, its line in
 * a file, its comparison, its file in configfs, and its place in status.
 */
#ifndef RBLK_TOOL_SETTINGS_EXPORT_H
#define RBLK_TOOL_SETTINGS_EXPORT_H

#include "settings/input.h"
#include "util/field.h"
#include "util/list.h"

#define MAX_EXPORT_SETTINGS	32

/* The value of disk-id that turns its check off */
#define NO_DISK_ID	"none"

/*
 * It owns its strings, which are in the kernel's spelling. In what is asked for,
 * NULL leaves the kernel's default; what the kernel shows has "" for none.
 */
struct export_settings {
	char *device;
	char *allow;
	char *key;		/* its name */
	bool read_only;
	char *listen;
	bool shared;
	bool fencing;
	bool priority;
	bool encrypt;
	char *cache;
	char *id;
	char *disk_id;		/* that the device has of its own */
	char *disk_group;
	struct optional_number lease;
	char *pool;		/* that it is a volume of */
	char *owner;		/* if it is temporary, the id of its host; only root sees it */
};

/* Where a setting can be given */
enum setting_place {
	AS_FLAG		= 1 << 0,	/* of "rblk export" */
	IN_FILE		= 1 << 1,
	WHILE_RUNNING	= 1 << 2,	/* by "rblk set"; a change to any other restarts it */
	OF_POOL		= 1 << 3,	/* as a flag and in a file, for its exports to inherit */
};

/* A file must give each key by an absolute path. */
enum setting_form { FORM_PLAIN, FORM_KEY, FORM_GRANTS };

struct export_setting {
	const char *name;		/* of its flag, and in a file */
	struct field field;		/* whose name "rblk set" takes; words may be repeated */
	unsigned int places;
	enum setting_form form;

	/*
	 * Adds the kernel's spelling of @given to *@text, and returns an exit status.
	 * A flag needs none.
	 */
	int (*parse)(const struct setting_input *input, const char *given, char **text);
	bool asks_host;			/* so as a flag it is parsed after those that do not */

	const char *fallback;		/* the kernel's default, unless that is "" or 0 */
	word_match_fn words_match;	/* for words */
	bool names_disk;		/* so the host's disks decide how to store and compare it */

	const char *value_name, *help;		/* of its flag */
	const char *set_value_name, *set_help;	/* for "rblk set", if they differ */

	/* In the table of status */
	bool is_mode;			/* a flag that is named in the column MODE */
	const char *heading;		/* of a column of its own, which shows if it is needed */
	bool is_always_shown;
	const char *unit;		/* of a number */
};

/* In the order of the help. It ends with an empty row. */
extern const struct export_setting export_setting_table[];

static inline size_t export_setting_index(const struct export_setting *setting)
{
	return setting - export_setting_table;
}

static inline bool export_setting_is_list(const struct export_setting *setting)
{
	return setting->field.type == FIELD_WORDS;
}

const struct export_setting *export_setting_at(size_t offset);

#define EXPORT_SETTING(member)	export_setting_at(offsetof(struct export_settings, member))

/* @word is an OPTION[=VALUE] of "rblk set". Returns NULL if there is none. */
const struct export_setting *export_setting_find_live(const char *word);

/* Sets it in @settings, or adds to it if it is a list. Returns an exit status. */
int export_setting_parse(const struct export_setting *setting, const struct setting_input *input,
			 const char *given, struct export_settings *settings);

/* Likewise for the @value of a line in a file, which may be a whole list, and is cut up. */
int export_setting_parse_line(const struct export_setting *setting,
			      const struct setting_input *input, char *value,
			      struct export_settings *settings);

/* A row's parse() for "yes" or "no" */
int setting_parse_flag(const struct setting_input *input, const char *given, char **text);

/* Returns the kernel's spelling, of the default if it is not set, for the caller to free. */
char *export_setting_format(const struct export_setting *setting,
			    const struct export_settings *settings);

bool export_setting_matches(const struct export_setting *setting,
			    const struct export_settings *wanted,
			    const struct export_settings *shown);

/* Returns what is shown of an export that the kernel does not know. */
struct export_settings export_settings_blank(void);

void export_settings_free(struct export_settings *settings);

#endif
