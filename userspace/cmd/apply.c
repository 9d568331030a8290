// SPDX-License-Identifier: GPL-2.0
/* Carrying out a plan, once or until nothing is left to wait for. */
#include <unistd.h>

#include "cmd/command.h"
#include "config/config.h"
#include "config/entry.h"
#include "config/origin.h"
#include "config/pending.h"
#include "config/plan.h"
#include "config/pool-file.h"
#include "config/running.h"
#include "config/stray.h"
#include "host/key.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/exports.h"
#include "kernel/gone-disk.h"
#include "kernel/suspended.h"
#include "ops/attach.h"
#include "ops/cutoff.h"
#include "ops/detach.h"
#include "ops/export.h"
#include "ops/resume.h"
#include "ops/survey.h"
#include "ops/unexport.h"
#include "pool/upkeep.h"
#include "settings/export.h"
#include "util/folders.h"
#include "util/format.h"
#include "util/lock.h"
#include "util/message.h"

#define RETRY_SECONDS	3

static struct {
	bool dry_run;
	bool prune;
	bool wait;
	const char *export;
	const char *volume;
	const char *pool;
	const char *config;
} options;

/* One pass over a plan */
struct round {
	const struct config *config;
	bool is_first;
	bool failed;
	bool worth_repeating;
	bool was_overtaken;	/* another command changed what a step was planned from */
	const struct exports *suspended;	/* as its steps began; or NULL */
};

static int create_export(const struct round *round, const struct entry *entry)
{
	struct export_settings settings = entry->export;

	settings.device = entry->found.device;
	settings.id = settings.id ?: entry->found.disk_id;
	return export_create(entry->name, &settings, round->suspended);
}

static void report_pending(struct round *round, const struct step *step, const char *reason)
{
	bool is_new = options.dry_run || pending_record(step->kind, step->name, reason);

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

	notes_keep();
	if (step->kind == KIND_EXPORT)
		status = create_export(round, step->entry);
	else
		status = attach_stored(step->entry->spec_text, &err);
	notes = notes_take();

	if (status)
		report_pending(round, step, without_name(notes ?: "", step->name));
	else
		came_up(round, step);
	if (!status && notes)
		note("%s", notes);
	/* To keep asking would take the export from its writer at that host's next outage. */
	if (status && err != -EBUSY && err != -EINVAL)
		round->worth_repeating = true;
	free(notes);
	return status;
}

static int resume(struct round *round, const struct step *step)
{
	struct exports exports = exports_read_named(step->name);
	const struct export_state *export = exports_find(&exports, step->name);
	int status = EXIT_SUCCESS;

	/* The monitor may have been quicker. */
	if (export && gone_disk_is_awaited(export))
		status = resume_export(export, step->entry->found.device);
	if (status)
		round->worth_repeating = true;
	else
		pending_clear(step->kind, step->name);
	exports_free(&exports);
	return status;
}

static int change_export(const struct step *step)
{
	struct hosts hosts = hosts_read(step->name);
	int status = set_export_option(step->name, step->option, step->text);

	cutoff_report(step->name, &hosts);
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
		return step->entry ? unexport_to_remake(step->name) :
				     unexport(step->name, STOP_IF_UNUSED);
	return detach_unless_used(step->name, step->text);
}

static bool is_still_due(const struct config *config, const struct step *step)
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

	if (!status && !is_still_due(round->config, step)) {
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
	} else if (options.dry_run || !act_in_turn(round, step)) {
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
	struct exports suspended = {};

	if (config_covers_all(config) && !options.dry_run) {
		suspended = suspended_list();
		round->suspended = &suspended;
	}
	for (size_t i = 0; i < plan->count; i++) {
		const struct step *step = &plan->steps[i];

		/* What was made by hand during a wait is not ours to remove. */
		if (!step->entry && round->is_first)
			take_step(round, step);
		else if (step->entry && !abandoned[step->entry - config->entries])
			abandoned[step->entry - config->entries] = take_step(round, step);
	}
	round->suspended = NULL;
	exports_free(&suspended);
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
	for (size_t i = 0; i < config->others[kind].count; i++) {
		const char *file = config->others[kind].items[i];
		char *line = stray_explain(config, kind, file);

		if (stray_is_covered(config, kind, file) && !is_named_in(plan, line))
			note("%s", line);
		free(line);
	}
}

static int check_named(const struct config *config, enum kind kind, const struct running *all)
{
	const char *name = config->only[kind];
	const struct instance *running = name ? running_find(all, kind, name) : NULL;

	if (!name || config_find(config, kind, name))
		return EXIT_SUCCESS;
	if (!running)
		return fail("no %s is named %s, and %s/%ss has no file for one", kind_name(kind),
			    name, config->dir, kind_name(kind));
	if (!config->prune && !running->had_file)
		return fail("%s %s has never had a file; --prune removes it", kind_name(kind),
			    name);
	return EXIT_SUCCESS;
}

static int check_names(const struct config *config, const struct running *running)
{
	return check_named(config, KIND_EXPORT, running) ?:
	       check_named(config, KIND_VOLUME, running);
}

static void apply_files(struct round *round, struct config *config)
{
	struct running running;
	struct plan plan = {};

	running = survey_host(config);
	plan_make(&plan, config, &running);
	for (enum kind kind = 0; kind < NR_KINDS && round->is_first; kind++)
		name_strays(config, kind, &plan);
	for (size_t i = 0; i < config->count && !options.dry_run; i++)
		origin_record(config->entries[i].kind, config->entries[i].name, config->dir);

	if (round->is_first && check_names(config, &running))
		round->failed = true;
	else
		carry_out(round, config, &plan);
	plan_free(&plan);
	running_free(&running);
}

static void apply_pools(struct round *round)
{
	struct upkeep upkeep = { options.pool, options.dry_run, round->is_first };

	if (pools_apply(&upkeep))
		round->failed = true;
	round->worth_repeating |= upkeep.worth_repeating;
}

/* The monitor knows only the pools of CONFIG_DIR. They come last, and may be on a volume. */
static void run_round(struct round *round, struct config *config)
{
	bool has_pools = !options.config && config_covers_all(config);
	int status = options.pool ? EXIT_SUCCESS : config_read(config);

	if (has_pools)
		status = pool_files_check(options.pool) ?: status;
	if (status) {
		note("nothing was changed");
		round->failed = true;
		return;
	}
	if (!options.pool)
		apply_files(round, config);
	if (has_pools)
		apply_pools(round);
}

static int check_options(void)
{
	struct rblk_reason why;

	if ((options.export && rblk_name_check(options.export, &why)) ||
	    (options.volume && rblk_name_check(options.volume, &why)) ||
	    (options.pool && rblk_name_check(options.pool, &why)))
		return misuse("%s", why.text);
	if (options.pool && (options.export || options.volume || options.config))
		return misuse("--pool excludes --export, --volume and --config");
	if (options.dry_run && options.wait)
		return misuse("--dry-run and --wait exclude each other");
	return options.dry_run ? EXIT_SUCCESS : require_root("apply");
}

static int run_apply(const struct arguments *args)
{
	struct config config = {
		.dir = options.config ?: CONFIG_DIR,
		.only = { [KIND_EXPORT] = options.export, [KIND_VOLUME] = options.volume },
		.prune = options.prune,
	};
	struct round round = { &config, .is_first = true };
	int status = check_options();

	if (status)
		return status;
	if (options.dry_run)
		key_withhold();

	/* The files are read each time, so that mending or removing one ends the wait. */
	for (;;) {
		run_round(&round, &config);
		config_clear(&config);
		if (!round.was_overtaken && (!options.wait || !round.worth_repeating))
			return round.failed ? EXIT_FAILURE : EXIT_SUCCESS;
		if (!round.was_overtaken)
			sleep(RETRY_SECONDS);
		round = (struct round) { &config, round.is_first && round.was_overtaken };
	}
}

const struct command apply_command = {
	.name = "apply",
	.summary = "make this host match " CONFIG_DIR,
	.details = "Make the exports, volumes and pools here match the files in " CONFIG_DIR ",\n"
		   "which rblk.conf(5) describes, and print each change. Those whose file has gone\n"
		   "are removed, and those that never had one are left alone. One that is in use is\n"
		   "never removed or restarted. If any file is bad, nothing changes.",
	.options = {
		{ "dry-run", .flag = &options.dry_run, .help = "print the changes, but make none" },
		{ "prune", .flag = &options.prune, .help = "also remove what never had a file" },
		{ "wait", .flag = &options.wait, .help = "wait for disks, addresses and targets" },
		{ "export", "NAME", .value = &options.export, .help = "only this export" },
		{ "volume", "NAME", .value = &options.volume, .help = "only this volume" },
		{ "pool", "NAME", .value = &options.pool, .help = "only this pool, with exports" },
		{ "config", "DIR", .value = &options.config, .help = "read this folder instead" },
	},
	.run = run_apply,
};
