/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that grow, and words that share a string. */
#ifndef RBLK_TOOL_UTIL_LIST_H
#define RBLK_TOOL_UTIL_LIST_H

#include <stdbool.h>
#include <sys/types.h>

#include <common/shim.h>

/* Returns @items, which starts as NULL, with room for one more than @count. */
void *grow(void *items, size_t count, size_t item_size);

/* It starts zeroed, and owns its items. */
struct strings {
	char **items;
	size_t count;
};

/* Both add a copy. */
void strings_add(struct strings *strings, const char *text);
void strings_add_part(struct strings *strings, const char *text, size_t length);

__printf(2, 3) void strings_add_format(struct strings *strings, const char *fmt, ...);

/* Each of the arguments after the first */
#define strings_add_all(strings, ...) \
	strings_add_array(strings, (const char *const[]) { __VA_ARGS__, NULL })
void strings_add_array(struct strings *strings, const char *const *texts);

/* Returns the first index of @text, or -1. */
ssize_t strings_find(const struct strings *strings, const char *text);
void strings_remove(struct strings *strings, size_t index);

/* Into their natural order, in which "a9" comes before "a10" */
void strings_sort(struct strings *strings);

/* Leaves it empty. */
void strings_free(struct strings *strings);

/* Single spaces part the words, as in the kernel's files. */
size_t words_count(const char *words);

typedef bool (*word_match_fn)(const char *a, const char *b);

bool words_equal(const char *a, const char *b);

bool words_have(const char *words, const char *word, word_match_fn match);

/* Neither order nor repetition counts. */
bool words_match(const char *words, const char *others, word_match_fn match);

#endif
