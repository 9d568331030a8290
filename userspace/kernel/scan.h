/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the modules' objects, which may go at any moment. Any other error is fatal. */
#ifndef RBLK_TOOL_KERNEL_SCAN_H
#define RBLK_TOOL_KERNEL_SCAN_H

#include "util/field.h"
#include "util/list.h"

/* Both return false if @dir has gone. Either way, the caller frees the fields. */
bool scan_field(const char *dir, const struct field *field, void *object);
bool scan_fields(const char *dir, const struct field *fields, void *object);

/* Returns the folders in @parent whose names start with @prefix, in their natural order. */
struct strings scan_folders(const char *parent, const char *prefix);

#endif
