// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "address.h"
#include "attr.h"
#include "blockdev.h"
#include "command.h"
#include "diskgroup.h"
#include "diskid.h"
#include "export.h"
#include "message.h"
#include "persist.h"
#include "setting.h"
#include "system.h"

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
	if (!args->allow.count)
		settings->allow = format("any");
	for (size_t i = 0; i < args->allow.count && !status; i++)
		status = setting_add_allowed(NULL, "--allow", args->allow.items[i],
					     &settings->allow);
	if (!status && args->key)
		status = setting_add_key(NULL, args->key, &settings->key);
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

static int gather_settings(const struct arguments *args, struct export_settings *settings)
{
	struct rblk_reason why;
	int status;

	settings->name = args->operands[0];
	settings->read_only = args->read_only;
	settings->priority = args->priority;
	if (rblk_name_check(settings->name, &why))
		return misuse("%s", why.text);

	status = gather_access(args, settings) ?: gather_recovery(args, settings);
	for (size_t i = 0; i < args->listen.count && !status; i++)
		status = add_listener(settings, args->listen.items[i]);
	return status ?: blockdev_resolve(args->operands[1], &settings->device);
}

static int start_export(const char *dir, const struct export_settings *settings)
{
	char *disk_group = diskgroup_choose(settings->device);
	const struct {
		const char *file, *text;
	} writes[] = {
		{ "device", settings->device },
		{ "key", settings->key },
		{ "allow", settings->allow },
		{ "listen", settings->listen },
		{ "read_only", settings->read_only ? "1" : NULL },
		{ "shared", settings->shared ? "1" : NULL },
		{ "priority", settings->priority ? "1" : NULL },
		{ "disk_group", disk_group },
		{ "cache", settings->cache },
		{ "id", settings->id },
		{ "lease", settings->lease },
		{ "enable", "1" },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(writes) && !err; i++)
		if (writes[i].text)
			err = attr_write(dir, writes[i].file, writes[i].text);
	free(disk_group);
	if (!err)
		return EXIT_SUCCESS;

	explain_export_error(dir, settings->name, err);
	if (err == -EBUSY)
		blockdev_name_holders(settings->device);
	if (err == -EEXIST && !blockdev_name_holders(settings->device))
		note("if the disks differ, give this one an id of its own with --id");
	return EXIT_FAILURE;
}

/* mkdir claims the name, so only a directory made here is ever removed here. */
static int create_export(const char *dir, const struct export_settings *settings)
{
	int status;

	if (mkdir(dir, 0755)) {
		if (errno == EEXIST)
			return fail("an export named %s already exists", settings->name);
		return fail("cannot create %s: %s", dir, strerror(errno));
	}
	status = start_export(dir, settings);
	if (status && rmdir(dir))
		note("cannot remove %s: %s", dir, strerror(errno));
	return status;
}

/* A signal between the steps would leave half an export behind. */
static int create_export_uninterrupted(const struct export_settings *settings)
{
	char *dir = format(EXPORTS_DIR "/%s", settings->name);
	sigset_t all, before;
	int status;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	status = create_export(dir, settings);
	sigprocmask(SIG_SETMASK, &before, NULL);
	free(dir);
	return status;
}

int export_create(const struct export_settings *settings)
{
	int status;

	/* Only an export with an id keeps a state file. */
	status = require_rdma_device() ?:
		 require_module("rblk_target") ?:
		 require_configfs() ?:
		 (settings->id ? require_state_dir() : EXIT_SUCCESS) ?:
		 create_export_uninterrupted(settings);
	if (!status && !settings->id)
		note("%s has no lasting identity, so hosts will not be able to resume %s",
		     settings->device, "after the export restarts, unless --id is given");
	return status;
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
			unexport_unless_used(settings->name);
	}
	free(text);
	return status;
}

static int run_export(const struct arguments *args)
{
	struct export_settings settings = {};
	int status;

	status = gather_settings(args, &settings) ?: require_root("export");
	if (!status) {
		settings.id = settings.id ?: diskid_derive(settings.device);
		if (args->persist)
			status = create_and_persist(args, &settings);
		else
			status = export_create(&settings);
	}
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
		   "Give --allow, --key or both; --key alone admits any address. A GRANT is\n"
		   "RANGE[+key=FILE][+ro], where RANGE is 'any', an address or ADDR/PREFIX. Of the\n"
		   "grants that fit a host's address and key, the longest prefix decides.",
	.options = {
		{ "allow", "GRANT", offsetof(struct arguments, allow),
		  "hosts that may attach (repeatable)", .repeatable = true },
		{ "key", "FILE", offsetof(struct arguments, key),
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
		  "how long a silent host keeps others out (default "
		  __stringify(RBLK_DEFAULT_LEASE) ")" },
		{ "persist", NULL, offsetof(struct arguments, persist),
		  "export it at every boot too" },
	},
	.run = run_export,
};
