/* SPDX-License-Identifier: GPL-2.0 */
/* A volume's path, from the user's form to the kernel's. */
#ifndef RBLK_TOOL_PATH_H
#define RBLK_TOOL_PATH_H

#include <common/spec.h>

/*
 * Fills *@choices, which starts as NULL, with each numeric ADDR:PORT[@SOURCE]
 * that @path can mean, best first and separated by spaces, for the caller to
 * free. Returns an exit status.
 */
int path_resolve(const struct rblk_path_spec *path, char **choices);

/* As path_resolve(), but keeps only the best. */
int path_resolve_first(const struct rblk_path_spec *path, char **choice);

/* Are both the same numeric path? An address to listen on reads as one with no source. */
bool path_texts_match(const char *text_a, const char *text_b);

#endif
