/* SPDX-License-Identifier: GPL-2.0 */
/* Finding an item of an array by a string, without a look at all the others. */
#ifndef RBLK_TOOL_UTIL_MAP_H
#define RBLK_TOOL_UTIL_MAP_H

#include <sys/types.h>

/* It starts zeroed, and owns copies of its keys. */
struct map {
	void *tree;
};

/* A key keeps the first index that it is given. Returns that one. */
size_t map_add(struct map *map, const char *key, size_t index);

/* Returns -1 if there is no such key. */
ssize_t map_find(const struct map *map, const char *key);

/* Leaves it empty. */
void map_free(struct map *map);

#endif
