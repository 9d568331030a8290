/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, each described by a table that drives its parsing and its help. */
#ifndef RBLK_TOOL_COMMAND_H
#define RBLK_TOOL_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

#include "settings/typed.h"
#include "util/list.h"

#define MAX_OPERANDS	2
#define MAX_OPTIONS	48

struct arguments {
	const char *operands[MAX_OPERANDS];
	struct strings rest;	/* of a last operand whose name ends in "..." */
};

/* It fills one of @flag, @value and @values, which are in its command's own file. */
struct command_option {
	const char *name;
	const char *value_name;		/* NULL if it takes no value */
	const char *help;
	bool *flag;
	const char **value;		/* which points into argv */
	struct strings *values;		/* which get "yes" if it takes no value */
	bool is_repeatable;		/* for @values */
	bool may_be_bare;		/* for @value, which is then "" */
};

/* Unused operands and options are zero. An operand in brackets may be left out. */
struct command {
	const char *name;		/* one word, or two */
	const char *operands[MAX_OPERANDS];
	const char *summary;
	const char *details;
	struct command_option options[MAX_OPTIONS];

	/* For what comes from a table of settings; or NULL */
	char *(*make_details)(void);			/* in place of @details */
	int (*make_options)(struct command_option *options);	/* before @options; counts them */

	void (*explain_extra)(const char *operand, const char *extra);	/* or NULL */
	int (*run)(const struct arguments *args);	/* returns the exit status */
};

extern const struct command export_command;
extern const struct command unexport_command;
extern const struct command evict_command;
extern const struct command fence_command;
extern const struct command unfence_command;
extern const struct command attach_command;
extern const struct command detach_command;
extern const struct command set_command;
extern const struct command pool_add_command;
extern const struct command pool_remove_command;
extern const struct command create_command;
extern const struct command snapshot_command;
extern const struct command resize_command;
extern const struct command destroy_command;
extern const struct command scratch_command;
extern const struct command apply_command;
extern const struct command rekey_command;
extern const struct command reload_command;
extern const struct command shutdown_command;
extern const struct command shield_command;
extern const struct command status_command;
extern const struct command monitor_command;
extern const struct command discover_command;
extern const struct command doctor_command;
extern const struct command check_command;
extern const struct command keygen_command;

/* @argv starts at the last word of the command's name. Returns the exit status. */
int command_run(const struct command *command, int argc, char **argv);

/* For make_options(): a row for each of an export's settings that has that place */
int command_add_settings(struct command_option *rows, struct typed_settings *typed,
			 enum setting_place place);

/* Whether @text is from 1 to @most, or is NULL, which leaves *@count alone. */
bool command_parse_count(const char *text, unsigned int most, unsigned int *count);

/* Adds to *@details a line for NAME[=VALUE]. @help may have several lines. */
void command_describe_word(char **details, const char *name, const char *value_name,
			   const char *help);

/* Prints the command's line in the general help. */
void command_print_summary(const struct command *command);

#endif
