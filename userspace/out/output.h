/* SPDX-License-Identifier: GPL-2.0 */
/* Tables and JSON, drawn from the same objects so that the two agree. */
#ifndef RBLK_TOOL_OUTPUT_H
#define RBLK_TOOL_OUTPUT_H

#include <json.h>
#include <libsmartcols.h>

/* A table of columns ends with an empty row. */
struct column {
	const char *heading;
	const char *parent_key;
	const char *child_key;	/* either key may be NULL, for an empty cell */
	char *(*show)(struct json_object *object, const char *key);
	int flags;		/* SCOLS_FL_HIDDEN lasts until a cell has text */
};

/* Each returns a cell's text, for the caller to free. */
char *show_text(struct json_object *object, const char *key);
char *show_mode(struct json_object *object, const char *key);
char *show_size(struct json_object *object, const char *key);

/* One line for each of @objects, with any array under @children_key below it. */
void output_table(const struct column *columns, struct json_object *objects,
		  const char *children_key);

/* Returns an object that has only the schema's version, for json_object_put(). */
struct json_object *output_new_root(void);

void output_json(struct json_object *root);

#endif
