// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "kernel/state.h"
#include "ops/drain.h"
#include "util/message.h"
#include "util/uptime.h"

static const struct timespec poll_interval = { .tv_nsec = 250000000 };

bool drain_has_writer(struct json_object *export)
{
	struct json_object *hosts = json_object_object_get(export, "hosts");

	for (size_t i = 0; i < json_object_array_length(hosts); i++) {
		struct json_object *host = json_object_array_get_idx(hosts, i);

		if (!state_flag(host, "read_only") && state_is(host, "connected"))
			return true;
	}
	return false;
}

static bool any_has_writer(void)
{
	struct json_object *exports = state_read_exports();
	bool found = false;

	for (size_t i = 0; i < json_object_array_length(exports) && !found; i++)
		found = drain_has_writer(json_object_array_get_idx(exports, i));
	json_object_put(exports);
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
