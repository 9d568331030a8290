// SPDX-License-Identifier: GPL-2.0
/* Bringing all that uses a key file's keys up to date with that file. */
#include <common/acl.h>

#include "cmd/command.h"
#include "host/key.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/exports.h"
#include "kernel/gates.h"
#include "kernel/index.h"
#include "kernel/volumes.h"
#include "ops/cutoff.h"
#include "pool/catalog.h"
#include "util/format.h"
#include "util/lock.h"
#include "util/message.h"

static struct {
	const char *key;
	const char *replace;
} options;

/* One run of the command */
struct rekeying {
	char name[RBLK_NAME_SIZE];	/* of the file's keys */
	unsigned int nr_users;		/* that have one of those, changed or not */
	struct strings others;		/* the names of the other keys that are in use */
};

/* Returns whether @name, that of a key in use or "", must be replaced by @wanted. */
static bool is_outdated(struct rekeying *job, const char *name, const char *wanted)
{
	bool is_user = *name && (key_names_overlap(name, job->name) ||
				 (options.replace && (!strcmp(name, options.replace) ||
						      key_names_overlap(name, options.replace))));

	job->nr_users += is_user;
	if (*name && !is_user && strings_find(&job->others, name) < 0)
		strings_add(&job->others, name);
	return is_user && strcmp(name, wanted);
}

/* Returns whether @access had to change. */
static bool update_access(struct rekeying *job, struct export_settings *access)
{
	char text[RBLK_ACL_TEXT_SIZE];
	bool changed = is_outdated(job, access->key, job->name);
	struct rblk_acl acl = {};
	struct rblk_reason why;

	if (changed)
		replace(&access->key, job->name);
	snprintf(text, sizeof(text), "%s", access->allow);
	if (rblk_acl_parse(&acl, text, &why))
		return changed;
	for (unsigned int i = 0; i < acl.count; i++) {
		if (is_outdated(job, acl.grants[i].key, job->name)) {
			snprintf(acl.grants[i].key, RBLK_NAME_SIZE, "%s", job->name);
			changed = true;
		}
	}
	rblk_acl_show(&acl, text);
	replace(&access->allow, trim(text));
	return changed;
}

static int tell(const char *kind, const char *name, const char *key)
{
	printf("%s %s: %s\n", kind, name, key);
	fflush(stdout);
	return EXIT_SUCCESS;
}

static int rekey_export(struct rekeying *job, const char *name)
{
	struct exports exports = exports_read_named(name);
	struct export_state *export = exports.items;
	int status = EXIT_SUCCESS;

	if (export && update_access(job, &export->settings)) {
		struct hosts hosts = hosts_read(name);

		status = set_export_option(name, "key", export->settings.key) ?:
			 set_export_option(name, "allow", export->settings.allow) ?:
			 tell("export", name, job->name);
		cutoff_report(name, &hosts);
	}
	exports_free(&exports);
	return status;
}

static int rekey_pool(struct rekeying *job, const char *name)
{
	struct export_settings access = {};
	int status = EXIT_SUCCESS;

	if (gate_read(name, &access) && update_access(job, &access))
		status = gate_open(name, &access) ?: tell("pool", name, job->name);
	export_settings_free(&access);
	return status;
}

static int rekey_volume(struct rekeying *job, const char *name)
{
	struct volumes volumes = volumes_read_named(name);
	const struct volume_state *volume = volumes.items;
	char *first = format("%s", job->name);
	int status = EXIT_SUCCESS;

	key_keep_first(first);
	if (volume && is_outdated(job, volume->settings.key, first))
		status = set_volume_option(name, "key", first) ?: tell("volume", name, first);
	free(first);
	volumes_free(&volumes);
	return status;
}

/* Takes over @names. One that fails stops no other. */
static int rekey_each(struct rekeying *job, const char *kind, struct strings names,
		      int (*rekey)(struct rekeying *job, const char *name))
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < names.count; i++) {
		struct lock lock = {};

		if (lock_take(&lock, kind, names.items[i]) || rekey(job, names.items[i]))
			status = EXIT_FAILURE;
		lock_release(&lock);
	}
	strings_free(&names);
	return status;
}

static struct strings list_volumes(void)
{
	struct volumes volumes = volumes_read_all();
	struct strings names = {};

	for (size_t i = 0; i < volumes.count; i++)
		strings_add(&names, volumes.items[i].name);
	volumes_free(&volumes);
	return names;
}

/* Under the pools' lock, or a volume that is just being made could keep the old key. */
static int rekey_target(struct rekeying *job)
{
	struct strings pools = gates_list();
	struct lock lock = {};
	int status = pools.count ? pools_lock(&lock) : EXIT_SUCCESS;

	if (!status) {
		status = rekey_each(job, "export", index_all_exports(), rekey_export);
		for (size_t i = 0; i < pools.count; i++)
			status = rekey_pool(job, pools.items[i]) ?: status;
	}
	lock_release(&lock);
	strings_free(&pools);
	return status;
}

static int run_rekey(const struct arguments *args)
{
	const char *path = options.key ?: CLUSTER_KEY_FILE;
	struct rekeying job = {};
	int status = require_root("rekey") ?: key_load(path, job.name);

	if (status)
		return status;
	/* The exports come first, since a volume may be of this host's own. */
	status = rekey_target(&job);
	status = rekey_each(&job, "volume", list_volumes(), rekey_volume) ?: status;
	for (size_t i = 0; i < job.others.count; i++)
		note("the key %s is not in %s, and stays in use here; %s %s", job.others.items[i],
		     path, "to retire it, add --replace", job.others.items[i]);
	if (job.others.count && !job.nr_users)
		status = fail("nothing here uses a key of %s", path);
	strings_free(&job.others);
	return status;
}

const struct command rekey_command = {
	.name = "rekey",
	.summary = "change the cluster key under mounted volumes",
	.details = "Read " CLUSTER_KEY_FILE " again, for every export, pool and volume here that\n"
		   "uses one of its keys, and print each change. The file may hold two keys, on a\n"
		   "line each: a target takes either, and a node uses the first.\n\n"
		   "To change the key, put a new one above the old on every host, and run this on\n"
		   "the targets and then on the nodes. Then remove the old one, and run this on the\n"
		   "targets again. Volumes stay mounted, and their I/O only pauses.",
	.options = {
		{ "key", "FILE", .value = &options.key, .help = "read this file instead" },
		{ "replace", "NAME", .value = &options.replace,
		  .help = "also change what uses the key of this name" },
	},
	.run = run_rekey,
};
