/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The settings of an export that both export and set take. Each returns an
 * exit status, and calls the option @label in its message. The caller frees
 * the text for the setting's file, even after a failure.
 */
#ifndef RBLK_TOOL_SETTING_H
#define RBLK_TOOL_SETTING_H

#include <json.h>

/*
 * Adds to *@text, which starts as NULL, the name of a key. @given is its file,
 * or a name that @export already has. @export is NULL for a new export.
 */
int setting_add_key(struct json_object *export, const char *given, char **text);

/* Likewise for the comma-separated grants in @given, with a name for each key. */
int setting_add_allowed(struct json_object *export, const char *label, const char *given,
			char **text);

/* Likewise for one grant of a file, which keeps its meaning even if it looks mistyped. */
int setting_add_stored_grant(const char *given, char **text);

/* Finds the FILE of a grant's +key=FILE, and its *@length. Returns NULL if it has none. */
const char *setting_find_key_file(const char *grant, size_t *length);

/* "none" and "0" both give RBLK_NO_LEASE. */
int setting_parse_lease(const char *label, const char *given, char **text);

#endif
