// SPDX-License-Identifier: GPL-2.0
#include <glob.h>

#include "check/counters.h"
#include "doctor/judge.h"
#include "kernel/state.h"
#include "util/attr.h"
#include "util/message.h"

static void add_adapter(long long *sum, const char *adapter)
{
	char *pattern = format("/sys/class/infiniband/%s/ports/*/hw_counters/*", adapter);
	glob_t files = {};

	glob(pattern, 0, NULL, &files);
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
	free(pattern);
}

struct counters counters_read(const char *volume_name)
{
	struct json_object *volumes = state_read_volumes();
	struct json_object *volume = state_find(volumes, "name", volume_name);
	struct json_object *paths = json_object_object_get(volume, "paths");
	struct counters counters = {
		.time = time_spent_read(json_object_object_get(volume, "stats")),
		.retransmissions = -1,
	};

	for (size_t i = 0; paths && i < json_object_array_length(paths); i++) {
		struct json_object *path = json_object_array_get_idx(paths, i);
		const char *adapter = state_text(path, "adapter");

		if (*adapter && state_find(paths, "adapter", adapter) == path)
			add_adapter(&counters.retransmissions, adapter);
	}
	json_object_put(volumes);
	return counters;
}

void counters_compare(const struct counters *before, const struct counters *after,
		      struct step *step)
{
	struct time_spent time = time_spent_between(before->time, after->time);
	double served_ns = time.disk_ns + time.fabric_ns;

	step->disk_share = served_ns > 0 ? time.disk_ns / served_ns : 0;
	step->mostly_queued = time.queued_ns > served_ns;
	step->retransmissions = before->retransmissions < 0 ? -1 :
				after->retransmissions - before->retransmissions;
}
