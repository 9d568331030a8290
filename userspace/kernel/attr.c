// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "kernel/attr.h"
#include "util/message.h"

#define ATTR_SIZE	4096

static int attr_open(const char *dir, const char *name, int flags)
{
	char *path = format("%s/%s", dir, name);
	int fd = open(path, flags | O_CLOEXEC);

	free(path);
	return fd;
}

char *attr_read(const char *dir, const char *name)
{
	int fd = attr_open(dir, name, O_RDONLY);
	char text[ATTR_SIZE];
	ssize_t length;

	if (fd < 0)
		return NULL;
	length = read(fd, text, sizeof(text));
	close(fd);
	if (length < 0)
		return NULL;
	if (length && text[length - 1] == '\n')
		length--;
	return or_exit(strndup(text, length));
}

unsigned long long attr_read_number(const char *dir, const char *name)
{
	char *text = attr_read(dir, name);
	unsigned long long number = text ? strtoull(text, NULL, 10) : 0;

	free(text);
	return number;
}

int attr_write(const char *dir, const char *name, const char *text)
{
	int fd = attr_open(dir, name, O_WRONLY);
	int err;

	if (fd < 0)
		return -errno;
	err = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return err;
}

/* A write that never reached the module has an errno but no reason. */
static int explain(const char *name, const char *reason, int err)
{
	return fail("%s: %s", name, reason && *reason ? reason : strerror(-err));
}

int explain_export_error(const char *dir, const char *export_name, int err)
{
	char *reason = attr_read(dir, "error");
	int status = explain(export_name, reason, err);

	free(reason);
	return status;
}

/* @lines are "<name>: <reason>", and are cut up in the search. */
static const char *find_reason(char *lines, const char *name)
{
	size_t length = strlen(name);

	while (lines) {
		const char *line = strsep(&lines, "\n");

		if (!strncmp(line, name, length) && !strncmp(line + length, ": ", 2))
			return line + length + 2;
	}
	return NULL;
}

char *describe_volume_error(const char *volume_name, int err)
{
	char *lines = attr_read(INITIATOR_DIR, "errors");
	const char *reason = find_reason(lines, volume_name);
	char *text = format("%s", reason && *reason ? reason : strerror(-err));

	free(lines);
	return text;
}

int explain_volume_error(const char *volume_name, int err)
{
	char *reason = describe_volume_error(volume_name, err);
	int status = explain(volume_name, reason, err);

	free(reason);
	return status;
}

int set_export_option(const char *name, const char *option, const char *text)
{
	char *dir = format(EXPORTS_DIR "/%s", name);
	/* A write of no bytes would not reach the module. */
	int err = attr_write(dir, option, *text ? text : "\n");
	int status = err ? explain_export_error(dir, name, err) : EXIT_SUCCESS;

	free(dir);
	return status;
}

int set_volume_option(const char *name, const char *option, const char *choices)
{
	char *copy = format("%s", choices), *rest = copy;
	int err;

	do {
		char *request = format("%s %s=%s", name, option, strsep(&rest, " "));

		err = attr_write(INITIATOR_DIR, "set", request);
		free(request);
	} while (err && rest);
	free(copy);
	return err ? explain_volume_error(name, err) : EXIT_SUCCESS;
}

char *describe_discover_error(int err)
{
	return describe_volume_error("-", err);
}
