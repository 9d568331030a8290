// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "ops/drain.h"
#include "util/message.h"
#include "util/uptime.h"

static const struct timespec poll_interval = { .tv_nsec = 250000000 };

bool drain_has_writer(const struct export_state *export)
{
	const struct hosts *hosts = &export->hosts;

	for (size_t i = 0; i < hosts->count; i++) {
		const struct host_state *host = &hosts->items[i];

		if (!host->read_only && host_is(host, HOST_CONNECTED))
			return true;
	}
	return false;
}

static bool any_has_writer(void)
{
	struct exports exports = exports_read_all();
	bool found = false;

	for (size_t i = 0; i < exports.count && !found; i++)
		found = drain_has_writer(&exports.items[i]);
	exports_free(&exports);
	return found;
}

/* An init system that loses patience must still get its disks flushed. */
void drain_exports(unsigned int seconds)
{
	double deadline = uptime() + seconds;
	sigset_t impatience, before;

	if (!seconds || !any_has_writer())
		return;
	sigemptyset(&impatience);
	sigaddset(&impatience, SIGTERM);
	sigaddset(&impatience, SIGINT);
	sigprocmask(SIG_BLOCK, &impatience, &before);
	note("serving for up to %u s more, in case the hosts that write are shutting down too",
	     seconds);
	while (uptime() < deadline && any_has_writer())
		if (sigtimedwait(&impatience, NULL, &poll_interval) > 0)
			return;
	sigprocmask(SIG_SETMASK, &before, NULL);
}
