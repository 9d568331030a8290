// SPDX-License-Identifier: GPL-2.0
#include <json.h>

#include "out/json.h"
#include "util/format.h"
#include "util/message.h"

/* Stays the same for as long as releases only add members. */
#define SCHEMA_VERSION	1

static struct json_object *add(struct json_object *parent, const char *name,
			       struct json_object *value)
{
	if (name)
		json_object_object_add(parent, name, value);
	else
		json_object_array_add(parent, value);
	return value;
}

struct json_object *json_out_object(struct json_object *parent, const char *name)
{
	return add(parent, name, or_exit(json_object_new_object()));
}

struct json_object *json_out_array(struct json_object *parent, const char *name)
{
	return add(parent, name, or_exit(json_object_new_array()));
}

void json_out_text(struct json_object *parent, const char *name, const char *text)
{
	add(parent, name, text ? or_exit(json_object_new_string(text)) : NULL);
}

void json_out_number(struct json_object *parent, const char *name, long long number)
{
	add(parent, name, or_exit(json_object_new_int64(number)));
}

void json_out_flag(struct json_object *parent, const char *name, bool flag)
{
	add(parent, name, or_exit(json_object_new_boolean(flag)));
}

void json_out_null(struct json_object *parent, const char *name)
{
	add(parent, name, NULL);
}

static void add_words(struct json_object *array, const char *words)
{
	char *copy = format("%s", words);

	for (char *rest = copy; rest && *rest;)
		json_out_text(array, NULL, strsep(&rest, " "));
	free(copy);
}

static void add_text_field(struct json_object *parent, const struct field *field, const char *text)
{
	if (field->type == FIELD_WORDS)
		add_words(json_out_array(parent, field->name), text);
	else if (field->type == FIELD_OPTIONAL_TEXT && !*text)
		json_out_null(parent, field->name);
	else
		json_out_text(parent, field->name, text);
}

/* json-c before 0.14 has no unsigned type, but prints any number as it is told to spell it. */
static void add_unsigned(struct json_object *parent, const char *name, unsigned long long number)
{
	char *digits = format("%llu", number);

	add(parent, name, or_exit(json_object_new_double_s(number, digits)));
	free(digits);
}

static void add_number_field(struct json_object *parent, const struct field *field,
			     struct optional_number number)
{
	if (field->type == FIELD_FLAG)
		json_out_flag(parent, field->name, number.value);
	else if (number.is_set)
		add_unsigned(parent, field->name, number.value);
	else
		json_out_null(parent, field->name);
}

void json_out_field(struct json_object *parent, const struct field *field, const void *object)
{
	if (field_is_text(field))
		add_text_field(parent, field, field_text(field, object));
	else
		add_number_field(parent, field, field_number(field, object));
}

void json_out_fields(struct json_object *parent, const struct field *fields, const void *object)
{
	for (; fields->name; fields++)
		json_out_field(parent, fields, object);
}

struct json_object *json_out_root(void)
{
	struct json_object *root = or_exit(json_object_new_object());

	json_out_number(root, "schema_version", SCHEMA_VERSION);
	return root;
}

void json_out_print(struct json_object *root)
{
	const int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
			  JSON_C_TO_STRING_NOSLASHESCAPE;

	puts(json_object_to_json_string_ext(root, style));
	json_object_put(root);
}
