// SPDX-License-Identifier: GPL-2.0
/* Carrying out a plan, once or until nothing is left to wait for. */
#include <unistd.h>

#include "cmd/command.h"
#include "config/config.h"
#include "config/entry.h"
#include "config/origin.h"
#include "config/pending.h"
#include "config/plan.h"
#include "config/stray.h"
#include "host/key.h"
#include "host/system.h"
#include "kernel/control.h"
#include "kernel/resuming.h"
#include "kernel/state.h"
#include "ops/attach.h"
#include "ops/cutoff.h"
#include "ops/detach.h"
#include "ops/export.h"
#include "ops/resume.h"
#include "ops/survey.h"
#include "ops/unexport.h"
#include "settings/export.h"
#include "util/folders.h"
#include "util/lock.h"
#include "util/message.h"

#define RETRY_SECONDS	3

/* One pass over a plan */
struct round {
	const struct arguments *args;
	const struct config *config;
	bool is_first;
	bool failed;
	bool worth_repeating;
	bool was_overtaken;	/* another command changed what a step was planned from */
};

static int create_export(const struct entry *entry)
{
	struct export_settings settings = entry->export;

	settings.device = entry->found.device;
	settings.id = settings.id ?: entry->found.disk_id;
	return export_create(&settings);
}

static void report_pending(struct round *round, const struct step *step, const char *reason)
{
	bool is_new = round->args->dry_run || pending_record(step->kind, step->name, reason);

	if (is_new || round->is_first)
		note("%s %s is not up: %s", kind_name(step->kind), step->name, reason);
}

/* The kernel's reasons start with the name, which would be said twice. */
static const char *without_name(const char *notes, const char *name)
{
	return skip_prefix(skip_prefix(notes, name) ?: "", ": ") ?: notes;
}

static void came_up(const struct round *round, const struct step *step)
{
	char *doubt = entry_doubt(step->entry);

	pending_clear(step->kind, step->name);
	origin_record(step->kind, step->name, round->config->dir);
	if (doubt)
		note("%s", doubt);
	free(doubt);
}

static int create(struct round *round, const struct step *step)
{
	int status, err = 0;
	char *notes;

	notes_hold();
	if (step->kind == KIND_EXPORT)
		status = create_export(step->entry);
	else
		status = attach_stored(step->entry->spec_text, &err);
	notes = notes_take();

	if (status)
		report_pending(round, step, without_name(notes ?: "", step->name));
	else
		came_up(round, step);
	if (!status && notes)
		note("%s", notes);
	/* To keep asking would take the export from its holder at that host's next outage. */
	if (status && err != -EBUSY && err != -EINVAL)
		round->worth_repeating = true;
	free(notes);
	return status;
}

static int resume(struct round *round, const struct step *step)
{
	struct json_object *exports = state_read_exports();
	struct json_object *export = state_find(exports, "name", step->name);
	int status = EXIT_SUCCESS;

	/* The monitor may have been quicker. */
	if (export && resume_is_due(export))
		status = resume_export(export, step->entry->found.device);
	if (status)
		round->worth_repeating = true;
	else
		pending_clear(step->kind, step->name);
	json_object_put(exports);
	return status;
}

static int change_export(const struct step *step)
{
	struct json_object *hosts = cutoff_list_hosts(step->name);
	int status = set_export_option(step->name, step->option, step->text);

	cutoff_report(step->name, hosts);
	return status;
}

static int act(struct round *round, const struct step *step)
{
	bool is_export = step->kind == KIND_EXPORT;

	if (step->action == ACTION_CREATE)
		return create(round, step);
	if (step->action == ACTION_RESUME)
		return resume(round, step);
	if (step->action == ACTION_SET)
		return is_export ? change_export(step) :
				   set_volume_option(step->name, step->option, step->text);
	if (is_export)
		return unexport(step->name, STOP_IF_UNUSED);
	return detach_unless_used(step->name, step->text);
}

static bool still_holds(const struct config *config, const struct step *step)
{
	char *path;
	bool has_file;

	if (step->entry)
		return !entry_is_stale(step->entry);
	path = config_path(config->dir, step->kind, step->name);
	has_file = !access(path, F_OK);
	free(path);
	return !has_file && (config->prune || origin_is(step->kind, step->name, config->dir));
}

/* A step planned before a "set" would undo it, and bring back a retired key. */
static int act_in_turn(struct round *round, const struct step *step)
{
	struct lock lock;
	int status = lock_take(&lock, kind_name(step->kind), step->name);

	if (!status && !still_holds(round->config, step)) {
		round->was_overtaken = true;
		status = EXIT_FAILURE;
	}
	status = status ?: act(round, step);
	lock_release(&lock);
	return status;
}

/* Returns whether it tried a change that failed. */
static bool take_step(struct round *round, const struct step *step)
{
	char *line = plan_describe(step);
	bool broke = false;

	if (step->action == ACTION_WAIT) {
		report_pending(round, step, step->text);
		round->failed = true;
		round->worth_repeating = true;
	} else if (step->action == ACTION_KEEP) {
		if (round->is_first)
			note("%s", line);
		round->failed = true;
	} else if (round->args->dry_run || !act_in_turn(round, step)) {
		puts(line);
		fflush(stdout);
	} else {
		round->failed = true;
		broke = true;
	}
	free(line);
	return broke;
}

/* An entry's steps build on each other: wider grants, say, on a new key. */
static void carry_out(struct round *round, const struct config *config, const struct plan *plan)
{
	bool *abandoned = or_exit(calloc(config->count + 1, sizeof(*abandoned)));

	for (size_t i = 0; i < plan->count; i++) {
		const struct step *step = &plan->steps[i];

		/* What was made by hand during a wait is not ours to remove. */
		if (!step->entry && round->is_first)
			take_step(round, step);
		else if (step->entry && !abandoned[step->entry - config->entries])
			abandoned[step->entry - config->entries] = take_step(round, step);
	}
	free(abandoned);
}

/* One that keeps something from being removed is named in that step. */
static bool is_named_in(const struct plan *plan, const char *line)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].action == ACTION_KEEP && !strcmp(plan->steps[i].text, line))
			return true;
	return false;
}

static void name_strays(const struct config *config, enum kind kind, const struct plan *plan)
{
	for (size_t i = 0; i < json_object_array_length(config->others[kind]); i++) {
		const char *file = state_item(config->others[kind], i);
		char *line = stray_explain(config, kind, file);

		if (stray_is_covered(config, kind, file) && !is_named_in(plan, line))
			note("%s", line);
		free(line);
	}
}

static int check_named(const struct config *config, enum kind kind, struct json_object *all)
{
	const char *name = config->only[kind];
	struct json_object *running = name ? state_find(all, "name", name) : NULL;

	if (!name || config_find(config, kind, name))
		return EXIT_SUCCESS;
	if (!running)
		return fail("no %s is named %s, and %s/%ss has no file for one", kind_name(kind),
			    name, config->dir, kind_name(kind));
	if (!config->prune && !state_flag(running, "had_file"))
		return fail("%s %s has never had a file; --prune removes it", kind_name(kind),
			    name);
	return EXIT_SUCCESS;
}

static int check_names(const struct config *config, struct json_object *running)
{
	return check_named(config, KIND_EXPORT, json_object_object_get(running, "exports")) ?:
	       check_named(config, KIND_VOLUME, json_object_object_get(running, "volumes"));
}

static void run_round(struct round *round, struct config *config)
{
	struct json_object *running;
	struct plan plan = {};

	if (config_read(config)) {
		note("nothing was changed");
		round->failed = true;
		return;
	}
	running = survey_host(config);
	plan_make(&plan, config, running);
	for (enum kind kind = 0; kind < NR_KINDS && round->is_first; kind++)
		name_strays(config, kind, &plan);
	for (size_t i = 0; i < config->count && !round->args->dry_run; i++)
		origin_record(config->entries[i].kind, config->entries[i].name, config->dir);

	if (round->is_first && check_names(config, running))
		round->failed = true;
	else
		carry_out(round, config, &plan);
	plan_free(&plan);
	json_object_put(running);
}

static int check_arguments(const struct arguments *args)
{
	struct rblk_reason why;

	if ((args->export && rblk_name_check(args->export, &why)) ||
	    (args->volume && rblk_name_check(args->volume, &why)))
		return misuse("%s", why.text);
	if (args->dry_run && args->wait)
		return misuse("--dry-run and --wait exclude each other");
	return args->dry_run ? EXIT_SUCCESS : require_root("apply");
}

static int run_apply(const struct arguments *args)
{
	struct config config = {
		.dir = args->config ?: CONFIG_DIR,
		.only = { [KIND_EXPORT] = args->export, [KIND_VOLUME] = args->volume },
		.prune = args->prune,
	};
	struct round round = { args, &config, .is_first = true };
	int status = check_arguments(args);

	if (status)
		return status;
	if (args->dry_run)
		key_withhold();

	/* The files are read each time, so that mending or removing one ends the wait. */
	for (;;) {
		run_round(&round, &config);
		config_clear(&config);
		if (!round.was_overtaken && (!args->wait || !round.worth_repeating))
			return round.failed ? EXIT_FAILURE : EXIT_SUCCESS;
		if (!round.was_overtaken)
			sleep(RETRY_SECONDS);
		round = (struct round) { args, &config, round.is_first && round.was_overtaken };
	}
}

const struct command apply_command = {
	.name = "apply",
	.summary = "make exports and volumes match " CONFIG_DIR,
	.details = "Make this host's exports and volumes match the files in " CONFIG_DIR ", which\n"
		   "rblk.conf(5) describes, and print each change. Those whose file has gone are\n"
		   "removed, and those that never had one are left alone. One that is in use is\n"
		   "never removed or restarted. If any file is bad, nothing changes.",
	.options = {
		{ "dry-run", NULL, offsetof(struct arguments, dry_run),
		  "print the changes, but make none" },
		{ "prune", NULL, offsetof(struct arguments, prune),
		  "also remove what never had a file" },
		{ "wait", NULL, offsetof(struct arguments, wait),
		  "wait for disks, addresses and targets" },
		{ "export", "NAME", offsetof(struct arguments, export),
		  "only this export" },
		{ "volume", "NAME", offsetof(struct arguments, volume),
		  "only this volume" },
		{ "config", "DIR", offsetof(struct arguments, config),
		  "read this folder instead" },
	},
	.run = run_apply,
};
