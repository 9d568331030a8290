/* SPDX-License-Identifier: GPL-2.0 */
/* Whether what the kernel shows is what a file asks for, however each spells it. */
#ifndef RBLK_TOOL_COMPARE_H
#define RBLK_TOOL_COMPARE_H

#include "config/entry.h"
#include "config/running.h"
#include "kernel/volumes.h"

/* Names the first difference that only starting afresh can mend, or returns NULL. */
const char *compare_instance(const struct entry *entry, const struct instance *instance);

/* Has the volume each of the entry's paths, and no more? */
bool compare_paths_match(const struct entry *entry, const struct paths *paths);

/* Is any of @paths one of the space-separated @choices? */
bool compare_has_path(const char *choices, const struct paths *paths);

/* Have two such lists a path in common? */
bool compare_choices_meet(const char *choices, const char *others);

/* Is @path any of the entry's? */
bool compare_wants_path(const struct entry *entry, const struct path_state *path);

#endif
