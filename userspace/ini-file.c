// SPDX-License-Identifier: GPL-2.0
/*
 * inih does the parsing. It is fed line by line, since it would split a long
 * line, take an indented one for more of the last value, and tell no handler
 * where it is. Its run-time options are Debian's own, and so are left alone.
 */
#include <ctype.h>
#include <fcntl.h>
#include <ini.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ini-file.h"
#include "message.h"

#define MAX_FILE_SIZE	65536
/* Holds the longest id, and fits inih's buffer. */
#define MAX_LINE	197
#define NO_BREAK_SPACE	"\xc2\xa0"

struct reader {
	char *rest;		/* of the text; NULL at its end */
	unsigned int line;
	int status;
	ini_setting_fn take_setting;
	void *context;
};

/* Returns the length of what comes before any comment. */
static size_t uncommented_length(const char *line)
{
	size_t i;

	for (i = 0; line[i]; i++)
		if (strchr("#;", line[i]) && (!i || isblank((unsigned char)line[i - 1])))
			break;
	return i;
}

static bool has_control_character(const char *line)
{
	for (; *line; line++)
		if ((unsigned char)*line < ' ' && *line != '\t')
			return true;
	return false;
}

bool ini_file_can_hold(const char *line)
{
	size_t length = strlen(line);

	return length <= MAX_LINE && length == uncommented_length(line) &&
	       length == trimmed_length(line) && !has_control_character(line) &&
	       !strstr(line, NO_BREAK_SPACE);
}

static int check_line(const char *line)
{
	if (strlen(line) > MAX_LINE)
		return fail("the line is longer than %d characters", MAX_LINE);
	/* As pasted from a web page. No other message could show it. */
	if (strstr(line, NO_BREAK_SPACE))
		return fail("the line has a no-break space; use a plain one");
	/* inih would drop the rest. */
	if (*line == '[' && line[strcspn(line, "]")] && strchr(line, ']')[1])
		return fail("nothing may follow a section's name on its line");
	return EXIT_SUCCESS;
}

static char *next_line(char *buffer, int size, void *stream)
{
	struct reader *reader = stream;
	char *line;

	if (reader->status || !reader->rest)
		return NULL;
	line = trim(strsep(&reader->rest, "\n"));
	reader->line++;
	/* Before the comment goes, which in a file of bare CRs would take all else along */
	if (has_control_character(line))
		reader->status = fail("the line has a control character; end lines in LF or CRLF");
	line[uncommented_length(line)] = '\0';
	line = trim(line);
	reader->status = reader->status ?: check_line(line);
	snprintf(buffer, size, "%s", line);
	return reader->status ? NULL : buffer;
}

/* Returns a string for the caller to free. */
static char *fold(const char *name)
{
	char *folded = format("%s", name + strspn(name, WHITE_SPACE));

	for (char *c = trim(folded); *c; c++)
		*c = *c == '_' ? '-' : tolower((unsigned char)*c);
	return folded;
}

static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static int take_pair(void *stream, const char *section, const char *name, const char *value)
{
	char *folded_section = fold(section), *folded_name = fold(name);
	char *copy = format("%s", value);
	struct reader *reader = stream;

	reader->status = reader->take_setting(reader->context, folded_section, folded_name,
					      unquote(copy));
	free(copy);
	free(folded_name);
	free(folded_section);
	return true;
}

/* @text is full of zeroes, and is left a string. */
static int read_text(const char *path, char text[MAX_FILE_SIZE + 1])
{
	struct stat info;
	ssize_t length;
	int fd;

	/* Opening a pipe would wait for ever. */
	if (!stat(path, &info) && !S_ISREG(info.st_mode))
		return fail("%s is not a regular file", path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fail("cannot open %s: %s", path, strerror(errno));
	length = read(fd, text, MAX_FILE_SIZE + 1);
	close(fd);
	if (length < 0)
		return fail("cannot read %s: %s", path, strerror(errno));
	if (length > MAX_FILE_SIZE)
		return fail("%s is larger than %d bytes", path, MAX_FILE_SIZE);
	if (strlen(text) != (size_t)length)
		return fail("%s:1: this is binary or UTF-16; save it as UTF-8", path);
	return EXIT_SUCCESS;
}

static int parse_text(const char *path, struct reader *reader)
{
	int malformed_line;
	char *cause;

	if (skip_prefix(reader->rest, BYTE_ORDER_MARK))
		reader->rest += strlen(BYTE_ORDER_MARK);
	notes_hold();
	malformed_line = ini_parse_stream(next_line, reader, take_pair, reader);
	cause = notes_take();
	if (malformed_line)
		note("%s:%d: expected [SECTION] or NAME = VALUE", path, malformed_line);
	else if (reader->status)
		note("%s:%u: %s", path, reader->line, cause);
	free(cause);
	return malformed_line || reader->status ? EXIT_FAILURE : EXIT_SUCCESS;
}

int ini_file_read(const char *path, ini_setting_fn take_setting, void *context)
{
	char *text = or_exit(calloc(MAX_FILE_SIZE + 1, 1));
	struct reader reader = { .rest = text, .take_setting = take_setting, .context = context };
	int status = read_text(path, text) ?: parse_text(path, &reader);

	free(text);
	return status;
}
