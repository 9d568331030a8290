/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, each described by a table that drives its parsing and its help. */
#ifndef RBLK_TOOL_COMMAND_H
#define RBLK_TOOL_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_OPERANDS	2
#define MAX_OPTIONS	12

/* The values of a repeatable option or operand, which point into argv. */
struct values {
	const char **items;
	size_t count;
};

struct arguments {
	const char *operands[MAX_OPERANDS];
	struct values rest;	/* of a last operand whose name ends in "..." */
	struct values allow;
	struct values listen;
	const char *cache;
	const char *id;
	const char *key;
	const char *lease;
	const char *config;
	const char *export;
	const char *volume;
	const char *no_path;
	const char *grace;
	const char *interval;
	const char *count;
	const char *tape;
	const char *compression;
	const char *seconds;
	bool persist;
	bool forget;
	bool runtime;
	bool prune;
	bool dry_run;
	bool wait;
	bool read_only;
	bool shared;
	bool priority;
	bool force;
	bool suspend;
	bool takeover;
	bool json;
	bool prometheus;
	bool watch;
};

struct command_option {
	const char *name;
	const char *value_name;	/* NULL for a bool; else it fills a string */
	size_t offset;		/* of its member in struct arguments */
	const char *help;
	bool repeatable;	/* it fills a struct values instead */
};

/* Unused operands and options are zero. An operand in brackets may be left out. */
struct command {
	const char *name;
	const char *operands[MAX_OPERANDS];
	const char *summary;
	const char *details;
	struct command_option options[MAX_OPTIONS];
	void (*explain_extra)(const char *operand, const char *extra);	/* or NULL */
	int (*run)(const struct arguments *args);	/* returns the exit status */
};

extern const struct command export_command;
extern const struct command unexport_command;
extern const struct command evict_command;
extern const struct command attach_command;
extern const struct command detach_command;
extern const struct command set_command;
extern const struct command apply_command;
extern const struct command shutdown_command;
extern const struct command shield_command;
extern const struct command status_command;
extern const struct command monitor_command;
extern const struct command discover_command;
extern const struct command doctor_command;
extern const struct command check_command;
extern const struct command keygen_command;

/* @argv starts at the command's name. Returns the exit status. */
int command_run(const struct command *command, int argc, char **argv);

/* Whether @text is from 1 to @most, or is NULL, which leaves *@count alone. */
bool command_parse_count(const char *text, unsigned int most, unsigned int *count);

/* Prints the command's line in the general help. */
void command_print_summary(const struct command *command);

#endif
