/* SPDX-License-Identifier: GPL-2.0 */
/* JSON for scripts. It is made only to be printed, and nothing reads it back. */
#ifndef RBLK_TOOL_OUT_JSON_H
#define RBLK_TOOL_OUT_JSON_H

#include "util/field.h"

struct json_object;

/* Returns an object that has only the schema's version. */
struct json_object *json_out_root(void);

/* Frees it too. */
void json_out_print(struct json_object *root);

/*
 * Each adds a member to the object @parent, or with a NULL @name an element to the
 * array. A member that is there already keeps its place. A NULL @text adds a null.
 */
struct json_object *json_out_object(struct json_object *parent, const char *name);
struct json_object *json_out_array(struct json_object *parent, const char *name);
void json_out_text(struct json_object *parent, const char *name, const char *text);
void json_out_number(struct json_object *parent, const char *name, long long number);
void json_out_flag(struct json_object *parent, const char *name, bool flag);
void json_out_null(struct json_object *parent, const char *name);

void json_out_field(struct json_object *parent, const struct field *field, const void *object);
void json_out_fields(struct json_object *parent, const struct field *fields, const void *object);

#endif
