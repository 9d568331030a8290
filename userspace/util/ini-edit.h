/* SPDX-License-Identifier: GPL-2.0 */
/* Changing one setting in the text of a file, whose other bytes are its owner's and stay. */
#ifndef RBLK_TOOL_INI_EDIT_H
#define RBLK_TOOL_INI_EDIT_H

#include <json.h>

/*
 * Returns an object for json_object_put() that gives each setting, but those of
 * other programs, the array of its values; or NULL, in silence, for bad syntax.
 */
struct json_object *ini_edit_values(const char *text);

/*
 * Gives @name a line for each in the array @values, and no others. *@text must
 * have good syntax and a setting, and is for the caller to free.
 */
void ini_edit_set_all(char **text, const char *name, struct json_object *values);
void ini_edit_set(char **text, const char *name, const char *value);

#endif
