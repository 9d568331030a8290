/* SPDX-License-Identifier: GPL-2.0 */
/* Who may attach: keys, and the grants of an export's allow list. */
#ifndef RBLK_TOOL_SETTINGS_ACCESS_H
#define RBLK_TOOL_SETTINGS_ACCESS_H

#include <stddef.h>

#include "settings/input.h"

/*
 * Both load the key files that @given names, add the kernel's spelling to *@text, which
 * starts as NULL and is for the caller to free, and return an exit status. A file
 * gives one grant at a time; typed ones are separated by commas.
 */
int access_parse_key(const struct setting_input *input, const char *given, char **text);
int access_parse_grants(const struct setting_input *input, const char *given, char **text);

/* For after a file has been read. Returns an exit status. */
int access_require_resolved(const struct key_gaps *gaps);

/* Finds the FILE of a grant's +key=FILE, and its *@length. Returns NULL if it has none. */
const char *access_find_key_file(const char *grant, size_t *length);

/* Whether each of the typed @grants, which commas part, names a key of its own */
bool access_grants_have_keys(const char *grants);

/* Both are in the kernel's spelling, but for how the range is written. */
bool access_grants_match(const char *a, const char *b);

#endif
