// SPDX-License-Identifier: GPL-2.0
/* A new option is one row of options[], and one in amend.c. */
#include "cmd/command.h"
#include "config/amend.h"
#include "config/entry.h"
#include "config/origin.h"
#include "config/pending.h"
#include "config/setting.h"
#include "host/key.h"
#include "host/path.h"
#include "host/system.h"
#include "kernel/control.h"
#include "kernel/state.h"
#include "ops/cutoff.h"
#include "util/lock.h"
#include "util/message.h"

/* What NAME stands for. */
struct subject {
	enum kind kind;
	struct json_object *(*read_all)(void);
	int (*write)(const char *name, const char *option, const char *text);
};

struct change;

/* Both this parse and the subject's write return an exit status. */
struct set_option {
	const char *name;
	const struct subject *subject;
	int (*parse)(struct change *change, const char *value);
	bool repeatable;
};

struct change {
	const struct set_option *option;
	struct json_object *export;	/* the one named NAME, or NULL; valid while parsing */
	const char *value;		/* as it was typed */
	char *text;			/* the value, as the kernel takes it */
};

/* One run of the command. NAME may be both an export and a volume. */
struct job {
	const char *name;
	const struct values *words;
	struct change *changes;		/* one for each word */
	bool touches[NR_KINDS];
	struct lock locks[NR_KINDS];
	struct amendment files[NR_KINDS];	/* with no path if there is none to change */
};

static int parse_policy(struct change *change, const char *value)
{
	char *assignment = format("%s=%s", change->option->name, value);
	struct rblk_policy policy = {};
	struct rblk_reason why;
	int err;

	err = rblk_spec_parse_policy(assignment, &policy, &why);
	free(assignment);
	if (err)
		return misuse("%s", why.text);
	change->text = or_exit(strndup(value, trimmed_length(value)));
	return EXIT_SUCCESS;
}

static int parse_path(struct change *change, const char *value, struct rblk_path_spec *path)
{
	struct rblk_reason why;

	if (rblk_spec_parse_path(value, path, &why))
		return misuse("%s: %s", change->option->name, why.text);
	return EXIT_SUCCESS;
}

static int parse_new_path(struct change *change, const char *value)
{
	struct rblk_path_spec path;

	return parse_path(change, value, &path) ?: path_resolve_first(&path, &change->text);
}

/* attach may have settled on any of a name's addresses. */
static int parse_old_path(struct change *change, const char *value)
{
	struct rblk_path_spec path;

	return parse_path(change, value, &path) ?: path_resolve(&path, &change->text);
}

static int parse_allow(struct change *change, const char *value)
{
	return setting_add_allowed(change->export, change->option->name, value, &change->text);
}

/* It takes a word to remove the key, lest a script's unset variable do it. */
static int parse_key(struct change *change, const char *value)
{
	if (!key_is_none(value))
		return setting_add_key(change->export, value, &change->text);
	change->text = format("%s", "");
	return EXIT_SUCCESS;
}

static int parse_lease(struct change *change, const char *value)
{
	return setting_parse_lease(change->option->name, value, &change->text);
}

static const struct subject volume = { KIND_VOLUME, state_read_volumes, set_volume_option };
static const struct subject export = { KIND_EXPORT, state_read_exports, set_export_option };

static const struct set_option options[] = {
	{ "no_path",		&volume, parse_policy },
	{ "cache_loss",		&volume, parse_policy },
	{ "add_path",		&volume, parse_new_path, .repeatable = true },
	{ "remove_path",	&volume, parse_old_path, .repeatable = true },
	{ "allow",		&export, parse_allow },
	{ "key",		&export, parse_key },
	{ "lease",		&export, parse_lease },
};

static const struct set_option *find_option(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (rblk_spec_names_option(name, options[i].name))
			return &options[i];
	return NULL;
}

static void name_options(const struct subject *subject)
{
	char *names = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].subject == subject)
			append(&names, ", ", options[i].name);
	note("%s options: %s", kind_name(subject->kind), names);
	free(names);
}

static int explain_unknown(const char *name, int length)
{
	note("'%.*s' is not an option that can be set", length, name);
	name_options(&volume);
	name_options(&export);
	return EXIT_MISUSE;
}

/* @seen has one flag for each row of options[]. */
static int parse_change(const char *word, bool *seen, struct change *change)
{
	size_t length = strcspn(word, "=");
	const struct set_option *option = find_option(word);

	if (!option)
		return explain_unknown(word, length);
	if (!word[length] || !word[length + 1])
		return misuse("option %s needs a value; see 'rblk set --help'", option->name);
	if (seen[option - options] && !option->repeatable)
		return misuse("option %s is given twice", option->name);
	seen[option - options] = true;
	change->option = option;
	change->value = word + length + 1;
	return option->parse(change, change->value);
}

static int parse_changes(struct job *job)
{
	struct json_object *exports = state_read_exports();
	bool seen[ARRAY_SIZE(options)] = {};
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < job->words->count && !status; i++) {
		struct change *change = &job->changes[i];

		change->export = state_find(exports, "name", job->name);
		status = parse_change(job->words->items[i], seen, change);
		if (!status)
			job->touches[change->option->subject->kind] = true;
	}
	json_object_put(exports);
	return status;
}

static int take_locks(struct job *job)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		if (job->touches[kind] && lock_take(&job->locks[kind], kind_name(kind), job->name))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

static int explain_absence(const char *name, const struct set_option *option)
{
	enum kind kind = option->subject->kind;
	char *path = origin_find_file(kind, name);

	if (path)
		note("%s %s is not up, so nothing was changed; edit %s", kind_name(kind), name,
		     path);
	else
		note("no %s is named %s, and only %ss have %s", kind_name(kind), name,
		     kind_name(kind), option->name);
	free(path);
	return EXIT_FAILURE;
}

static int require_subjects(const struct job *job)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < job->words->count && !status; i++) {
		const struct set_option *option = job->changes[i].option;
		struct json_object *all = option->subject->read_all();

		if (!state_find(all, "name", job->name))
			status = explain_absence(job->name, option);
		json_object_put(all);
	}
	return status;
}

/* Leaves the files as they were at first, but for the first @count changes. */
static int store_changes(struct job *job, size_t count)
{
	int status = EXIT_SUCCESS;

	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		amend_restart(&job->files[kind]);
	for (size_t i = 0; i < count && !status; i++) {
		const struct set_option *option = job->changes[i].option;

		status = amend_option(&job->files[option->subject->kind], option->name,
				      job->changes[i].value);
	}
	for (enum kind kind = 0; kind < NR_KINDS && !status; kind++)
		status = amend_store(&job->files[kind]);
	return status;
}

static int open_file(struct job *job, enum kind kind)
{
	char *path = job->touches[kind] ? origin_find_file(kind, job->name) : NULL;
	int status = path ? amend_open(&job->files[kind], kind, job->name, path) : EXIT_SUCCESS;

	free(path);
	return status;
}

/* The files go first, since they can be put back, and a host that was cut off cannot. */
static int change_files(struct job *job)
{
	if (!open_file(job, KIND_EXPORT) && !open_file(job, KIND_VOLUME) &&
	    !store_changes(job, job->words->count))
		return EXIT_SUCCESS;
	store_changes(job, 0);
	return fail("nothing was changed; --runtime leaves the file alone, %s",
		    "but the change then lasts only until a restart");
}

static int change_kernel(struct job *job)
{
	for (size_t i = 0; i < job->words->count; i++) {
		const struct set_option *option = job->changes[i].option;

		if (!option->subject->write(job->name, option->name, job->changes[i].text))
			continue;
		if (i)
			note("only the options before %s were set", job->words->items[i]);
		store_changes(job, i);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

static int change_and_report(struct job *job)
{
	struct json_object *hosts = job->touches[KIND_EXPORT] ? cutoff_list_hosts(job->name) : NULL;
	int status = change_kernel(job);

	if (hosts)
		cutoff_report(job->name, hosts);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		if (job->files[kind].path)
			pending_warn(kind, job->name);
	return status;
}

static void job_free(struct job *job)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		amend_close(&job->files[kind]);
		lock_release(&job->locks[kind]);
	}
	for (size_t i = 0; i < job->words->count; i++)
		free(job->changes[i].text);
	free(job->changes);
}

static int run_set(const struct arguments *args)
{
	struct job job = { .name = args->operands[0], .words = &args->rest };
	struct rblk_reason why;
	int status;

	if (rblk_name_check(job.name, &why))
		return misuse("%s", why.text);

	job.changes = or_exit(calloc(args->rest.count, sizeof(*job.changes)));
	status = parse_changes(&job) ?:
		 require_root("set") ?:
		 take_locks(&job) ?:
		 require_subjects(&job) ?:
		 (args->runtime ? EXIT_SUCCESS : change_files(&job)) ?:
		 change_and_report(&job);
	job_free(&job);
	return status;
}

const struct command set_command = {
	.name = "set",
	.operands = { "NAME", "OPTION=VALUE..." },
	.summary = "change a volume or an export, and its file",
	.details = "Change the volume or the export NAME, during an outage too. Every option is\n"
		   "checked first, then they are set in order. If it has a file, that is changed\n"
		   "too, so that the change lasts; if the file cannot be changed, nothing is.\n\n"
		   "Of a volume:\n"
		   "  no_path=wait|SECONDS      how long I/O waits while no path is up\n"
		   "  cache_loss=fail|writethrough\n"
		   "                            fail if the target's crash may have lost writes,\n"
		   "                            or make each write durable so that it cannot\n"
		   "  add_path=PATH             add ADDR[:PORT][@SOURCE] (repeatable)\n"
		   "  remove_path=PATH          remove one, but not the last (repeatable)\n\n"
		   "Of an export:\n"
		   "  allow=GRANT[,GRANT...]    replace the grants, each RANGE[+key=FILE][+ro]\n"
		   "  key=FILE|none             the key of every grant that has none of its own\n"
		   "  lease=SECONDS|none        after how long a writer may replace a silent one\n\n"
		   "A host that loses its grant is disconnected at once, and named. In place of\n"
		   "FILE, give the name that status shows for a key that the export already has.",
	.options = {
		{ "runtime", NULL, offsetof(struct arguments, runtime),
		  "leave its file alone" },
	},
	.run = run_set,
};
