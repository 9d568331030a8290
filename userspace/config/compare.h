/* SPDX-License-Identifier: GPL-2.0 */
/* Whether what the kernel shows is what a file asks for, however each spells it. */
#ifndef RBLK_TOOL_COMPARE_H
#define RBLK_TOOL_COMPARE_H

#include <json.h>

#include "config/entry.h"

/* Each names the first difference that only starting afresh can mend, or returns NULL. */
const char *compare_export(const struct entry *entry, struct json_object *export);
const char *compare_volume(const struct entry *entry, struct json_object *volume);

/* @wanted are separated by spaces, and @shown is an array. The order does not count. */
bool compare_grants_match(const char *wanted, struct json_object *shown);

/* Has the volume each of the entry's paths, and no more? */
bool compare_paths_match(const struct entry *entry, struct json_object *paths);

/* Is any of the array @paths one of the space-separated @choices? */
bool compare_has_path(const char *choices, struct json_object *paths);

/* Have two such lists a path in common? */
bool compare_choices_meet(const char *choices, const char *others);

/* Is @path any of the entry's? */
bool compare_wants_path(const struct entry *entry, struct json_object *path);

#endif
