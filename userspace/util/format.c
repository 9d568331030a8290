// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "util/format.h"
#include "util/message.h"

#define PLAIN_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%="

char *vformat(const char *fmt, va_list args)
{
	char *text;

	return or_exit(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	return text;
}

void append(char **list, const char *separator, const char *item)
{
	char *longer = format("%s%s%s", *list ?: "", *list ? separator : "", item);

	free(*list);
	*list = longer;
}

void replace(char **text, const char *other)
{
	char *copy = format("%s", other);

	free(*text);
	*text = copy;
}

char *shell_quote(const char *text)
{
	char *word;

	if (*text && !text[strspn(text, PLAIN_CHARACTERS)])
		return format("%s", text);
	word = format("'");
	for (; *text; text++)
		append(&word, "", *text == '\'' ? "'\\''" : (char[]){ *text, '\0' });
	append(&word, "", "'");
	return word;
}

char *make_printable(char *text)
{
	for (char *byte = text; *byte; byte++)
		if (iscntrl((unsigned char)*byte))
			*byte = '?';
	return text;
}

char *copy_ascii(const char *text)
{
	char *copy = text ? make_printable(format("%s", text)) : NULL;

	for (char *c = copy; c && *c; c++)
		if (!isascii(*c))
			*c = '?';
	return copy;
}

char *trim(char *text)
{
	text[trimmed_length(text)] = '\0';
	return text + strspn(text, WHITE_SPACE);
}

size_t trimmed_length(const char *text)
{
	size_t length = strlen(text);

	while (length && strchr(WHITE_SPACE, text[length - 1]))
		length--;
	return length;
}
