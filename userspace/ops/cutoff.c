// SPDX-License-Identifier: GPL-2.0
#include "kernel/state.h"
#include "ops/cutoff.h"
#include "util/message.h"

static struct json_object *read_hosts(const char *name)
{
	struct json_object *exports = state_read_exports();
	struct json_object *hosts;

	hosts = json_object_get(json_object_object_get(state_find(exports, "name", name), "hosts"));
	json_object_put(exports);
	return hosts ?: or_exit(json_object_new_array());
}

struct json_object *cutoff_list_hosts(const char *name)
{
	struct json_object *hosts = read_hosts(name);

	for (size_t i = json_object_array_length(hosts); i--;)
		if (!state_is(json_object_array_get_idx(hosts, i), "connected"))
			json_object_array_del_idx(hosts, i, 1);
	return hosts;
}

static void report_host(const char *name, struct json_object *before, struct json_object *after)
{
	struct json_object *had = json_object_object_get(before, "addresses");
	struct json_object *has = json_object_object_get(after, "addresses");
	char *earlier = state_join(had), *left = state_join(has);

	if (state_is(after, "away"))
		note("%s: cut off the %s %s (%s), which waits to be admitted again; %s", name,
		     state_flag(before, "read_only") ? "reader" : "writer",
		     state_text(before, "name"), earlier, "'rblk evict' ends that");
	else if (state_is(after, "connected") &&
		 json_object_array_length(has) < json_object_array_length(had))
		note("%s: cut off a path of %s (%s), which keeps %s", name,
		     state_text(before, "name"), earlier, left);
	free(left);
	free(earlier);
}

void cutoff_report(const char *name, struct json_object *before)
{
	struct json_object *after = read_hosts(name);

	for (size_t i = 0; i < json_object_array_length(before); i++) {
		struct json_object *host = json_object_array_get_idx(before, i);
		struct json_object *now = state_find(after, "uuid", state_text(host, "uuid"));

		if (now)
			report_host(name, host, now);
	}
	json_object_put(after);
	json_object_put(before);
}
