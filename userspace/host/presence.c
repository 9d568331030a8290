// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "host/presence.h"
#include "util/file.h"
#include "util/folders.h"
#include "util/format.h"
#include "util/message.h"

#define PRESENCE_FILE	RUN_DIR "/monitor"

/* The descriptor stays open, since the lock would go with it. */
int monitor_show_presence(void)
{
	int fd = file_make_folders_of(PRESENCE_FILE) ?:
		 open(PRESENCE_FILE, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	struct flock shared = { .l_type = F_RDLCK };

	if (fd < 0 || fcntl(fd, F_SETLK, &shared))
		return fail("cannot lock " PRESENCE_FILE ": %s", strerror(errno));
	return EXIT_SUCCESS;
}

bool monitor_is_present(void)
{
	int fd = open(PRESENCE_FILE, O_RDONLY | O_CLOEXEC);
	struct flock rival = { .l_type = F_WRLCK };
	bool is_present;

	if (fd < 0)
		return false;
	is_present = !fcntl(fd, F_GETLK, &rival) && rival.l_type != F_UNLCK;
	close(fd);
	return is_present;
}
