// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/wait.h>

#include "kernel/volumes.h"
#include "stack/peel.h"
#include "stack/watchdog.h"
#include "util/message.h"
#include "util/uptime.h"

struct sample {
	struct volumes volumes;
	unsigned long long *silent_since;	/* when each began to ask in vain */
};

static bool asks_in_vain(const struct volume_state *volume, const struct volume_state *before)
{
	return (volume->waiting_ms || volume->stats.commands != before->stats.commands) &&
	       volume->stats.completions == before->stats.completions;
}

static struct sample take_sample(const struct sample *last)
{
	struct sample sample = { volumes_read_all() };

	sample.silent_since = or_exit(calloc(sample.volumes.count + 1,
					     sizeof(*sample.silent_since)));
	for (size_t i = 0; i < sample.volumes.count; i++) {
		const struct volume_state *volume = &sample.volumes.items[i];
		const struct volume_state *before = volumes_find(&last->volumes, volume->name);

		if (before && asks_in_vain(volume, before))
			sample.silent_since[i] = last->silent_since[before - last->volumes.items];
		else
			sample.silent_since[i] = uptime();
	}
	return sample;
}

static void drop_sample(struct sample *sample)
{
	volumes_free(&sample->volumes);
	free(sample->silent_since);
}

static int end_hangs(const struct sample *sample, unsigned int seconds)
{
	unsigned long long now = uptime();
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < sample->volumes.count; i++) {
		const char *name = sample->volumes.items[i].name;

		if (now - sample->silent_since[i] < seconds)
			continue;
		status = fail("the disk of %s has not answered for %u s: %s", name, seconds,
			      "ANY DATA NOT YET WRITTEN TO IT IS LOST");
		peel_by_force(name);
	}
	return status;
}

int watchdog_guard(pid_t worker, unsigned int seconds)
{
	const struct timespec interval = { .tv_sec = 1 };
	int status = EXIT_SUCCESS, outcome = 0;
	struct sample last = {};
	sigset_t ended;

	sigemptyset(&ended);
	sigaddset(&ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &ended, NULL);
	while (!waitpid(worker, &outcome, WNOHANG)) {
		struct sample sample = take_sample(&last);

		status = end_hangs(&sample, seconds) ?: status;
		drop_sample(&last);
		last = sample;
		sigtimedwait(&ended, NULL, &interval);
	}
	drop_sample(&last);
	return outcome ? EXIT_FAILURE : status;
}
