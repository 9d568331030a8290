// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "script.h"

static void parse_edit(struct edit *change, char *text)
{
	char *operator = strpbrk(text, "=+^"), *end;

	if (!operator)
		errx(2, "'%s' is not an edit", text);
	change->operand = strtoull(operator + 1, &end, 0);
	if (end == operator + 1 || *end)
		errx(2, "'%s' does not end in a number", text);
	change->name = text;
	change->operator = *operator;
	*operator = '\0';
}

static void parse_step(struct step *step, char *text)
{
	step->name = strsep(&text, ",");
	while (text) {
		if (step->nr_edits == ARRAY_SIZE(step->edits))
			errx(2, "'%s' has too many edits", step->name);
		parse_edit(&step->edits[step->nr_edits++], strsep(&text, ","));
	}
}

/* It is freed by the program's exit. */
static const __u8 *pad_key(const char *word)
{
	char *key;

	if (asprintf(&key, "%-*s", RBLK_KEY_SIZE, word) < 0)
		err(1, "cannot allocate a key");
	return (const __u8 *)key;
}

void script_parse(struct script *script, char *text)
{
	*script = (struct script) { .export = "data" };
	for (char *word = strtok(text, " \t"); word; word = strtok(NULL, " \t")) {
		if (!strncmp(word, "key=", strlen("key=")))
			script->key = pad_key(word + strlen("key="));
		else if (!strncmp(word, "former=", strlen("former=")))
			script->former_key = pad_key(word + strlen("former="));
		else if (!strncmp(word, "export=", strlen("export=")))
			script->export = word + strlen("export=");
		else if (!strcmp(word, "signing"))
			script->features |= RBLK_FEATURE_SIGNING;
		else if (!strcmp(word, "encrypt"))
			script->features |= RBLK_FEATURE_ENCRYPT;
		else if (!strcmp(word, "credits"))
			script->features |= RBLK_FEATURE_CREDITS;
		else if (!strcmp(word, "reservations"))
			script->features |= RBLK_FEATURE_HOST_ID | RBLK_FEATURE_PR;
		else if (!strcmp(word, "volatile"))
			script->is_volatile = true;
		else if (script->nr_steps < ARRAY_SIZE(script->steps))
			parse_step(&script->steps[script->nr_steps++], word);
		else
			errx(2, "a script has too many steps");
	}
}

__u64 edit(struct step *step, const char *name, __u64 value)
{
	for (size_t i = 0; step && i < step->nr_edits; i++) {
		struct edit *change = &step->edits[i];

		if (strcmp(change->name, name))
			continue;
		change->used = true;
		if (change->operator == '+')
			return value + change->operand;
		return change->operator == '^' ? value ^ change->operand : change->operand;
	}
	return value;
}

void edit_field(struct step *step, const char *name, void *field, size_t size)
{
	__u8 *bytes = field;
	__le64 number = 0;

	if (size > sizeof(number)) {
		for (size_t i = 0; i < size; i++)
			bytes[i] = edit(step, name, bytes[i]);
		return;
	}
	memcpy(&number, field, size);
	number = htole64(edit(step, name, le64toh(number)));
	memcpy(field, &number, size);
}

const char *last_name(const char *expression)
{
	for (const char *at = expression; *at; at++)
		if (*at == '.' || *at == '>')
			expression = at + 1;
	return expression;
}

void step_check_used(const struct step *step)
{
	for (size_t i = 0; step && i < step->nr_edits; i++)
		if (!step->edits[i].used)
			errx(2, "'%s' has no '%s'", step->name, step->edits[i].name);
}
