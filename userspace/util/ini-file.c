// SPDX-License-Identifier: GPL-2.0
/*
 * inih does the parsing. It is fed line by line, since it would split a long
 * line, take an indented one for more of the last value, and tell no handler
 * where it is. Its run-time options are Debian's own, and so are left alone:
 * it sees only the start of a long line, and values are taken from the whole.
 */
#include <ctype.h>
#include <fcntl.h>
#include <ini.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/format.h"
#include "util/ini-file.h"
#include "util/message.h"

#define MAX_FILE_SIZE	65536
/* Holds as many grants as an export can have, each with a key file. */
#define MAX_LINE	8192
#define NO_BREAK_SPACE	"\xc2\xa0"

struct reader {
	char *text;		/* a copy, which is cut up */
	char *rest;		/* of the text; NULL at its end */
	char *content;		/* of this line, without its comment */
	struct ini_place place;
	unsigned int line;
	const char *fault;	/* of its syntax */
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

static const char *find_fault(const char *line)
{
	if (strlen(line) > MAX_LINE)
		return "the line is longer than " __stringify(MAX_LINE) " characters";
	/* As pasted from a web page. No other message could show it. */
	if (strstr(line, NO_BREAK_SPACE))
		return "the line has a no-break space; use a plain one";
	/* inih would drop the rest. */
	if (*line == '[' && line[strcspn(line, "]")] && strchr(line, ']')[1])
		return "nothing may follow a section's name on its line";
	return NULL;
}

static char *next_line(char *buffer, int size, void *stream)
{
	struct reader *reader = stream;
	size_t length;
	char *line;

	if (reader->status || !reader->rest)
		return NULL;
	reader->place.line = reader->rest - reader->text;
	length = strcspn(reader->rest, "\n");
	reader->place.next_line = reader->place.line + length + !!reader->rest[length];
	line = trim(strsep(&reader->rest, "\n"));
	reader->line++;
	/* Before the comment goes, which in a file of bare CRs would take all else along */
	if (has_control_character(line))
		reader->fault = "the line has a control character; end lines in LF or CRLF";
	line[uncommented_length(line)] = '\0';
	reader->content = trim(line);
	reader->fault = reader->fault ?: find_fault(reader->content);
	/* A full buffer would tell inih that the line goes on. */
	snprintf(buffer, size - 2, "%s", reader->content);
	return reader->fault ? NULL : buffer;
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

static int take_pair(void *stream, const char *section, const char *name, const char *head)
{
	char *folded_section = fold(section), *folded_name = fold(name);
	struct reader *reader = stream;
	char *value = trim(strpbrk(reader->content, "=:") + 1);
	struct ini_setting setting = { folded_section, folded_name, .place = reader->place };

	setting.place.value = value - reader->text;
	setting.place.value_end = setting.place.value + strlen(value);
	setting.value = unquote(value);
	reader->status = reader->take_setting(reader->context, &setting);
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

int ini_file_load(const char *path, char **text)
{
	char *buffer = or_exit(calloc(MAX_FILE_SIZE + 1, 1));
	int status = read_text(path, buffer);

	*text = status ? NULL : format("%s", buffer);
	free(buffer);
	return status;
}

/* inih reads on past a malformed line, so those are looked for first. */
static int take_nothing(void *context, const struct ini_setting *setting)
{
	return EXIT_SUCCESS;
}

static unsigned int parse_text(const char *text, ini_setting_fn take_setting, void *context)
{
	struct reader reader = { .take_setting = take_setting, .context = context };
	int malformed_line;

	reader.text = format("%s", text);
	reader.rest = reader.text;
	if (skip_prefix(text, BYTE_ORDER_MARK))
		reader.rest += strlen(BYTE_ORDER_MARK);
	malformed_line = ini_parse_stream(next_line, &reader, take_pair, &reader);
	free(reader.text);
	if (malformed_line) {
		note("expected [SECTION] or NAME = VALUE");
		return malformed_line;
	}
	if (reader.fault)
		note("%s", reader.fault);
	return reader.fault || reader.status ? reader.line : 0;
}

unsigned int ini_file_parse(const char *text, ini_setting_fn take_setting, void *context)
{
	if (strlen(text) > MAX_FILE_SIZE) {
		note("the file would be larger than %d bytes", MAX_FILE_SIZE);
		return 1;
	}
	return parse_text(text, take_nothing, NULL) ?: parse_text(text, take_setting, context);
}

int ini_setting_check(const struct ini_setting *line, unsigned long *seen, size_t row,
		      bool may_repeat)
{
	if (!*line->value)
		return fail("%s needs a value", line->name);
	if ((*seen & 1UL << row) && !may_repeat)
		return fail("%s is given twice", line->name);
	*seen |= 1UL << row;
	return EXIT_SUCCESS;
}
