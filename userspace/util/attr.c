// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/attr.h"
#include "util/format.h"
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

int folder_list(const char *dir, struct strings *names)
{
	DIR *folder = opendir(dir);
	struct dirent *entry;
	int err;

	if (!folder)
		return -errno;
	for (errno = 0; (entry = readdir(folder)); errno = 0)
		if (*entry->d_name != '.')
			strings_add(names, entry->d_name);
	err = -errno;
	closedir(folder);
	return err;
}

glob_t find_paths(const char *fmt, ...)
{
	glob_t found = {};
	char *pattern;
	va_list args;

	va_start(args, fmt);
	pattern = vformat(fmt, args);
	va_end(args);
	glob(pattern, GLOB_BRACE, NULL, &found);
	free(pattern);
	return found;
}
