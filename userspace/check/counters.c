// SPDX-License-Identifier: GPL-2.0
#include "check/counters.h"
#include "doctor/judge.h"
#include "kernel/volumes.h"
#include "util/attr.h"
#include "util/message.h"

static void add_adapter(long long *sum, const char *adapter)
{
	glob_t files = find_paths("/sys/class/infiniband/%s/ports/*/hw_counters/*", adapter);

	/* cxgb4 counts only for the whole adapter. */
	if (!files.gl_pathc)
		files = find_paths("/sys/class/infiniband/%s/hw_counters/*", adapter);

	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *text;

		if (!counts_retransmissions(strrchr(files.gl_pathv[i], '/') + 1))
			continue;
		text = attr_read("", files.gl_pathv[i]);
		if (text)
			*sum = (*sum < 0 ? 0 : *sum) + strtoll(text, NULL, 10);
		free(text);
	}
	globfree(&files);
}

struct counters counters_read(const char *volume_name)
{
	struct volumes volumes = volumes_read_named(volume_name);
	const struct volume_state *volume = volumes_find(&volumes, volume_name);
	struct counters counters = { .retransmissions = -1 };
	struct strings adapters = {};

	if (volume)
		counters.stats = volume->stats;
	for (size_t i = 0; volume && i < volume->paths.count; i++) {
		const char *adapter = volume->paths.items[i].adapter;

		if (*adapter && strings_find(&adapters, adapter) < 0)
			add_adapter(&counters.retransmissions, adapter);
		strings_add(&adapters, adapter);
	}
	strings_free(&adapters);
	volumes_free(&volumes);
	return counters;
}

void counters_compare(const struct counters *before, const struct counters *after,
		      struct step *step)
{
	struct time_spent time = time_spent_between(&before->stats, &after->stats);
	double served_ns = time.disk_ns + time.fabric_ns;

	step->disk_share = served_ns > 0 ? time.disk_ns / served_ns : 0;
	step->mostly_queued = time.queued_ns > served_ns;
	step->retransmissions = before->retransmissions < 0 ? -1 :
				after->retransmissions - before->retransmissions;
}
