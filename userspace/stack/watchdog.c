// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/wait.h>

#include "kernel/state.h"
#include "stack/peel.h"
#include "stack/watchdog.h"
#include "util/message.h"
#include "util/uptime.h"

static bool has_changed(struct json_object *volume, struct json_object *before, const char *count)
{
	return state_number(json_object_object_get(volume, "stats"), count) !=
	       state_number(json_object_object_get(before, "stats"), count);
}

/* Notes in @volume since when it has asked in vain. @before is its last sample, or NULL. */
static unsigned int count_silence(struct json_object *volume, struct json_object *before)
{
	bool asks = state_number(volume, "waiting_ms") || has_changed(volume, before, "commands");
	unsigned long long now = uptime(), since = now;

	if (before && asks && !has_changed(volume, before, "completions"))
		since = state_number(before, "silent_since");
	json_object_object_add(volume, "silent_since", or_exit(json_object_new_uint64(since)));
	return now - since;
}

static int end_hangs(struct json_object *volumes, struct json_object *before, unsigned int seconds)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < json_object_array_length(volumes); i++) {
		struct json_object *volume = json_object_array_get_idx(volumes, i);
		const char *name = state_text(volume, "name");

		if (count_silence(volume, state_find(before, "name", name)) < seconds)
			continue;
		status = fail("the disk of %s has not answered for %u s: %s", name, seconds,
			      "ANY DATA NOT YET WRITTEN TO IT IS LOST");
		peel_by_force(volume);
	}
	return status;
}

int watchdog_guard(pid_t worker, unsigned int seconds)
{
	struct json_object *before = or_exit(json_object_new_array());
	const struct timespec interval = { .tv_sec = 1 };
	int status = EXIT_SUCCESS, outcome = 0;
	sigset_t ended;

	sigemptyset(&ended);
	sigaddset(&ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &ended, NULL);
	while (!waitpid(worker, &outcome, WNOHANG)) {
		struct json_object *volumes = state_read_volumes();

		status = end_hangs(volumes, before, seconds) ?: status;
		json_object_put(before);
		before = volumes;
		sigtimedwait(&ended, NULL, &interval);
	}
	json_object_put(before);
	return outcome ? EXIT_FAILURE : status;
}
