// SPDX-License-Identifier: GPL-2.0
#include "util/message.h"

struct keeper {
	FILE *stream;
	char *text;
	size_t length;
	struct keeper *outer;
};

static struct keeper *kept;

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
		fputs(ftell(kept->stream) ? "; " : "", kept->stream);
		vfprintf(kept->stream, fmt, args);
	} else {
		print_line(fmt, args);
	}
	va_end(args);
}

void notes_keep(void)
{
	struct keeper *keeper = or_exit(calloc(1, sizeof(*keeper)));

	keeper->stream = or_exit(open_memstream(&keeper->text, &keeper->length));
	keeper->outer = kept;
	kept = keeper;
}

char *notes_take(void)
{
	struct keeper *keeper = kept;
	char *text = NULL;

	kept = keeper->outer;
	fclose(keeper->stream);
	if (keeper->length)
		text = keeper->text;
	else
		free(keeper->text);
	free(keeper);
	return text;
}

/* A fatal error must not take its own message with it. */
static void __attribute__((destructor)) print_kept_notes(void)
{
	while (kept) {
		char *text = notes_take();

		if (text)
			note("%s", text);
		free(text);
	}
}

void *or_exit(void *allocation)
{
	if (!allocation)
		exit(fail("out of memory"));
	return allocation;
}
