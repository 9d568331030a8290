/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Members of a structure, described so that a table can read, write and show them.
 * A description does not compile unless the member exists and has the type.
 */
#ifndef RBLK_TOOL_UTIL_FIELD_H
#define RBLK_TOOL_UTIL_FIELD_H

#include <stdbool.h>
#include <stddef.h>

struct optional_number {
	bool is_set;
	unsigned long long value;
};

enum field_type {
	FIELD_TEXT,
	FIELD_OPTIONAL_TEXT,	/* "" stands for none */
	FIELD_WORDS,		/* separated by spaces */
	FIELD_FLAG,
	FIELD_NUMBER,
	FIELD_OPTIONAL_NUMBER,
	FIELD_LIMIT,		/* 0 stands for none, which the kernel calls "wait" */
};

/* A table of fields ends with an empty row. */
struct field {
	const char *name;	/* in JSON */
	enum field_type type;
	size_t offset;
	const char *file;	/* the kernel's, if that has another name */
	bool may_be_absent;	/* it is root's alone, or the module may be older than the tool */
};

#define MEMBER_TYPE(type, ...)	typeof(((type *)0)->__VA_ARGS__)
#define FIELD_OFFSET(type, ...) \
	__builtin_choose_expr(__builtin_types_compatible_p(MEMBER_TYPE(__VA_ARGS__), type), \
			      offsetof(__VA_ARGS__), (void)0)
#define FIELD(which, c_type, ...)	.type = (which), .offset = FIELD_OFFSET(c_type, __VA_ARGS__)

/* Each takes a structure's type and a member, and goes in the braces of a struct field. */
#define TEXT_FIELD(...)			FIELD(FIELD_TEXT, char *, __VA_ARGS__)
#define OPTIONAL_TEXT_FIELD(...)	FIELD(FIELD_OPTIONAL_TEXT, char *, __VA_ARGS__)
#define WORDS_FIELD(...)		FIELD(FIELD_WORDS, char *, __VA_ARGS__)
#define FLAG_FIELD(...)			FIELD(FIELD_FLAG, bool, __VA_ARGS__)
#define NUMBER_FIELD(...)		FIELD(FIELD_NUMBER, unsigned long long, __VA_ARGS__)
#define LIMIT_FIELD(...)		FIELD(FIELD_LIMIT, unsigned long long, __VA_ARGS__)
#define OPTIONAL_NUMBER_FIELD(...) \
	FIELD(FIELD_OPTIONAL_NUMBER, struct optional_number, __VA_ARGS__)

static inline const char *field_file(const struct field *field)
{
	return field->file ?: field->name;
}

bool field_is_text(const struct field *field);

/* Sets the member from @text, as the kernel spells it. @object owns its strings. */
void field_parse(const struct field *field, void *object, const char *text);

/*
 * Returns the kernel's spelling, for the caller to free; or NULL for a NULL
 * string, a flag that is off, or a number that is not set.
 */
char *field_format(const struct field *field, const void *object);

const char *field_text(const struct field *field, const void *object);

/* A flag is 0 or 1. */
struct optional_number field_number(const struct field *field, const void *object);

void field_free(const struct field *field, void *object);
void fields_free(const struct field *fields, void *object);

#endif
