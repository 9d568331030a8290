// SPDX-License-Identifier: GPL-2.0
#include "ops/cutoff.h"
#include "util/message.h"

static void report_host(const char *name, const struct host_state *before,
			const struct host_state *after)
{
	if (host_is(after, HOST_AWAY))
		note("%s: cut off the %s %s (%s), which waits to be admitted again; %s", name,
		     before->read_only ? "reader" : "writer", before->name, before->addresses,
		     "give it a grant and a key that fit, or give it up with 'rblk evict'");
	else if (host_is(after, HOST_CONNECTED) &&
		 words_count(after->addresses) < words_count(before->addresses))
		note("%s: cut off a path of %s (%s), which keeps %s", name, before->name,
		     before->addresses, after->addresses);
}

static const struct host_state *find_uuid(const struct hosts *hosts, const char *uuid)
{
	for (size_t i = 0; i < hosts->count; i++)
		if (!strcmp(hosts->items[i].uuid, uuid))
			return &hosts->items[i];
	return NULL;
}

void cutoff_report(const char *name, struct hosts *before)
{
	struct hosts after = hosts_read(name);

	for (size_t i = 0; i < before->count; i++) {
		const struct host_state *host = &before->items[i];
		const struct host_state *now = find_uuid(&after, host->uuid);

		if (now && host_is(host, HOST_CONNECTED))
			report_host(name, host, now);
	}
	hosts_free(&after);
	hosts_free(before);
}
