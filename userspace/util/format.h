/* SPDX-License-Identifier: GPL-2.0 */
/* Making and cutting strings. */
#ifndef RBLK_TOOL_UTIL_FORMAT_H
#define RBLK_TOOL_UTIL_FORMAT_H

#include <common/shim.h>

#define WHITE_SPACE	" \t\n\v\f\r"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* Both return a string for the caller to free. */
__printf(1, 2) char *format(const char *fmt, ...);
__printf(1, 0) char *vformat(const char *fmt, va_list args);

/* Adds @item to *@list, which starts as NULL and is for the caller to free. */
void append(char **list, const char *separator, const char *item);

/* Frees *@text, and puts a copy of @other there. */
void replace(char **text, const char *other);

static inline void append_word(char **words, const char *word)
{
	append(words, " ", word);
}

/* Returns what follows @prefix, or NULL if @text does not start with it. */
static inline const char *skip_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Returns @text so that a shell takes it for one word, for the caller to free. */
char *shell_quote(const char *text);

/* Puts '?' for each control character of a name that another user chose. Returns @text. */
char *make_printable(char *text);

/*
 * Likewise in a copy, for the caller to free, and for all but ASCII: a bad file or its name
 * may be in any encoding, and JSON must be UTF-8. Returns NULL for NULL.
 */
char *copy_ascii(const char *text);

/* Cuts the white space off both ends, in place. */
char *trim(char *text);

/* The length of @text without the white space at its end. */
size_t trimmed_length(const char *text);

#endif
