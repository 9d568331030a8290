// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "doctor/gather.h"
#include "doctor/subnet.h"
#include "host/key.h"
#include "kernel/control.h"
#include "kernel/listing.h"
#include "kernel/state.h"
#include "ops/refusal.h"
#include "util/message.h"

#define PATH_POLL_US	100000
#define PATH_POLLS	50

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
	pool_free_all();
	return is_blamed;
}

static void advise_unreachable(const char *text)
{
	char *paths = or_exit(strndup(text, strcspn(text, "/")));

	for (char *rest = paths; rest && !blame_subnet(strsep(&rest, "+"));)
		;
	free(paths);
}

/* EBUSY also means that the target's disk is slow, which no takeover mends. */
static bool is_held(const char *reason)
{
	return strstr(reason, "is attached read-");
}

void refusal_explain(const struct request *request, const char *text, int err)
{
	char *reason = describe_volume_error(request->spec.name, err);

	note("%s: %s", request->spec.name, reason);
	if (err == -EBUSY && is_held(reason) && !request->takes_over)
		note("detach it there first, or use --takeover to evict that host");
	else if (err == -ENOKEY && !*request->spec.key)
		advise_missing_key(request);
	else if (err == -EKEYREJECTED)
		advise_rejected_key(request, text);
	else if (err == -ENODEV || err == -EHOSTUNREACH || err == -ETIMEDOUT)
		advise_unreachable(text);
	free(reason);
}

static bool is_up(struct json_object *path)
{
	return state_is(path, "up");
}

static bool are_settled(struct json_object *paths)
{
	for (size_t i = 0; paths && i < json_object_array_length(paths); i++) {
		struct json_object *path = json_object_array_get_idx(paths, i);

		if (!is_up(path) && !*state_text(path, "error"))
			return false;
	}
	return true;
}

/* Returns an array for json_object_put(), or NULL if the volume has gone. */
static struct json_object *read_paths(const char *name)
{
	struct json_object *volumes = state_read_volumes();
	struct json_object *paths;

	paths = json_object_get(json_object_object_get(state_find(volumes, "name", name), "paths"));
	json_object_put(volumes);
	return paths;
}

static void name_down_path(const char *name, struct json_object *path)
{
	const char *error = state_text(path, "error");
	char *label = state_path_label(path);

	note("%s is attached, but its path %s is down: %s", name, label,
	     *error ? error : "no answer so far");
	if (!blame_subnet(label))
		note("that path is tried until it is up; 'rblk doctor %s' says more", label);
	free(label);
}

void refusal_name_down_paths(const char *name)
{
	struct json_object *paths = read_paths(name);

	for (int i = 0; i < PATH_POLLS && !are_settled(paths); i++) {
		usleep(PATH_POLL_US);
		json_object_put(paths);
		paths = read_paths(name);
	}
	for (size_t i = 0; paths && i < json_object_array_length(paths); i++)
		if (!is_up(json_object_array_get_idx(paths, i)))
			name_down_path(name, json_object_array_get_idx(paths, i));
	json_object_put(paths);
}
