// SPDX-License-Identifier: GPL-2.0
#include "util/message.h"

static FILE *kept;
static char *kept_text;
static size_t kept_length;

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
	if (kept) {
		fputs(ftell(kept) ? "; " : "", kept);
		vfprintf(kept, fmt, args);
	} else {
		print_line(fmt, args);
	}
	va_end(args);
}

void notes_keep(void)
{
	kept = or_exit(open_memstream(&kept_text, &kept_length));
}

char *notes_take(void)
{
	fclose(kept);
	kept = NULL;
	if (kept_length)
		return kept_text;
	free(kept_text);
	return NULL;
}

/* A fatal error must not take its own message with it. */
static void __attribute__((destructor)) print_kept_notes(void)
{
	char *text = kept ? notes_take() : NULL;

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
