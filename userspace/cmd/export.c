// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"
#include "config/pending.h"
#include "config/persist.h"
#include "config/setting.h"
#include "host/address.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/holders.h"
#include "host/system.h"
#include "kernel/attr.h"
#include "kernel/enable.h"
#include "kernel/key.h"
#include "kernel/state.h"
#include "kernel/suspended.h"
#include "ops/diskgroup.h"
#include "ops/export.h"
#include "ops/resume.h"
#include "ops/shield.h"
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

/* Returns 0 or a negative errno. */
static int configure(const char *dir, const struct export_settings *settings, const char *disk_id)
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
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(writes) && !err; i++)
		if (writes[i].text)
			err = attr_write(dir, writes[i].file, writes[i].text);
	free(disk_group);
	if (err || !disk_id)
		return err;

	/* Between an upgrade and the next reload, the module may not have this file. */
	err = attr_write(dir, "disk_id", disk_id);
	return err == -ENOENT ? 0 : err;
}

static void advise_on_waiting_hosts(const char *id, int err)
{
	struct json_object *suspended = suspended_find("id", id);

	if (err == -EUSERS)
		note("for its hosts to resume, export it with --shared");
	else
		note("export the disk that its hosts wait for, or give this one another --id");
	if (suspended)
		note("to give those hosts up: rblk unexport --force %s",
		     state_text(suspended, "name"));
	json_object_put(suspended);
}

static void advise(const struct export_settings *settings, int refusal)
{
	if (refusal == -EBUSY && !blockdev_name_holders(settings->device))
		holders_name_hidden(settings->device);
	if (refusal == -EEXIST && !blockdev_name_holders(settings->device))
		note("if the disks differ, give this one an id of its own with --id");
	if ((refusal == -EMEDIUMTYPE || refusal == -EUSERS) && settings->id)
		advise_on_waiting_hosts(settings->id, refusal);
}

/* mkdir claims the name, so only a directory made here is ever removed here. */
static int create_export(const char *dir, const struct export_settings *settings,
			 const char *disk_id, int *refusal)
{
	if (mkdir(dir, 0755)) {
		if (errno == EEXIST)
			return fail("an export named %s already exists", settings->name);
		return fail("cannot create %s: %s", dir, strerror(errno));
	}
	resume_cancel(settings->name);
	*refusal = configure(dir, settings, disk_id) ?: enable_or_remove(dir);
	if (!*refusal)
		return EXIT_SUCCESS;

	explain_export_error(dir, settings->name, *refusal);
	if (rmdir(dir) && errno != ENOENT)
		note("cannot remove %s: %s", dir, strerror(errno));
	return EXIT_FAILURE;
}

/* A signal between the steps would leave half an export behind. */
static int create_whole_export(const struct export_settings *settings)
{
	char *dir = format(EXPORTS_DIR "/%s", settings->name);
	char *disk_id = diskid_derive(settings->device);
	int status, refusal = 0;
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	status = create_export(dir, settings, disk_id, &refusal);
	sigprocmask(SIG_SETMASK, &before, NULL);
	advise(settings, refusal);
	free(disk_id);
	free(dir);
	return status;
}

static bool has_hosts(const char *name)
{
	struct json_object *exports = state_read_exports();
	struct json_object *export = state_find(exports, "name", name);
	struct json_object *hosts = json_object_object_get(export, "hosts");
	bool found = hosts && json_object_array_length(hosts);

	json_object_put(exports);
	return found;
}

/* Whoever exports a disk again expects its hosts back. @suspended is from before the start. */
static void name_stranded_hosts(const struct export_settings *settings,
				struct json_object *suspended)
{
	struct json_object *namesake = state_find(suspended, "name", settings->name);
	const char *id = settings->id ?: "";

	if (namesake && strcmp(state_text(namesake, "id"), id))
		warning("the hosts of the suspended %s still wait for the disk with the id %s",
			settings->name, state_text(namesake, "id"));
	if (state_find(suspended, "id", id) && !has_hosts(settings->name))
		warning("%s was written while it was suspended, so its hosts' volumes fail",
			settings->device);
}

int export_create(const struct export_settings *settings)
{
	struct json_object *suspended = suspended_list();
	struct lock lock = {};
	int status;

	status = require_rdma_device() ?: require_module("rblk_target") ?: require_configfs();
	/* Only an export with an id keeps a state file, which nobody may remove meanwhile. */
	if (!status && settings->id)
		status = require_state_dir() ?: lock_take(&lock, "disk", settings->id);
	status = status ?: create_whole_export(settings);
	lock_release(&lock);
	if (!status) {
		shield_refresh(settings->device);
		name_stranded_hosts(settings, suspended);
	}
	json_object_put(suspended);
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
