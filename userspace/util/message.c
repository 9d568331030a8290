// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "util/message.h"

#define PLAIN_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%="

static FILE *held;
static char *held_text;
static size_t held_length;

static __printf(1, 0) void print_line(const char *fmt, va_list args)
{
	fputs("rblk: ", stderr);
	vfprintf(stderr, fmt, args);
	fputc('\n', stderr);
}

void warning(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line(fmt, args);
	va_end(args);
}

void note(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	if (held) {
		fputs(ftell(held) ? "; " : "", held);
		vfprintf(held, fmt, args);
	} else {
		print_line(fmt, args);
	}
	va_end(args);
}

void notes_hold(void)
{
	held = or_exit(open_memstream(&held_text, &held_length));
}

char *notes_take(void)
{
	fclose(held);
	held = NULL;
	if (held_length)
		return held_text;
	free(held_text);
	return NULL;
}

/* A fatal error must not take its own message with it. */
static void __attribute__((destructor)) print_held_notes(void)
{
	char *text = held ? notes_take() : NULL;

	if (text)
		note("%s", text);
	free(text);
}

void *or_exit(void *allocation)
{
	if (!allocation)
		exit(fail("out of memory"));
	return allocation;
}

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
