// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>

#include "command.h"
#include "message.h"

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
	printf("%*s%s\n", HELP_COLUMN - width_so_far, "", text);
}

void command_print_summary(const struct command *command)
{
	print_second_column(print_synopsis("  ", command), command->summary);
}

static void print_help(const struct command *command)
{
	print_synopsis("Usage: rblk ", command);
	printf("%s\n\n%s\n\nOptions:\n", count_options(command) ? " [OPTION...]" : "",
	       command->details);
	for (int i = 0; i < count_options(command); i++) {
		const struct command_option *option = &command->options[i];

		print_second_column(printf("  --%s %s", option->name, option->value_name ?: ""),
				    option->help);
	}
	print_second_column(printf("  -h, --help"), "show this help");
}

static void add_value(struct values *values, const char *value)
{
	values->items = or_exit(reallocarray(values->items, values->count + 1,
					     sizeof(*values->items)));
	values->items[values->count++] = value;
}

/* Returns an exit status. */
static int store_option(const struct command_option *option, struct arguments *args)
{
	void *member = (char *)args + option->offset;

	if (option->value_name && !option->repeatable && *(const char **)member)
		return misuse("--%s is given twice", option->name);

	if (!option->value_name)
		*(bool *)member = true;
	else if (option->repeatable)
		add_value(member, optarg);
	else
		*(const char **)member = optarg;
	return EXIT_SUCCESS;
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
		note("%s has no option '-%c'", command->name, optopt);
	} else {
		note("%s has no option '%s'", command->name, word);
	}
}

static enum parse_result parse_options(const struct command *command, int argc, char **argv,
				       struct arguments *args)
{
	struct option table[MAX_OPTIONS + 2] = { { "help", no_argument, NULL, 'h' } };
	int found;

	for (int i = 0; i < count_options(command); i++)
		table[i + 1] = (struct option) {
			.name = command->options[i].name,
			.has_arg = command->options[i].value_name ? required_argument : no_argument,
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
		if (store_option(&command->options[found - FIRST_OPTION], args))
			return MISUSED;
	}
	return PARSED;
}

static enum parse_result parse_operands(const struct command *command, int given, char **words,
					struct arguments *args)
{
	int wanted = count_operands(command);
	bool repeats = wanted && strstr(command->operands[wanted - 1], "...");

	if (given < wanted && *command->operands[given] != '[') {
		note("%s needs %s", command->name, command->operands[given]);
		return MISUSED;
	}
	if (given > wanted && !repeats) {
		note("unexpected argument '%s'", words[wanted]);
		return MISUSED;
	}
	for (int i = 0; i < wanted && i < given; i++)
		args->operands[i] = words[i];
	for (int i = wanted - 1; repeats && i < given; i++)
		add_value(&args->rest, words[i]);
	return PARSED;
}

static void free_values(const struct command *command, struct arguments *args)
{
	for (int i = 0; i < count_options(command); i++) {
		const struct command_option *option = &command->options[i];

		if (option->repeatable)
			free(((struct values *)((char *)args + option->offset))->items);
	}
	free(args->rest.items);
}

int command_run(const struct command *command, int argc, char **argv)
{
	struct arguments args = {};
	enum parse_result result;
	int status = EXIT_SUCCESS;

	result = parse_options(command, argc, argv, &args);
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

bool command_parse_count(const char *text, unsigned int most, unsigned int *count)
{
	return !text || (!kstrtouint(text, 10, count) && *count && *count <= most);
}
