// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "cmd/command.h"
#include "host/address.h"
#include "host/system.h"
#include "kernel/control.h"
#include "kernel/state.h"
#include "kernel/suspended.h"
#include "util/attr.h"
#include "util/message.h"

typedef bool (*match_fn)(struct json_object *host, const char *text);

static bool has_uuid(struct json_object *host, const char *uuid)
{
	return !strcasecmp(state_text(host, "uuid"), uuid);
}

static bool has_host_id(struct json_object *host, const char *id)
{
	return !strcasecmp(state_text(host, "host_id"), id);
}

static bool has_name(struct json_object *host, const char *name)
{
	return !strcasecmp(state_text(host, "name"), name);
}

static bool is_not_in_state(struct json_object *host, const char *state)
{
	return !state_is(host, state);
}

static bool has_address(struct json_object *host, const char *address)
{
	struct json_object *addresses = json_object_object_get(host, "addresses");

	for (size_t i = 0; i < json_object_array_length(addresses); i++)
		if (address_texts_match(state_item(addresses, i), address))
			return true;
	return false;
}

/* Returns an array for json_object_put(). */
static struct json_object *select_hosts(struct json_object *hosts, match_fn matches,
					const char *text)
{
	struct json_object *selected = or_exit(json_object_new_array());

	for (size_t i = 0; i < json_object_array_length(hosts); i++) {
		struct json_object *host = json_object_array_get_idx(hosts, i);

		if (matches(host, text))
			json_object_array_add(selected, json_object_get(host));
	}
	return selected;
}

static size_t count_hosts(struct json_object *hosts, match_fn matches, const char *text)
{
	size_t count = 0;

	for (size_t i = 0; i < json_object_array_length(hosts); i++)
		count += matches(json_object_array_get_idx(hosts, i), text);
	return count;
}

/* A host chooses its own name and id, which must not pass for another's address or uuid. */
static match_fn choose_match(struct json_object *hosts, const char *text)
{
	if (address_texts_match(text, text))
		return has_address;
	if (count_hosts(hosts, has_uuid, text))
		return has_uuid;
	return count_hosts(hosts, has_host_id, text) ? has_host_id : has_name;
}

static void name_hosts(const char *name, struct json_object *hosts)
{
	for (size_t i = 0; i < json_object_array_length(hosts); i++)
		state_note_host(name, json_object_array_get_idx(hosts, i));
}

static int explain_no_match(const char *name, struct json_object *hosts, const char *text)
{
	if (!json_object_array_length(hosts))
		return fail("no host is attached to %s", name);
	note("no host attached to %s matches '%s'", name, text);
	name_hosts(name, hosts);
	return EXIT_FAILURE;
}

static int explain_ambiguity(const char *name, struct json_object *hosts, const char *text)
{
	note("more than one attachment matches '%s'", text);
	name_hosts(name, hosts);
	return fail("say which, by its uuid; a host id evicts all of that host's");
}

/* One failure does not spare the others. */
static int evict_each(const char *name, struct json_object *hosts)
{
	char *dir = format(EXPORTS_DIR "/%s", name);
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < json_object_array_length(hosts); i++) {
		struct json_object *host = json_object_array_get_idx(hosts, i);
		int err = attr_write(dir, "evict", state_text(host, "uuid"));

		/* After ENOENT it has left by itself. */
		if (err && err != -ENOENT)
			status = explain_export_error(dir, name, err);
	}
	free(dir);
	return status;
}

static int evict_matches(struct json_object *export, const char *text)
{
	struct json_object *hosts = json_object_object_get(export, "hosts");
	const char *name = state_text(export, "name");
	match_fn matches = choose_match(hosts, text);
	struct json_object *selected = select_hosts(hosts, matches, text);
	int status;

	if (!json_object_array_length(selected))
		status = explain_no_match(name, hosts, text);
	else if (matches != has_host_id && count_hosts(selected, is_not_in_state, "leaving") > 1)
		status = explain_ambiguity(name, selected, text);
	else
		status = evict_each(name, selected);
	json_object_put(selected);
	return status;
}

static int explain_no_export(const char *name)
{
	struct json_object *suspended = suspended_find("name", name);

	if (!suspended)
		return fail("no export is named %s", name);
	json_object_put(suspended);
	return fail("%s is suspended; export it again first, or give up all its hosts with %s",
		    name, "'rblk unexport --force'");
}

static int evict(const char *name, const char *text)
{
	struct json_object *exports = state_read_exports();
	struct json_object *export = state_find(exports, "name", name);
	int status = export ? evict_matches(export, text) : explain_no_export(name);

	json_object_put(exports);
	return status;
}

static int run_evict(const struct arguments *args)
{
	struct rblk_reason why;

	if (rblk_name_check(args->operands[0], &why))
		return misuse("%s", why.text);
	if (!*args->operands[1])
		return misuse("the host is empty");
	return require_root("evict") ?: evict(args->operands[0], args->operands[1]);
}

const struct command evict_command = {
	.name = "evict",
	.operands = { "NAME", "HOST" },
	.summary = "take an export away from a host",
	.details = "Revoke HOST's attachment to the export NAME, and return once its I/O has\n"
		   "ended. The host's volume fails. HOST is an attachment's uuid, or a host's name\n"
		   "or address that only one attachment has. A host id takes all of that host's.\n"
		   "'rblk status --json' shows them to root.",
	.run = run_evict,
};
