/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the modules' objects, which may go at any moment. Any other error is fatal. */
#ifndef RBLK_TOOL_KERNEL_SCAN_H
#define RBLK_TOOL_KERNEL_SCAN_H

#include "util/field.h"
#include "util/list.h"

/* Returns the text for the caller to free, or NULL if @dir has gone. */
char *scan_text(const char *dir, const char *file);

/* Both return false if @dir has gone. Either way, the caller frees the fields. */
bool scan_field(const char *dir, const struct field *field, void *object);
bool scan_fields(const char *dir, const struct field *fields, void *object);

/*
 * Whether the object has stayed while it was read. One that goes loses its files one by one,
 * and a lost file reads like one that may be absent. That of @fields[0] must go before those.
 */
bool scan_was_whole(const char *dir, const struct field *fields);

/* Returns the names in @parent that start with @prefix, in their natural order. */
struct strings scan_names(const char *parent, const char *prefix);

/* Likewise, but their paths */
struct strings scan_folders(const char *parent, const char *prefix);

#endif
