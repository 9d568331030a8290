// SPDX-License-Identifier: GPL-2.0
#include <grp.h>
#include <pwd.h>

#include "cmd/command.h"
#include "config/persist.h"
#include "host/key.h"
#include "host/system.h"
#include "ops/request.h"
#include "pool/scratch.h"
#include "pool/scratch-fs.h"
#include "util/format.h"
#include "util/message.h"
#include "util/size.h"

static struct {
	const char *size;
	const char *owner;
	const char *type;
	const char *key;
	bool remove;
	bool force;
	bool leftovers;
} options;

static bool parse_id(const char *text, unsigned long long *id)
{
	unsigned int number;

	if (text[strspn(text, "0123456789")] || kstrtouint(text, 10, &number) || number == UINT_MAX)
		return false;
	*id = number;
	return true;
}

/* With both numbers given, no name service is asked. */
static int parse_user(const char *text, bool needs_group, struct scratch *scratch)
{
	bool is_number = parse_id(text, &scratch->uid);
	const struct passwd *user;

	if (is_number && !needs_group)
		return EXIT_SUCCESS;
	user = is_number ? getpwuid(scratch->uid) : getpwnam(text);
	if (!user)
		return fail("there is no user '%s'; --owner also takes UID:GID", text);
	scratch->uid = user->pw_uid;
	scratch->gid = user->pw_gid;
	return EXIT_SUCCESS;
}

static int parse_group(const char *text, struct scratch *scratch)
{
	const struct group *group;

	if (parse_id(text, &scratch->gid))
		return EXIT_SUCCESS;
	group = getgrnam(text);
	if (!group)
		return fail("there is no group '%s'", text);
	scratch->gid = group->gr_gid;
	return EXIT_SUCCESS;
}

static int parse_owner(struct scratch *scratch)
{
	char *user = format("%s", options.owner ?: "0:0"), *group = user;
	int status;

	strsep(&group, ":");
	status = parse_user(user, !group, scratch) ?: group ? parse_group(group, scratch) : 0;
	free(user);
	return status;
}

static int parse_spec(const char *given, struct scratch *scratch)
{
	struct rblk_reason why;
	struct rblk_spec spec;

	if (rblk_spec_parse(given, &spec, &why))
		return misuse("%s; the first argument is ADDR/POOL", why.text);
	if (spec.read_only || *spec.id || *spec.key || strstr(given, ",as="))
		return misuse("a scratch volume takes none of the options ro, as=, id= and key=");
	scratch->spec = format("%s", given + strspn(given, WHITE_SPACE));
	trim(scratch->spec);
	return EXIT_SUCCESS;
}

/* The removal needs it too, perhaps after a reboot. */
static int parse_key(struct scratch *scratch)
{
	if (!options.key)
		return EXIT_SUCCESS;
	if (!key_is_none(options.key))
		return persist_locate_key(options.key, &scratch->key) ?:
		       persist_check("key", scratch->key);
	scratch->key = format(NO_KEY);
	return EXIT_SUCCESS;
}

static int make(const struct arguments *args)
{
	struct scratch scratch = { .type = format("%s", options.type ?: DEFAULT_SCRATCH_TYPE) };
	int status;

	if (!args->operands[1] || !options.size)
		status = misuse("scratch needs ADDR/POOL, FOLDER and --size");
	else
		status = parse_spec(args->operands[0], &scratch) ?:
			 scratch_fs_resolve(args->operands[1], &scratch.folder) ?:
			 size_parse("--size", options.size, &scratch.size) ?:
			 scratch_fs_check(scratch.type, scratch.size) ?:
			 parse_owner(&scratch) ?: require_root("scratch") ?: parse_key(&scratch) ?:
			 scratch_make(&scratch);
	scratch_free(&scratch);
	return status;
}

static int remove_folder(const struct arguments *args)
{
	char *folder = NULL;
	int status;

	if (!args->operands[0] || args->operands[1])
		return misuse("scratch --remove takes just the FOLDER");
	status = scratch_fs_resolve(args->operands[0], &folder) ?: require_root("scratch") ?:
		 scratch_remove(folder, options.force ? SCRATCH_BY_FORCE : SCRATCH_IF_UNUSED);
	free(folder);
	return status;
}

static int run_scratch(const struct arguments *args)
{
	if (!options.remove && (options.force || options.leftovers))
		return misuse("--force and --leftovers are for --remove");
	if (!options.remove)
		return make(args);
	if (options.size || options.owner || options.type || options.key)
		return misuse("--remove takes none of --size, --owner, --type and --key");
	if (!options.leftovers)
		return remove_folder(args);
	if (args->operands[0])
		return misuse("--leftovers takes no FOLDER");
	return require_root("scratch") ?: scratch_remove_leftovers();
}

const struct command scratch_command = {
	.name = "scratch",
	.operands = { "[ADDR/POOL]", "[FOLDER]" },
	.summary = "make, attach, format and mount a temporary volume",
	.details = "Make a temporary volume in the pool POOL of the target at ADDR, attach it,\n"
		   "format it, and mount it on FOLDER for its owner alone. ADDR/POOL takes several\n"
		   "paths and options, as the SPEC of 'rblk attach' does.\n\n"
		   "'rblk scratch --remove FOLDER' undoes all that, and destroys the data. Both can\n"
		   "be repeated. The exit status is 75 if the pool has no room now, if the target\n"
		   "cannot be reached, or if FOLDER is still in use.",
	.options = {
		{ "size", "SIZE", .value = &options.size, .help = "such as 500M, 200G or 1.5T" },
		{ "owner", "USER[:GROUP]", .value = &options.owner,
		  .help = "by name or number (default: root)" },
		{ "type", "ext4|xfs", .value = &options.type,
		  .help = "the file system (default: " DEFAULT_SCRATCH_TYPE ")" },
		{ "key", "FILE|none", .value = &options.key, .help = KEY_HELP },
		{ "remove", .flag = &options.remove, .help = "unmount, detach and destroy it" },
		{ "force", .flag = &options.force, .help = "remove it even while it is in use" },
		{ "leftovers", .flag = &options.leftovers,
		  .help = "remove all that a crash has left" },
	},
	.run = run_scratch,
};
