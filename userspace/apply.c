// SPDX-License-Identifier: GPL-2.0
/* Carrying out a plan, once or until nothing is left to wait for. */
#include <unistd.h>

#include "attr.h"
#include "command.h"
#include "key.h"
#include "message.h"
#include "pending.h"
#include "plan.h"
#include "survey.h"
#include "system.h"
#include "volume.h"

#define RETRY_SECONDS	3

/* One pass over a plan */
struct round {
	const struct arguments *args;
	bool is_first;
	bool failed;
	bool worth_repeating;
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

static int create(struct round *round, const struct step *step)
{
	int status, err = 0;
	char *notes;

	notes_hold();
	if (step->kind == KIND_EXPORT)
		status = create_export(step->entry);
	else
		status = attach_unless_held(step->entry->spec_text, &err);
	notes = notes_take();

	if (status)
		report_pending(round, step, without_name(notes ?: "", step->name));
	else
		pending_clear(step->kind, step->name);
	if (!status && notes)
		note("%s", notes);
	/* To keep asking would take the export from its holder at that host's next outage. */
	if (status && err != -EBUSY && err != -EINVAL)
		round->worth_repeating = true;
	free(notes);
	return status;
}

static int act(struct round *round, const struct step *step)
{
	bool is_export = step->kind == KIND_EXPORT;

	if (step->action == ACTION_CREATE)
		return create(round, step);
	if (step->action == ACTION_SET)
		return is_export ? set_export_option(step->name, step->option, step->text) :
				   set_volume_option(step->name, step->option, step->text);
	if (is_export)
		return unexport_unless_used(step->name);
	return detach_unless_used(step->name, step->text);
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
	} else if (round->args->dry_run || !act(round, step)) {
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
	};
	struct round round = { .args = args, .is_first = true };
	int status = check_arguments(args);

	if (status)
		return status;
	if (args->dry_run)
		key_withhold();

	/* The files are read each time, so that mending or removing one ends the wait. */
	for (;; round = (struct round) { .args = args }) {
		run_round(&round, &config);
		config_clear(&config);
		if (!args->wait || !round.worth_repeating)
			return round.failed ? EXIT_FAILURE : EXIT_SUCCESS;
		sleep(RETRY_SECONDS);
	}
}

const struct command apply_command = {
	.name = "apply",
	.summary = "make exports and volumes match " CONFIG_DIR,
	.details = "Make this host's exports and volumes match the files in " CONFIG_DIR ", which\n"
		   "rblk.conf(5) describes, and print each change. Those with no file are removed.\n"
		   "One that is in use is never removed or restarted. If any file is bad, nothing\n"
		   "changes.",
	.options = {
		{ "dry-run", NULL, offsetof(struct arguments, dry_run),
		  "print the changes, but make none" },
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
