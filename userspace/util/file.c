// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"
#include "util/format.h"
#include "util/message.h"

/* Paths here are absolute. These helpers return 0, or else -1 with errno set. */

int file_sync_name(const char *path)
{
	char *folder = or_exit(strndup(path, strrchr(path, '/') + 1 - path));
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int result = fd < 0 ? -1 : fsync(fd);

	if (fd >= 0)
		close(fd);
	free(folder);
	return result;
}

int file_make_folders_of(const char *path)
{
	mode_t mask = umask(022);
	int result = 0;

	for (const char *end = strchr(path + 1, '/'); end && !result; end = strchr(end + 1, '/')) {
		char *folder = or_exit(strndup(path, end - path));

		if (!mkdir(folder, 0755))
			result = file_sync_name(folder);
		else if (errno != EEXIST)
			result = -1;
		free(folder);
	}
	umask(mask);
	return result;
}

static int copy_access(int fd, const char *path)
{
	struct stat old;

	if (stat(path, &old))
		return fchmod(fd, 0644);
	return fchown(fd, old.st_uid, old.st_gid) ?: fchmod(fd, old.st_mode & ACCESSPERMS);
}

/* @draft is a template for mkostemp(). */
static int write_and_rename(char *draft, const char *path, const char *text)
{
	int fd = mkostemp(draft, O_CLOEXEC);
	int err = 0;

	if (fd < 0)
		return -1;
	if (copy_access(fd, path) || dprintf(fd, "%s", text) < 0 || fsync(fd) ||
	    rename(draft, path)) {
		err = errno;
		unlink(draft);
	}
	close(fd);
	errno = err;
	return err ? -1 : 0;
}

/* The draft is hidden, so that one left by a crash is not taken for a misnamed file. */
static int store(const char *path, const char *text)
{
	const char *name = basename(path);
	char *draft = format("%.*s.%s.XXXXXX", (int)(name - path), path, name);
	int status = EXIT_SUCCESS;

	if (file_make_folders_of(path) || write_and_rename(draft, path, text) ||
	    file_sync_name(path))
		status = fail("cannot write %s: %s", path, strerror(errno));
	free(draft);
	return status;
}

int file_store(const char *path, const char *text)
{
	struct stat info;
	char *real = !stat(path, &info) && S_ISREG(info.st_mode) ? realpath(path, NULL) : NULL;
	int status = store(real ?: path, text);

	free(real);
	return status;
}

int file_replace(const char *path, const char *text)
{
	char *line = format("%s\n", text);
	int status = file_store(path, line);

	free(line);
	return status;
}

int file_remove(const char *path)
{
	if (unlink(path) ? errno != ENOENT : file_sync_name(path))
		return fail("cannot remove %s: %s", path, strerror(errno));
	return EXIT_SUCCESS;
}
