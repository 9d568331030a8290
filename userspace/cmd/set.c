// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "config/amend.h"
#include "config/drift.h"
#include "config/entry.h"
#include "config/origin.h"
#include "config/pool-file.h"
#include "config/running.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/exports.h"
#include "ops/cutoff.h"
#include "settings/export.h"
#include "settings/input.h"
#include "settings/volume.h"
#include "util/format.h"
#include "util/list.h"
#include "util/lock.h"
#include "util/message.h"

static struct {
	bool runtime;
} options;

struct change {
	enum kind kind;
	const char *option;
	const char *value;	/* as it was typed */
	char *text;		/* the value, as the kernel takes it */
};

/* One run of the command. NAME may be both an export and a volume. */
struct job {
	const char *name;
	const struct strings *words;
	struct change *changes;		/* one for each word */
	bool touches[NR_KINDS];
	struct lock locks[NR_KINDS];
	struct amendment files[NR_KINDS];	/* with no path if there is none to change */
};

static int explain_unknown(const char *word)
{
	char *of_volume = NULL, *of_export = NULL;

	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->change)
			append(&of_volume, ", ", setting->name);
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (setting->places & WHILE_RUNNING)
			append(&of_export, ", ", setting->field.name);
	note("'%.*s' is not an option that can be set", (int)strcspn(word, "="), word);
	note("volume options: %s", of_volume);
	note("export options: %s", of_export);
	free(of_export);
	free(of_volume);
	return EXIT_MISUSE;
}

static int check_change(const struct job *job, const struct change *change, bool may_repeat)
{
	if (!*change->value)
		return misuse("option %s needs a value; see 'rblk set --help'", change->option);
	for (const struct change *other = job->changes; other < change && !may_repeat; other++)
		if (!strcmp(other->option, change->option))
			return misuse("option %s is given twice", change->option);
	return EXIT_SUCCESS;
}

static int parse_for_volume(const struct job *job, const struct volume_setting *setting,
			    struct change *change)
{
	change->kind = KIND_VOLUME;
	change->option = setting->name;
	return check_change(job, change, setting->change >= CHANGE_ADD_PATH) ?:
	       volume_setting_parse(setting, change->value, &change->text);
}

/* @export may be NULL. */
static int parse_for_export(const struct job *job, const struct export_setting *setting,
			    const struct export_state *export, struct change *change)
{
	struct setting_input input = {
		.label = setting->field.name,
		.running_key = export ? export->settings.key : NULL,
		.running_allow = export ? export->settings.allow : NULL,
	};
	struct export_settings parsed = {};
	int status;

	change->kind = KIND_EXPORT;
	change->option = setting->field.name;
	status = check_change(job, change, false) ?:
		 export_setting_parse(setting, &input, change->value, &parsed);
	change->text = export_setting_format(setting, &parsed);
	export_settings_free(&parsed);
	return status;
}

static int parse_change(const struct job *job, const char *word, const struct export_state *export,
			struct change *change)
{
	const struct volume_setting *of_volume = volume_setting_find_live(word);
	const struct export_setting *of_export = export_setting_find_live(word);

	change->value = skip_prefix(strchrnul(word, '='), "=") ?: "";
	/* Both have a key. A host's volume of its own export follows it by 'rblk rekey'. */
	if (of_volume && (!of_export || (!export && is_running(KIND_VOLUME, job->name))))
		return parse_for_volume(job, of_volume, change);
	return of_export ? parse_for_export(job, of_export, export, change) : explain_unknown(word);
}

static int parse_changes(struct job *job)
{
	struct exports exports = exports_read_named(job->name);
	const struct export_state *export = exports_find(&exports, job->name);
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < job->words->count && !status; i++) {
		status = parse_change(job, job->words->items[i], export, &job->changes[i]);
		if (!status)
			job->touches[job->changes[i].kind] = true;
	}
	/* A snapshot or the next boot would undo a narrower grant. */
	if (!status && job->touches[KIND_EXPORT] && export && *export->settings.pool)
		status = fail("%s has its pool's settings; edit " POOLS_CONFIG_DIR "/%s.conf, %s",
			      job->name, export->settings.pool, "and run 'rblk apply'");
	exports_free(&exports);
	return status;
}

static int take_locks(struct job *job)
{
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		if (job->touches[kind] && lock_take(&job->locks[kind], kind_name(kind), job->name))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

static int explain_absence(const char *name, const struct change *change)
{
	enum kind kind = change->kind;
	bool is_of_both = kind == KIND_EXPORT && volume_setting_find_live(change->option);
	char *path = origin_find_file(kind, name);

	if (!path && is_of_both) {
		kind = KIND_VOLUME;
		path = origin_find_file(kind, name);
	}
	if (path)
		note("%s %s is not up, so nothing was changed; edit %s", kind_name(kind), name,
		     path);
	else if (is_of_both)
		note("no export or volume is named %s", name);
	else
		note("no %s is named %s, and only %ss have %s", kind_name(kind), name,
		     kind_name(kind), change->option);
	free(path);
	return EXIT_FAILURE;
}

static int require_subjects(const struct job *job)
{
	for (size_t i = 0; i < job->words->count; i++)
		if (!is_running(job->changes[i].kind, job->name))
			return explain_absence(job->name, &job->changes[i]);
	return EXIT_SUCCESS;
}

/* Leaves the files as they were at first, but for the first @count changes. */
static int store_changes(struct job *job, size_t count)
{
	int status = EXIT_SUCCESS;

	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		amend_restart(&job->files[kind]);
	for (size_t i = 0; i < count && !status; i++) {
		const struct change *change = &job->changes[i];

		status = amend_option(&job->files[change->kind], change->option, change->value);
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

static int write_option(const char *name, const struct change *change)
{
	if (change->kind == KIND_EXPORT)
		return set_export_option(name, change->option, change->text);
	return set_volume_option(name, change->option, change->text);
}

static int change_kernel(struct job *job)
{
	for (size_t i = 0; i < job->words->count; i++) {
		const struct change *change = &job->changes[i];

		if (!write_option(job->name, change))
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
	struct hosts hosts = job->touches[KIND_EXPORT] ? hosts_read(job->name) : (struct hosts) {};
	int status = change_kernel(job);

	if (job->touches[KIND_EXPORT])
		cutoff_report(job->name, &hosts);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		if (job->files[kind].path)
			drift_warn(kind, job->name);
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
		 (options.runtime ? EXIT_SUCCESS : change_files(&job)) ?:
		 change_and_report(&job);
	job_free(&job);
	return status;
}

static char *make_details(void)
{
	static const char opening[] =
		"Change the volume or the export NAME, during an outage too. Every option is\n"
		"checked first, then they are set in order. If it has a file, that is changed\n"
		"too, so that the change lasts; if the file cannot be changed, nothing is.\n\n"
		"Of a volume:";
	char *details = format("%s", opening);

	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->change)
			command_describe_word(&details, setting->name,
					      setting->set_value_name ?: setting->value_name,
					      setting->set_help);
	append(&details, "\n\n", "Of an export:");
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (setting->places & WHILE_RUNNING)
			command_describe_word(&details, setting->field.name,
					      setting->set_value_name ?: setting->value_name,
					      setting->set_help ?: setting->help);
	append(&details, "\n\n",
	       "A host that loses its grant is disconnected at once, and named. In place of\n"
	       "FILE, give the name that status shows for a key that the export already has.");
	return details;
}

const struct command set_command = {
	.name = "set",
	.operands = { "NAME", "OPTION=VALUE..." },
	.summary = "change a volume or an export, and its file",
	.make_details = make_details,
	.options = {
		{ "runtime", .flag = &options.runtime, .help = "leave its file alone" },
	},
	.run = run_set,
};
