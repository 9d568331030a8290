// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/state-file.h"
#include "util/message.h"

static ssize_t read_at(void *fd, void *buffer, size_t size, loff_t position)
{
	ssize_t length = pread(*(int *)fd, buffer, size, position);

	if (length < 0)
		return -errno;
	/* A record ends in zeroes, so with zeroes here one that is cut short could pass. */
	memset((char *)buffer + length, 0xff, size - length);
	return length;
}

struct state_file *state_file_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct state_file *file;
	struct stat info;
	int err;

	if (fd < 0)
		return NULL;
	file = or_exit(calloc(1, sizeof(*file)));
	if (!fstat(fd, &info))
		file->written = info.st_mtime;
	err = rblk_state_decode(&file->record, read_at, &fd);
	close(fd);
	if (!err)
		return file;
	free(file);
	return NULL;
}
