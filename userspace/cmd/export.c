// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "config/entry.h"
#include "config/pending.h"
#include "config/persist.h"
#include "config/setting.h"
#include "host/address.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/key.h"
#include "host/system.h"
#include "ops/export.h"
#include "ops/unexport.h"
#include "settings/export.h"
#include "util/lock.h"
#include "util/message.h"

static int add_listener(struct export_settings *settings, const char *text)
{
	struct rblk_endpoint endpoint;
	struct addrinfo *address;
	struct rblk_reason why;
	char *numeric;
	int status;

	if (rblk_endpoint_parse(text, &endpoint, &why))
		return misuse("--listen: %s", why.text);
	if (!address_is_numeric(endpoint.host))
		return misuse("--listen takes an IP address, not '%s'", endpoint.host);
	status = address_resolve(&endpoint, &address);
	if (status)
		return status;

	if (!address_is_local(address->ai_addr))
		status = fail("cannot listen on %s: this host has no such address", endpoint.host);
	numeric = address_format(address, endpoint.port);
	append_word(&settings->listen, numeric);
	free(numeric);
	freeaddrinfo(address);
	return status;
}

static int gather_access(const struct arguments *args, struct export_settings *settings)
{
	int status = EXIT_SUCCESS;

	if (!args->allow.count && !args->key)
		return misuse("say which hosts may attach, with --key FILE or --allow any|CIDR");
	if (!args->allow.count && !key_choose(args->key))
		return misuse("with --key none, say which hosts may attach: --allow any|CIDR");
	if (!args->allow.count)
		settings->allow = format("any");
	for (size_t i = 0; i < args->allow.count && !status; i++)
		status = setting_add_allowed(NULL, "--allow", args->allow.items[i],
					     &settings->allow);
	return status;
}

static int gather_recovery(const struct arguments *args, struct export_settings *settings)
{
	struct rblk_reason why;

	if (args->cache && strcmp(args->cache, "auto") && strcmp(args->cache, "none"))
		return misuse("--cache must be 'auto' or 'none', not '%s'", args->cache);
	if (args->id && rblk_id_check(args->id, &why))
		return misuse("--id: %s", why.text);

	settings->shared = args->shared;
	settings->cache = args->cache;
	settings->id = args->id ? format("%s", args->id) : NULL;
	if (!args->lease)
		return EXIT_SUCCESS;
	return setting_parse_lease("--lease", args->lease, &settings->lease);
}

static int check_name(const char *name, const char *device)
{
	struct rblk_reason why, unused;

	if (!rblk_name_check(name, &why))
		return EXIT_SUCCESS;
	if (strchr(name, '/') && !rblk_name_check(device, &unused))
		return misuse("the name comes first: rblk export %s %s ...", device, name);
	return misuse("%s", why.text);
}

static int gather_settings(const struct arguments *args, struct export_settings *settings)
{
	int status;

	settings->name = args->operands[0];
	settings->read_only = args->read_only;
	settings->priority = args->priority;

	status = check_name(settings->name, args->operands[1]) ?:
		 gather_access(args, settings) ?:
		 gather_recovery(args, settings);
	for (size_t i = 0; i < args->listen.count && !status; i++)
		status = add_listener(settings, args->listen.items[i]);
	return status ?: blockdev_resolve(args->operands[1], &settings->device);
}

static int create_and_persist(const struct arguments *args,
			      const struct export_settings *settings)
{
	char *text = NULL;
	int status;

	status = persist_describe_export(args, settings, &text) ?: export_create(settings);
	if (!status) {
		status = persist_write(KIND_EXPORT, settings->name, text);
		if (status)
			unexport(settings->name, STOP_IF_UNUSED);
	}
	free(text);
	return status;
}

static int create_in_turn(const struct arguments *args, struct export_settings *settings)
{
	struct lock lock;
	int status = lock_take(&lock, "export", settings->name);

	if (status)
		return status;
	settings->id = settings->id ?: diskid_derive(settings->device);
	status = args->persist ? create_and_persist(args, settings) : export_create(settings);
	if (!status && !args->persist)
		pending_warn(KIND_EXPORT, settings->name);
	lock_release(&lock);
	return status;
}

static int run_export(const struct arguments *args)
{
	struct export_settings settings = {};
	struct arguments resolved = *args;
	int status;

	/* The key comes last, so that a mistyped command makes none. */
	status = gather_settings(args, &settings) ?:
		 require_root("export") ?:
		 key_choose_or_make(args->key, &resolved.key);
	if (!status && resolved.key)
		status = setting_add_key(NULL, resolved.key, &settings.key);
	status = status ?: create_in_turn(&resolved, &settings);
	export_settings_free(&settings);
	return status;
}

const struct command export_command = {
	.name = "export",
	.operands = { "NAME", "DEVICE" },
	.summary = "offer a block device to other hosts",
	.details = "Offer the block device DEVICE to other hosts under NAME. It must not be\n"
		   "mounted or otherwise in use. By default the export listens on every address,\n"
		   "on port " __stringify(RBLK_DEFAULT_PORT)
		   ", and admits one writer or many readers.\n\n"
		   "Hosts need the key " CLUSTER_KEY_FILE ", which is made if it is missing,\n"
		   "unless --key names another. With --key none, every user of an allowed host\n"
		   "has that host's access to the disk.\n\n"
		   "A silent writer keeps the export, unless --lease lets another writer in.\n\n"
		   "Give --allow, --key FILE or both; a key alone admits any address. A GRANT is\n"
		   "RANGE[+key=FILE][+ro], where RANGE is 'any', an address or ADDR/PREFIX. Of the\n"
		   "grants that fit a host's address and key, the longest prefix decides.",
	.options = {
		{ "allow", "GRANT", offsetof(struct arguments, allow),
		  "hosts that may attach (repeatable)", .repeatable = true },
		{ "key", "FILE|none", offsetof(struct arguments, key),
		  "the key of every grant that has none of its own" },
		{ "read-only", NULL, offsetof(struct arguments, read_only),
		  "refuse every write" },
		{ "listen", "ADDR[:PORT]", offsetof(struct arguments, listen),
		  "listen only here; IPv6 in brackets (repeatable)", .repeatable = true },
		{ "shared", NULL, offsetof(struct arguments, shared),
		  "admit many writers, for a cluster file system" },
		{ "priority", NULL, offsetof(struct arguments, priority),
		  "let 'ionice -c1' hold back other I/O to its disks" },
		{ "cache", "auto|none", offsetof(struct arguments, cache),
		  "none: a completed write survives a power cut" },
		{ "id", "ID", offsetof(struct arguments, id),
		  "the disk's identity (default: its WWID or the like)" },
		{ "lease", "SECONDS", offsetof(struct arguments, lease),
		  "let a writer replace one that is silent so long" },
		{ "persist", NULL, offsetof(struct arguments, persist),
		  "export it at every boot too" },
	},
	.run = run_export,
};
