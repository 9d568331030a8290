// SPDX-License-Identifier: GPL-2.0
#include "config/compare.h"
#include "config/plan.h"
#include "config/stray.h"
#include "util/format.h"
#include "util/message.h"

/* One export or volume. It has a file, or is in the kernel, or both. */
struct subject {
	struct plan *plan;
	enum kind kind;
	const char *name;
	const struct entry *entry;
	const struct instance *running;
};

/* Removals free disks and names, so they lead. A volume may be of this host's own export. */
static int rank(const struct step *step)
{
	if (step->action == ACTION_REMOVE)
		return step->kind == KIND_VOLUME ? 0 : 1;
	return step->kind == KIND_EXPORT ? 2 : 3;
}

/* Takes over @text. */
static void add_step(const struct subject *subject, enum action action, const char *option,
		     char *text)
{
	struct step step = { action, subject->kind, subject->name, subject->entry, option, text };
	struct plan *plan = subject->plan;
	size_t place = plan->count++;

	plan->steps = or_exit(reallocarray(plan->steps, plan->count, sizeof(step)));
	for (; place && rank(&plan->steps[place - 1]) > rank(&step); place--)
		plan->steps[place] = plan->steps[place - 1];
	plan->steps[place] = step;
}

static void adjust_setting(const struct subject *subject, const struct export_setting *setting)
{
	const struct export_settings *wanted = &subject->entry->export;
	char *text;

	if (export_setting_matches(setting, wanted, &subject->running->export->settings))
		return;
	text = export_setting_format(setting, wanted);
	if (setting->field.type == FIELD_OPTIONAL_NUMBER && !strcmp(text, "0"))
		replace(&text, "none");
	add_step(subject, ACTION_SET, setting->field.name, text);
}

/* A key comes before the grants and goes after them, so that no moment is more open. */
static void adjust_access(const struct subject *subject)
{
	const struct entry *entry = subject->entry;

	if (entry->export.key)
		adjust_setting(subject, EXPORT_SETTING(key));
	if (!entry->key_gaps.of_grant)
		adjust_setting(subject, EXPORT_SETTING(allow));
	if (!entry->export.key && !entry->key_gaps.own)
		adjust_setting(subject, EXPORT_SETTING(key));
}

static void adjust_export(const struct subject *subject)
{
	adjust_access(subject);
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if ((setting->places & IN_FILE) && (setting->places & WHILE_RUNNING) &&
		    setting->form == FORM_PLAIN)
			adjust_setting(subject, setting);
}

static void adjust_policy(const struct subject *subject)
{
	const struct rblk_spec *spec = &subject->entry->spec;

	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->change == CHANGE_POLICY &&
		    setting->differs(spec, &subject->running->volume->settings))
			add_step(subject, ACTION_SET, setting->name, setting->format(spec));
}

static void adjust_volume(const struct subject *subject)
{
	const char *key = subject->entry->spec.key;

	adjust_policy(subject);
	if (*key && strcmp(key, subject->running->volume->settings.key))
		add_step(subject, ACTION_SET, "key", format("%s", key));
}

static void adjust_settings(const struct subject *subject)
{
	if (subject->kind == KIND_EXPORT)
		adjust_export(subject);
	else
		adjust_volume(subject);
}

static void remove_paths(const struct subject *subject, const struct paths *paths)
{
	bool kept_one_is_up = false;

	for (size_t i = 0; i < paths->count; i++) {
		const struct path_state *path = &paths->items[i];

		if (compare_wants_path(subject->entry, path) && path_is(path, PATH_UP))
			kept_one_is_up = true;
	}
	for (size_t i = 0; i < paths->count; i++) {
		const struct path_state *path = &paths->items[i];

		if (compare_wants_path(subject->entry, path))
			continue;
		if (kept_one_is_up || !path_is(path, PATH_UP))
			add_step(subject, ACTION_SET, "remove_path", path_label(path));
		else
			add_step(subject, ACTION_KEEP, NULL,
				 format("it needs the path %s until one of its file's is up",
					path->address));
	}
}

static void add_path_unless_there(const struct subject *subject, const struct paths *paths,
				  const char *choices)
{
	if (!compare_has_path(choices, paths))
		add_step(subject, ACTION_SET, "add_path",
			 or_exit(strndup(choices, strcspn(choices, " "))));
}

/* Removals make room, and never take the last path: one is in common. */
static void adjust_paths(const struct subject *subject)
{
	const struct paths *paths = &subject->running->volume->paths;

	remove_paths(subject, paths);
	for (unsigned int i = 0; i < subject->entry->spec.nr_paths; i++)
		add_path_unless_there(subject, paths, subject->entry->found.paths[i]);
}

/* Each why_*() returns a reason for the caller to free, or NULL. */

static char *why_export_must_stay(const struct export_state *export)
{
	/* Somebody else may be in the middle of making or removing it. */
	if (!export_is(export, EXPORT_RUNNING))
		return format("it is %s", export->state);
	if (export->hosts.count)
		return format("%s has it attached", export->hosts.items[0].name);
	return NULL;
}

static char *why_volume_must_stay(const struct volume_state *volume, const char *holders)
{
	if (holders)
		return format("%s", holders);
	/* To replace it would hide that its file system needs a check. */
	if (volume_is(volume, VOLUME_FAILED))
		return format("it has failed: %s", volume->error);
	if (volume->unflushed && !volume_is(volume, VOLUME_LIVE))
		return format("it has writes to flush once its target is back");
	return NULL;
}

static char *why_it_must_stay(const struct subject *subject)
{
	if (subject->kind == KIND_EXPORT)
		return why_export_must_stay(subject->running->export);
	return why_volume_must_stay(subject->running->volume, subject->running->holders);
}

static char *why_it_cannot_be_made(const struct entry *entry)
{
	const struct findings *found = &entry->found;

	if (found->twins)
		return format("%s", found->twins);
	if (found->obstacle)
		return format("%s", found->obstacle);
	if (entry->export.disk_id && strcmp(entry->export.disk_id, found->disk_id ?: ""))
		return format("%s is a different disk: its id is %s, not %s", entry->export.device,
			      found->disk_id ?: "missing", entry->export.disk_id);
	return NULL;
}

/* Returns whether it goes. */
static bool remove_unless_used(const struct subject *subject, const char *difference)
{
	const struct instance *running = subject->running;
	char *use = why_it_must_stay(subject);

	if (!use) {
		add_step(subject, ACTION_REMOVE, NULL,
			 format("%s", running->volume ? running->volume->device :
							running->export->settings.device));
		return true;
	}
	add_step(subject, ACTION_KEEP, NULL,
		 difference ? format("%s differs from its file, but %s", difference, use) :
			      format("it has no file, but %s", use));
	free(use);
	return false;
}

/* Returns whether it is made anew. */
static bool reconcile(const struct subject *subject)
{
	const char *difference = subject->running->awaited_disk ? "the disk" :
				 compare_instance(subject->entry, subject->running);

	if (difference && remove_unless_used(subject, difference)) {
		add_step(subject, ACTION_CREATE, NULL, NULL);
		return true;
	}
	if (!difference && subject->kind == KIND_VOLUME)
		adjust_paths(subject);
	return false;
}

static bool is_out_of_service(const struct subject *subject)
{
	if (subject->kind == KIND_EXPORT)
		return !export_is(subject->running->export, EXPORT_RUNNING) &&
		       !subject->running->awaited_disk;
	return volume_is(subject->running->volume, VOLUME_FAILED);
}

static bool disk_is_back(const struct subject *subject)
{
	const char *id = subject->entry->found.disk_id;

	return id && !subject->entry->found.is_removable &&
	       !strcmp(id, subject->running->awaited_disk ?: "");
}

static void plan_entry(const struct subject *subject)
{
	char *obstacle;

	if (subject->running && is_out_of_service(subject)) {
		add_step(subject, ACTION_KEEP, NULL, why_it_must_stay(subject));
		return;
	}
	obstacle = why_it_cannot_be_made(subject->entry);
	if (!subject->running) {
		add_step(subject, obstacle ? ACTION_WAIT : ACTION_CREATE, NULL, obstacle);
		return;
	}
	if (!obstacle && disk_is_back(subject)) {
		/* Before it serves again */
		adjust_settings(subject);
		add_step(subject, ACTION_RESUME, NULL, NULL);
		return;
	}
	if (obstacle)
		add_step(subject, subject->running->awaited_disk ? ACTION_WAIT : ACTION_KEEP, NULL,
			 obstacle);
	else if (reconcile(subject))
		return;

	/* Whatever else must wait, a grant that was taken away must not. */
	adjust_settings(subject);
}

static void plan_without_file(const struct subject *subject, const struct config *config)
{
	const char *stray = stray_find(config, subject->kind, subject->name);

	if (!config->prune && !subject->running->had_file)
		return;
	/* Its pool's file stands for it. */
	if (subject->kind == KIND_EXPORT && *subject->running->export->settings.pool)
		return;
	if (stray)
		add_step(subject, ACTION_KEEP, NULL, stray_explain(config, subject->kind, stray));
	else
		remove_unless_used(subject, NULL);
}

static void plan_kind(struct plan *plan, const struct config *config, enum kind kind,
		      const struct running *all)
{
	for (size_t i = 0; i < all->count; i++) {
		const struct instance *running = &all->instances[i];
		struct subject subject = { plan, kind, running->name, NULL, running };

		if (running->kind == kind && config_covers(config, kind, subject.name) &&
		    !config_find(config, kind, subject.name))
			plan_without_file(&subject, config);
	}
	for (size_t i = 0; i < config->count; i++) {
		const struct entry *entry = &config->entries[i];
		struct subject subject = {
			plan, kind, entry->name, entry, running_find(all, kind, entry->name)
		};

		if (entry->kind == kind)
			plan_entry(&subject);
	}
}

void plan_make(struct plan *plan, const struct config *config, const struct running *running)
{
	plan_kind(plan, config, KIND_EXPORT, running);
	plan_kind(plan, config, KIND_VOLUME, running);
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		free(plan->steps[i].text);
	free(plan->steps);
}

char *plan_name_differences(const struct entry *entry, const struct instance *running)
{
	const char *difference = compare_instance(entry, running);
	struct plan plan = {};
	struct subject subject = { &plan, entry->kind, entry->name, entry, running };
	char *names = difference ? format("%s", difference) : NULL;

	if (!difference && entry->kind == KIND_VOLUME &&
	    !compare_paths_match(entry, &running->volume->paths))
		names = format("its paths");
	adjust_settings(&subject);
	for (size_t i = 0; i < plan.count; i++)
		append(&names, ", ", plan.steps[i].option);
	plan_free(&plan);
	return names;
}

char *plan_describe(const struct step *step)
{
	bool is_export = step->kind == KIND_EXPORT;

	switch (step->action) {
	case ACTION_REMOVE:
		return format("%s %s", is_export ? "unexport" : "detach", step->name);
	case ACTION_SET:
		return format("set %s %s=%s", step->name, step->option,
			      *step->text ? step->text : "none");
	case ACTION_CREATE:
		return format("%s %s", is_export ? "export" : "attach", step->name);
	case ACTION_RESUME:
		return format("resume %s on %s", step->name, step->entry->found.device);
	default:
		return format("%s %s %s: %s", kind_name(step->kind), step->name,
			      step->action == ACTION_WAIT ? "is not up" : "stays", step->text);
	}
}
