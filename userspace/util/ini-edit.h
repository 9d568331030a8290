/* SPDX-License-Identifier: GPL-2.0 */
/* Changing one setting in the text of a file, whose other bytes are its owner's and stay. */
#ifndef RBLK_TOOL_INI_EDIT_H
#define RBLK_TOOL_INI_EDIT_H

#include "util/list.h"

/* Both pass over the settings of other programs, and in silence find none if the syntax is bad. */
struct strings ini_edit_names(const char *text);
struct strings ini_edit_values(const char *text, const char *name);

/*
 * Gives @name a line for each of @values, and no others. *@text must
 * have good syntax and a setting, and is for the caller to free.
 */
void ini_edit_set_all(char **text, const char *name, const struct strings *values);
void ini_edit_set(char **text, const char *name, const char *value);

#endif
