// SPDX-License-Identifier: GPL-2.0
#include "util/format.h"
#include "util/list.h"
#include "util/message.h"

void *grow(void *items, size_t count, size_t item_size)
{
	size_t room = 1;

	/* By doubling, so that a long array is seldom moved */
	while (room <= count)
		room *= 2;
	return or_exit(reallocarray(items, room, item_size));
}

void strings_add_part(struct strings *strings, const char *text, size_t length)
{
	strings->items = grow(strings->items, strings->count, sizeof(*strings->items));
	strings->items[strings->count++] = or_exit(strndup(text, length));
}

void strings_add(struct strings *strings, const char *text)
{
	strings_add_part(strings, text, strlen(text));
}

void strings_add_format(struct strings *strings, const char *fmt, ...)
{
	va_list args;

	strings->items = grow(strings->items, strings->count, sizeof(*strings->items));
	va_start(args, fmt);
	strings->items[strings->count++] = vformat(fmt, args);
	va_end(args);
}

void strings_add_array(struct strings *strings, const char *const *texts)
{
	for (; *texts; texts++)
		strings_add(strings, *texts);
}

ssize_t strings_find(const struct strings *strings, const char *text)
{
	for (size_t i = 0; i < strings->count; i++)
		if (!strcmp(strings->items[i], text))
			return i;
	return -1;
}

void strings_remove(struct strings *strings, size_t index)
{
	char **item = &strings->items[index];

	free(*item);
	memmove(item, item + 1, (--strings->count - index) * sizeof(*item));
}

static int compare_naturally(const void *one, const void *other)
{
	return strverscmp(*(char *const *)one, *(char *const *)other);
}

void strings_sort(struct strings *strings)
{
	if (strings->count)
		qsort(strings->items, strings->count, sizeof(*strings->items), compare_naturally);
}

void strings_free(struct strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(strings->items[i]);
	free(strings->items);
	*strings = (struct strings) {};
}

size_t words_count(const char *words)
{
	size_t count = *words ? 1 : 0;

	for (; *words; words++)
		count += *words == ' ';
	return count;
}

bool words_equal(const char *a, const char *b)
{
	return !strcmp(a, b);
}

bool words_have(const char *words, const char *word, word_match_fn match)
{
	char *copy = format("%s", words);
	bool found = false;

	for (char *rest = copy; rest && !found;)
		found = match(strsep(&rest, " "), word);
	free(copy);
	return found;
}

static bool have_every_word(const char *words, const char *others, word_match_fn match)
{
	char *copy = format("%s", others);
	bool found = true;

	for (char *rest = copy; rest && found;)
		found = words_have(words, strsep(&rest, " "), match);
	free(copy);
	return found;
}

bool words_match(const char *words, const char *others, word_match_fn match)
{
	return have_every_word(words, others, match) && have_every_word(others, words, match);
}
