// SPDX-License-Identifier: GPL-2.0
#include "util/field.h"
#include "util/format.h"

bool field_is_text(const struct field *field)
{
	return field->type == FIELD_TEXT || field->type == FIELD_OPTIONAL_TEXT ||
	       field->type == FIELD_WORDS;
}

void field_parse(const struct field *field, void *object, const char *text)
{
	unsigned long long number = strtoull(text, NULL, 10);
	void *member = (char *)object + field->offset;

	field_free(field, object);
	if (field_is_text(field))
		*(char **)member = format("%s", text);
	else if (field->type == FIELD_FLAG)
		*(bool *)member = !strcmp(text, "1");
	else if (field->type == FIELD_OPTIONAL_NUMBER)
		*(struct optional_number *)member = (struct optional_number) { *text, number };
	else
		*(unsigned long long *)member = number;
}

const char *field_text(const struct field *field, const void *object)
{
	const void *member = (const char *)object + field->offset;

	return *(char *const *)member;
}

struct optional_number field_number(const struct field *field, const void *object)
{
	const void *member = (const char *)object + field->offset;
	unsigned long long number;

	if (field->type == FIELD_OPTIONAL_NUMBER)
		return *(const struct optional_number *)member;
	if (field->type == FIELD_FLAG)
		number = *(const bool *)member;
	else
		number = *(const unsigned long long *)member;
	return (struct optional_number) { number || field->type == FIELD_NUMBER, number };
}

char *field_format(const struct field *field, const void *object)
{
	struct optional_number number;

	if (field_is_text(field))
		return field_text(field, object) ? format("%s", field_text(field, object)) : NULL;
	number = field_number(field, object);
	return number.is_set ? format("%llu", number.value) : NULL;
}

void field_free(const struct field *field, void *object)
{
	void *member = (char *)object + field->offset;

	if (field_is_text(field))
		free(*(char **)member);
}

void fields_free(const struct field *fields, void *object)
{
	for (; fields->name; fields++)
		field_free(fields, object);
}
