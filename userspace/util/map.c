// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "util/map.h"
#include "util/message.h"

struct pair {
	const char *key;	/* follows it, in the same allocation */
	size_t index;
};

static int compare_keys(const void *one, const void *other)
{
	return strcmp(((const struct pair *)one)->key, ((const struct pair *)other)->key);
}

size_t map_add(struct map *map, const char *key, size_t index)
{
	size_t size = strlen(key) + 1;
	struct pair *pair = or_exit(malloc(sizeof(*pair) + size)), **kept;

	*pair = (struct pair) { memcpy(pair + 1, key, size), index };
	kept = or_exit(tsearch(pair, &map->tree, compare_keys));
	if (*kept != pair)
		free(pair);
	return (*kept)->index;
}

ssize_t map_find(const struct map *map, const char *key)
{
	struct pair **pair = tfind(&(struct pair) { key }, &map->tree, compare_keys);

	return pair ? (ssize_t)(*pair)->index : -1;
}

void map_free(struct map *map)
{
	tdestroy(map->tree, free);
	map->tree = NULL;
}
