// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "cmd/command.h"
#include "host/address.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/exports.h"
#include "kernel/suspended.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/list.h"
#include "util/message.h"

typedef bool (*match_fn)(const struct host_state *host, const char *text);

static bool has_uuid(const struct host_state *host, const char *uuid)
{
	return !strcasecmp(host->uuid, uuid);
}

static bool has_host_id(const struct host_state *host, const char *id)
{
	return !strcasecmp(host->host_id, id);
}

static bool has_name(const struct host_state *host, const char *name)
{
	return !strcasecmp(host->name, name);
}

static bool is_any(const struct host_state *host, const char *unused)
{
	return true;
}

static bool has_address(const struct host_state *host, const char *address)
{
	return words_have(host->addresses, address, address_texts_match);
}

/* The hosts of one export that match what was typed */
struct selection {
	const struct export_state *export;
	match_fn matches;
	const char *text;
};

/* Returns the first of them after @host, which may be NULL; or NULL at the end. */
static const struct host_state *next_host(const struct selection *selection,
					  const struct host_state *host)
{
	const struct hosts *hosts = &selection->export->hosts;

	for (size_t i = host ? host - hosts->items + 1 : 0; i < hosts->count; i++)
		if (selection->matches(&hosts->items[i], selection->text))
			return &hosts->items[i];
	return NULL;
}

/* A host chooses its own name and id, which must not pass for another's address or uuid. */
static struct selection select_hosts(const struct export_state *export, const char *text)
{
	struct selection by_uuid = { export, has_uuid, text };
	struct selection by_host_id = { export, has_host_id, text };

	if (address_texts_match(text, text))
		return (struct selection) { export, has_address, text };
	if (next_host(&by_uuid, NULL))
		return by_uuid;
	if (next_host(&by_host_id, NULL))
		return by_host_id;
	return (struct selection) { export, has_name, text };
}

static size_t count_staying(const struct selection *selection)
{
	size_t count = 0;

	for (const struct host_state *host = NULL; (host = next_host(selection, host));)
		count += !host_is(host, HOST_LEAVING);
	return count;
}

static void name_hosts(const struct selection *selection)
{
	for (const struct host_state *host = NULL; (host = next_host(selection, host));)
		host_note(selection->export->name, host);
}

static int explain_no_match(const struct export_state *export, const char *text)
{
	if (!export->hosts.count)
		return fail("no host is attached to %s", export->name);
	note("no host attached to %s matches '%s'", export->name, text);
	name_hosts(&(struct selection) { export, is_any });
	return EXIT_FAILURE;
}

static int explain_ambiguity(const struct selection *selection)
{
	note("more than one attachment matches '%s'", selection->text);
	name_hosts(selection);
	return fail("say which, by its uuid; a host id evicts all of that host's");
}

/* One failure does not spare the others. */
static int evict_each(const struct selection *selection)
{
	const char *name = selection->export->name;
	struct rblk_admin_reply reply;
	int status = EXIT_SUCCESS;

	for (const struct host_state *host = NULL; (host = next_host(selection, host));) {
		int err = ask_export(name, "evict", host->uuid, &reply);

		/* After ENOENT it has left by itself. */
		if (err && err != -ENOENT)
			status = explain_reply(name, &reply);
	}
	return status;
}

static int evict_matches(const struct export_state *export, const char *text)
{
	struct selection selection = select_hosts(export, text);

	if (!next_host(&selection, NULL))
		return explain_no_match(export, text);
	if (selection.matches != has_host_id && count_staying(&selection) > 1)
		return explain_ambiguity(&selection);
	return evict_each(&selection);
}

static int explain_no_export(const char *name)
{
	if (!is_suspended(name))
		return fail("no export is named %s", name);
	return fail("%s is suspended; export it again first, or give up all its hosts with %s",
		    name, "'rblk unexport --force'");
}

static int evict(const char *name, const char *text)
{
	struct exports exports = exports_read_named(name);
	const struct export_state *export = exports_find(&exports, name);
	int status = export ? evict_matches(export, text) : explain_no_export(name);

	exports_free(&exports);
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
