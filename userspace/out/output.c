// SPDX-License-Identifier: GPL-2.0
#include "kernel/state.h"
#include "out/output.h"
#include "util/message.h"

/* Stays the same for as long as releases only add keys. */
#define SCHEMA_VERSION	1

char *show_text(struct json_object *object, const char *key)
{
	return format("%s", state_text(object, key));
}

char *show_mode(struct json_object *object, const char *key)
{
	return format("%s%s%s", state_flag(object, key) ? "ro" : "rw",
		      state_flag(object, "shared") ? ",shared" : "",
		      state_flag(object, "priority") ? ",priority" : "");
}

char *show_size(struct json_object *object, const char *key)
{
	double size = state_number(object, key);
	const char *unit = "BKMGTPE";

	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	return format("%.*f%c", size == (int)size ? 0 : 1, size, *unit);
}

static struct libscols_line *add_line(struct libscols_table *table, struct libscols_line *parent,
				      const struct column *columns, struct json_object *object)
{
	struct libscols_line *line = or_exit(scols_table_new_line(table, parent));

	for (size_t i = 0; columns[i].heading; i++) {
		const char *key = parent ? columns[i].child_key : columns[i].parent_key;
		char *text;

		if (!key || !json_object_object_get(object, key))
			continue;
		text = columns[i].show(object, key);
		if (*text)
			scols_column_set_flags(scols_table_get_column(table, i),
					       columns[i].flags & ~SCOLS_FL_HIDDEN);
		scols_line_refer_data(line, i, text);
	}
	return line;
}

void output_table(const struct column *columns, struct json_object *objects,
		  const char *children_key)
{
	struct libscols_table *table = or_exit(scols_new_table());

	scols_table_set_column_separator(table, "  ");
	for (const struct column *column = columns; column->heading; column++)
		or_exit(scols_table_new_column(table, column->heading, 0, column->flags));

	for (size_t i = 0; i < json_object_array_length(objects); i++) {
		struct json_object *object = json_object_array_get_idx(objects, i);
		struct libscols_line *line = add_line(table, NULL, columns, object);
		struct json_object *children;

		if (!children_key)
			continue;
		children = json_object_object_get(object, children_key);
		for (size_t j = 0; j < json_object_array_length(children); j++)
			add_line(table, line, columns, json_object_array_get_idx(children, j));
	}
	scols_print_table(table);
	scols_unref_table(table);
}

struct json_object *output_new_root(void)
{
	struct json_object *root = or_exit(json_object_new_object());

	json_object_object_add(root, "schema_version", json_object_new_int(SCHEMA_VERSION));
	return root;
}

void output_json(struct json_object *root)
{
	const int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
			  JSON_C_TO_STRING_NOSLASHESCAPE;

	puts(json_object_to_json_string_ext(root, style));
}
