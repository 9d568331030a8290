// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/folders.h"
#include "util/format.h"
#include "util/lock.h"
#include "util/message.h"

/* Whoever can open a file can flock it, so only root may enter. */
#define LOCK_DIR	RUN_DIR "/locks"
#define QUIET_TRIES	100
#define QUIET_TRY_US	30000

/* Makes RUN_DIR, which everybody may read, and @dir in it. Returns an exit status. */
static int require_run_dir(const char *dir, unsigned int mode)
{
	mode_t mask = umask(0);
	int status = EXIT_SUCCESS;

	if ((mkdir(RUN_DIR, 0755) && errno != EEXIST) || (mkdir(dir, mode) && errno != EEXIST))
		status = fail("cannot create %s: %s", dir, strerror(errno));
	umask(mask);
	return status;
}

/* Only a long wait is worth a word. Returns 0, or -1 with errno set. */
static int await_turn(int fd, const char *kind, const char *name)
{
	for (int i = 0; i < QUIET_TRIES; i++) {
		if (!flock(fd, LOCK_EX | LOCK_NB))
			return 0;
		if (errno != EWOULDBLOCK)
			return -1;
		usleep(QUIET_TRY_US);
	}
	warning("another rblk command is busy with the %s %s; waiting for it", kind, name);
	return flock(fd, LOCK_EX);
}

/* Returns the descriptor, or a negative errno. */
static int open_locked(const char *path, const char *kind, const char *name)
{
	for (;;) {
		int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
		struct stat info;
		int err = 0;

		if (fd < 0)
			return -errno;
		if (await_turn(fd, kind, name) || fstat(fd, &info))
			err = -errno;
		else if (info.st_nlink)	/* or else the last owner has removed it */
			return fd;
		close(fd);
		if (err)
			return err;
	}
}

int lock_take(struct lock *lock, const char *kind, const char *name)
{
	char *path;

	lock->path = NULL;
	if (require_run_dir(LOCK_DIR, 0700))
		return EXIT_FAILURE;
	path = format(LOCK_DIR "/%s-%s", kind, name);
	lock->fd = open_locked(path, kind, name);
	if (lock->fd < 0) {
		note("cannot lock %s: %s", path, strerror(-lock->fd));
		free(path);
		return EXIT_FAILURE;
	}
	lock->path = path;
	return EXIT_SUCCESS;
}

void lock_release(struct lock *lock)
{
	if (!lock->path)
		return;
	unlink(lock->path);
	close(lock->fd);
	free(lock->path);
	lock->path = NULL;
}
