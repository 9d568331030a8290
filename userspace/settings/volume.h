/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The settings of a volume: the options of a SPEC, which drivers/common/spec.c parses.
 * Beyond that, a new one is a member of struct volume_settings and a row of
 * volume_setting_table[], from which come its help, its comparison, its file in sysfs,
 * and its place in status.
 */
#ifndef RBLK_TOOL_SETTINGS_VOLUME_H
#define RBLK_TOOL_SETTINGS_VOLUME_H

#include <common/spec.h>

#include "util/field.h"

/* As the kernel shows them. It owns its strings, which are "" for none. */
struct volume_settings {
	bool read_only;
	char *id;
	char *key;			/* its name */
	char *host_id;			/* a uuid; only root sees it, or the name that it is from */
	char *host_id_name;
	bool checksum;
	bool encrypt;
	struct optional_number tos;
	unsigned long long no_path;	/* seconds, or RBLK_NO_PATH_WAIT */
	char *cache_loss;
	struct optional_number replay_mib;	/* not set if the module cannot replay */
	unsigned long long queues;
	unsigned long long poll_queues;
	unsigned long long depth;
	unsigned long long inline_size;
	struct optional_number max_io;
};

/* What "rblk set" does with a setting */
enum volume_change { CHANGE_NONE, CHANGE_POLICY, CHANGE_KEY, CHANGE_ADD_PATH, CHANGE_REMOVE_PATH };

struct volume_setting {
	const char *name;
	struct field field;		/* with no name if the kernel does not show it */
	enum volume_change change;

	/* NULL if it is not compared */
	bool (*differs)(const struct rblk_spec *spec, const struct volume_settings *shown);
	bool is_limit;			/* the target may agree to less than is asked for */

	/* For a policy. Returns the value in @spec, for the caller to free. */
	char *(*format)(const struct rblk_spec *spec);

	const char *value_name;
	const char *help;		/* for "rblk attach"; NULL if no SPEC has it */
	const char *set_value_name;	/* for "rblk set", if it differs */
	const char *set_help;
	bool is_in_status;		/* in the column OPTIONS */
};

/* In the order of the help. It ends with an empty row. */
extern const struct volume_setting volume_setting_table[];

/* @word is an OPTION[=VALUE] of "rblk set". Returns NULL if there is none. */
const struct volume_setting *volume_setting_find_live(const char *word);

/*
 * For "rblk set". Fills *@choices, which starts as NULL and is for the caller to free,
 * with what the kernel may take for @given, separated by spaces. Returns an exit status.
 */
int volume_setting_parse(const struct volume_setting *setting, const char *given, char **choices);

void volume_settings_free(struct volume_settings *settings);

#endif
