// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "doctor/gather.h"
#include "doctor/subnet.h"
#include "host/key.h"
#include "kernel/admin.h"
#include "kernel/listing.h"
#include "kernel/volumes.h"
#include "ops/refusal.h"
#include "util/message.h"

#define PATH_POLL_US	100000
/* With the second that the module has waited, five in all. */
#define PATH_POLLS	40

static void advise_missing_key(const struct request *request)
{
	if (request->key_origin == KEY_STORED)
		note("its file names no key; add 'key = " CLUSTER_KEY_FILE "' there");
	if (!key_cluster_exists())
		note("this host has no cluster key; copy the target's: " FETCH_CLUSTER_KEY);
	else if (request->key_origin == KEY_GIVEN)
		note("leave out '--key none' to use " CLUSTER_KEY_FILE);
}

static const char *how_to_use_no_key(const struct request *request)
{
	if (request->key_origin == KEY_STORED)
		return "take the key out of the volume's file";
	return request->key_file ? "attach it with '--key none'" : "change key= to '--key none'";
}

/*
 * A target refuses a key in the same way, whether it has another or none. Which of
 * several paths was refused is not known, and another might keep the user waiting.
 */
static void advise_rejected_key(const struct request *request, const char *text)
{
	const struct rblk_spec *spec = &request->spec;

	if (spec->nr_paths == 1 && listing_count_keyless(text, spec->export)) {
		note("the target offers %s without a key; export it with this one, or %s",
		     spec->export, how_to_use_no_key(request));
		return;
	}
	if (request->key_file)
		note("%s holds the key named %s; 'rblk status' on the target names those it takes",
		     request->key_file, spec->key);
	if (request->key_origin == KEY_DEFAULT)
		note("name the export's key with --key FILE, or if the cluster keys differ: %s",
		     FETCH_CLUSTER_KEY);
	if (spec->nr_paths > 1)
		note("if the export has no key, %s", how_to_use_no_key(request));
}

static bool blame_subnet(const char *path)
{
	struct subnet_advice advice;
	struct facts facts = {};
	bool is_blamed;

	gather_interfaces("", &facts);
	is_blamed = subnet_advise(&facts, path, &advice);
	if (is_blamed) {
		note("%s", advice.cause);
		note("%s%s%s", advice.remedy, advice.command ? ": " : "", advice.command ?: "");
	}
	pile_free_all();
	return is_blamed;
}

static void advise_unreachable(const char *text)
{
	char *paths = or_exit(strndup(text, strcspn(text, "/")));

	for (char *rest = paths; rest && !blame_subnet(strsep(&rest, "+"));)
		;
	free(paths);
}

void refusal_explain(const struct request *request, const char *text, int err,
		     const struct rblk_admin_reply *reply)
{
	explain_reply(request->spec.name, reply);
	if (reply->code == RBLK_REASON_EXPORT_HELD && !request->takes_over && !request->is_patient)
		note("detach it there first, or use --takeover to evict that host");
	else if (err == -ENOKEY && !*request->spec.key)
		advise_missing_key(request);
	else if (err == -EKEYREJECTED)
		advise_rejected_key(request, text);
	else if (err == -ENODEV || err == -EHOSTUNREACH || err == -ETIMEDOUT)
		advise_unreachable(text);
}

static bool are_settled(const struct paths *paths)
{
	for (size_t i = 0; i < paths->count; i++) {
		const struct path_state *path = &paths->items[i];

		if (!path_is(path, PATH_UP) && !*path->error)
			return false;
	}
	return true;
}

static void name_down_path(const char *name, const struct path_state *path)
{
	const char *error = path->error;
	char *label = path_label(path);

	note("%s is attached, but its path %s is down: %s", name, label,
	     *error ? error : "no answer so far");
	if (!blame_subnet(label))
		note("that path is tried until it is up; 'rblk doctor %s' says more", label);
	free(label);
}

void refusal_name_down_paths(const char *name)
{
	struct paths paths = paths_read(name);

	for (int i = 0; i < PATH_POLLS && !are_settled(&paths); i++) {
		usleep(PATH_POLL_US);
		paths_free(&paths);
		paths = paths_read(name);
	}
	for (size_t i = 0; i < paths.count; i++)
		if (!path_is(&paths.items[i], PATH_UP))
			name_down_path(name, &paths.items[i]);
	paths_free(&paths);
}
