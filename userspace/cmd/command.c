// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>

#include "cmd/command.h"
#include "util/format.h"
#include "util/message.h"
#include "util/slip.h"

#define HELP_COLUMN	28

/* getopt_long() values from here on index a command's options. */
#define FIRST_OPTION	256

enum parse_result { PARSED, HELP_WANTED, MISUSED };

static int count_operands(const struct command *command)
{
	int count = 0;

	while (count < MAX_OPERANDS && command->operands[count])
		count++;
	return count;
}

static int count_options(const struct command *command)
{
	int count = 0;

	while (count < MAX_OPTIONS && command->options[count].name)
		count++;
	return count;
}

/* Returns the width of what it printed. */
static int print_synopsis(const char *prefix, const struct command *command)
{
	int width = printf("%s%s", prefix, command->name);

	for (int i = 0; i < count_operands(command); i++)
		width += printf(" %s", command->operands[i]);
	return width;
}

static void print_second_column(int width_so_far, const char *text)
{
	if (width_so_far >= HELP_COLUMN) {
		putchar('\n');
		width_so_far = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width_so_far, "", text);
}

void command_print_summary(const struct command *command)
{
	print_second_column(print_synopsis("  ", command), command->summary);
}

void command_describe_word(char **details, const char *name, const char *value_name,
			   const char *help)
{
	char *word = format("  %s%s%s", name, value_name ? "=" : "", value_name ?: "");
	char *copy = format("%s", help);

	if (strlen(word) >= HELP_COLUMN) {
		append(details, "\n", word);
		*word = '\0';
	}
	for (char *rest = copy; rest; *word = '\0') {
		char *line = format("%-*s%s", HELP_COLUMN, word, strsep(&rest, "\n"));

		append(details, "\n", line);
		free(line);
	}
	free(copy);
	free(word);
}

static void print_help(const struct command *command)
{
	print_synopsis("Usage: rblk ", command);
	printf("%s\n\n%s\n\nOptions:\n", count_options(command) ? " [OPTION...]" : "",
	       command->details);
	for (int i = 0; i < count_options(command); i++) {
		const struct command_option *option = &command->options[i];

		print_second_column(printf(option->may_be_bare ? "  --%s[=%s]" : "  --%s %s",
					   option->name, option->value_name ?: ""), option->help);
	}
	print_second_column(printf("  -h, --help"), "show this help");
}

/* Returns an exit status. */
static int store_option(const struct command_option *option)
{
	bool is_there = option->value ? !!*option->value : option->values && option->values->count;

	if (is_there && !option->is_repeatable)
		return option->value_name ? misuse("--%s is given twice", option->name) :
					    EXIT_SUCCESS;
	if (option->flag)
		*option->flag = true;
	if (option->value)
		*option->value = optarg ?: "";
	if (option->values)
		strings_add(option->values, option->value_name ? optarg : "yes");
	return EXIT_SUCCESS;
}

/* The details list the words that go without dashes, each at the start of a line. */
static bool details_list(const struct command *command, const char *name, char follower)
{
	char *line = format("\n  %s%c", name, follower);
	bool found = strstr(command->details, line);

	free(line);
	return found;
}

static void suggest_bare_word(const struct command *command, const char *typed)
{
	char *name = format("%s", typed);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	if (details_list(command, name, '='))
		note("did you mean '%s=VALUE', without dashes?", name);
	else if (*name && details_list(command, name, ' '))
		note("did you mean '%s', without dashes?", name);
	free(name);
}

/* A letter or two, as in -f or --ro, stand for the first option with that initial. */
static const char *guess_option(const struct command *command, const char *typed)
{
	struct guess guess = { .typed = typed };

	for (int i = 0; i < count_options(command); i++) {
		const char *name = command->options[i].name;

		if (strlen(typed) <= 2 && *typed == *name)
			return name;
		slip_consider(&guess, name);
	}
	return guess.best;
}

static void refuse_option(const struct command *command, const char *word)
{
	const char *start = word + strspn(word, "-");
	char *typed = or_exit(strndup(start, strcspn(start, "=")));
	const char *meant = guess_option(command, typed);

	note("%s has no option '%s'", command->name, word);
	if (meant)
		note("did you mean --%s?", meant);
	else
		suggest_bare_word(command, typed);
	free(typed);
}

static void explain_bad_option(const struct command *command, const char *word)
{
	if (optopt >= FIRST_OPTION) {
		const struct command_option *option = &command->options[optopt - FIRST_OPTION];

		if (option->value_name)
			note("--%s needs a value: %s", option->name, option->value_name);
		else
			note("--%s takes no value", option->name);
	} else if (optopt && optopt != 'h') {
		refuse_option(command, (char[]){ '-', (char)optopt, '\0' });
	} else {
		refuse_option(command, word);
	}
}

static int argument_kind(const struct command_option *option)
{
	if (!option->value_name)
		return no_argument;
	return option->may_be_bare ? optional_argument : required_argument;
}

static enum parse_result parse_options(const struct command *command, int argc, char **argv)
{
	struct option table[MAX_OPTIONS + 2] = { { "help", no_argument, NULL, 'h' } };
	int found;

	for (int i = 0; i < count_options(command); i++)
		table[i + 1] = (struct option) {
			.name = command->options[i].name,
			.has_arg = argument_kind(&command->options[i]),
			.val = FIRST_OPTION + i,
		};

	opterr = 0;
	while ((found = getopt_long(argc, argv, "h", table, NULL)) != -1) {
		if (found == 'h')
			return HELP_WANTED;
		if (found < FIRST_OPTION) {
			explain_bad_option(command, argv[optind - 1]);
			return MISUSED;
		}
		if (store_option(&command->options[found - FIRST_OPTION]))
			return MISUSED;
	}
	return PARSED;
}

static bool is_optional(const char *operand)
{
	return *operand == '[' && operand[strlen(operand) - 1] == ']';
}

static enum parse_result parse_operands(const struct command *command, int given, char **words,
					struct arguments *args)
{
	int wanted = count_operands(command);
	bool repeats = wanted && strstr(command->operands[wanted - 1], "...");

	if (given < wanted && !is_optional(command->operands[given])) {
		note("%s needs %s", command->name, command->operands[given]);
		return MISUSED;
	}
	if (given > wanted && !repeats) {
		note("unexpected argument '%s'", words[wanted]);
		if (command->explain_extra)
			command->explain_extra(words[0], words[wanted]);
		return MISUSED;
	}
	for (int i = 0; i < wanted && i < given; i++)
		args->operands[i] = words[i];
	for (int i = wanted - 1; repeats && i < given; i++)
		strings_add(&args->rest, words[i]);
	return PARSED;
}

static void free_values(const struct command *command, struct arguments *args)
{
	for (int i = 0; i < count_options(command); i++)
		if (command->options[i].values)
			strings_free(command->options[i].values);
	strings_free(&args->rest);
}

static int parse_and_run(const struct command *command, int argc, char **argv)
{
	struct arguments args = {};
	enum parse_result result;
	int status = EXIT_SUCCESS;

	result = parse_options(command, argc, argv);
	if (result == PARSED)
		result = parse_operands(command, argc - optind, argv + optind, &args);

	if (result == PARSED)
		status = command->run(&args);
	else if (result == HELP_WANTED)
		print_help(command);
	else
		status = misuse("see 'rblk %s --help'", command->name);
	free_values(command, &args);
	return status;
}

int command_run(const struct command *command, int argc, char **argv)
{
	char *details = command->make_details ? command->make_details() : NULL;
	struct command whole = *command;
	int count, status;

	whole.details = details ?: command->details;
	count = command->make_options ? command->make_options(whole.options) : 0;
	for (int i = 0; i < count_options(command); i++)
		whole.options[count++] = command->options[i];
	status = parse_and_run(&whole, argc, argv);
	free(details);
	return status;
}

int command_add_settings(struct command_option *rows, struct typed_settings *typed,
			 enum setting_place place)
{
	int count = 0;

	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (setting->places & place)
			rows[count++] = (struct command_option) {
				setting->name, setting->value_name, setting->help,
				.values = typed_values(typed, setting),
				.is_repeatable = export_setting_is_list(setting),
			};
	return count;
}

bool command_parse_count(const char *text, unsigned int most, unsigned int *count)
{
	return !text || (!kstrtouint(text, 10, count) && *count && *count <= most);
}
