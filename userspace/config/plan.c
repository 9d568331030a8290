// SPDX-License-Identifier: GPL-2.0
#include "config/compare.h"
#include "config/plan.h"
#include "config/stray.h"
#include "kernel/state.h"
#include "util/message.h"

/* One export or volume. It has a file, or is in the kernel, or both. */
struct subject {
	struct plan *plan;
	enum kind kind;
	const char *name;
	const struct entry *entry;
	struct json_object *running;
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

static void set_if_changed(const struct subject *subject, const char *option, const char *wanted)
{
	if (strcmp(wanted, state_text(subject->running, option)))
		add_step(subject, ACTION_SET, option, format("%s", wanted));
}

/* A key comes before the grants and goes after them, so that no moment is more open. */
static void adjust_access(const struct subject *subject)
{
	const struct entry *entry = subject->entry;
	const struct export_settings *wanted = &entry->export;

	if (wanted->key)
		set_if_changed(subject, "key", wanted->key);
	if (!entry->lacks_key_of_grant &&
	    !compare_grants_match(wanted->allow, json_object_object_get(subject->running, "allow")))
		add_step(subject, ACTION_SET, "allow", format("%s", wanted->allow));
	if (!wanted->key && !entry->lacks_key)
		set_if_changed(subject, "key", "");
}

static void adjust_lease(const struct subject *subject)
{
	const char *text = subject->entry->export.lease;
	unsigned long lease = text ? strtoul(text, NULL, 10) : RBLK_NO_LEASE;

	if (lease != state_number(subject->running, "lease"))
		add_step(subject, ACTION_SET, "lease",
			 lease == RBLK_NO_LEASE ? format("none") : format("%lu", lease));
}

static void adjust_policy(const struct subject *subject)
{
	const struct rblk_policy *policy = &subject->entry->spec.policy;

	if (policy->no_path != state_number(subject->running, "no_path"))
		add_step(subject, ACTION_SET, "no_path",
			 policy->no_path ? format("%u", policy->no_path) : format("wait"));
	set_if_changed(subject, "cache_loss",
		       policy->cache_loss == RBLK_CACHE_LOSS_FAIL ? "fail" : "writethrough");
}

static void adjust_settings(const struct subject *subject)
{
	if (subject->kind == KIND_VOLUME) {
		adjust_policy(subject);
		return;
	}
	adjust_access(subject);
	adjust_lease(subject);
}

static bool awaits_disk(struct json_object *export)
{
	return json_object_object_get(export, "awaits_disk");
}

static void remove_paths(const struct subject *subject, struct json_object *paths)
{
	bool kept_one_is_up = false;

	for (size_t i = 0; i < json_object_array_length(paths); i++) {
		struct json_object *path = json_object_array_get_idx(paths, i);

		if (compare_wants_path(subject->entry, path) && state_is(path, "up"))
			kept_one_is_up = true;
	}
	for (size_t i = 0; i < json_object_array_length(paths); i++) {
		struct json_object *path = json_object_array_get_idx(paths, i);

		if (compare_wants_path(subject->entry, path))
			continue;
		if (kept_one_is_up || !state_is(path, "up"))
			add_step(subject, ACTION_SET, "remove_path", state_path_label(path));
		else
			add_step(subject, ACTION_KEEP, NULL,
				 format("it needs the path %s until one of its file's is up",
					state_text(path, "address")));
	}
}

static void add_path_unless_there(const struct subject *subject, struct json_object *paths,
				  const char *choices)
{
	if (!compare_has_path(choices, paths))
		add_step(subject, ACTION_SET, "add_path",
			 or_exit(strndup(choices, strcspn(choices, " "))));
}

/* Removals make room, and never take the last path: one is in common. */
static void adjust_paths(const struct subject *subject)
{
	struct json_object *paths = json_object_object_get(subject->running, "paths");

	remove_paths(subject, paths);
	for (unsigned int i = 0; i < subject->entry->spec.nr_paths; i++)
		add_path_unless_there(subject, paths, subject->entry->found.paths[i]);
}

/* Each why_*() returns a reason for the caller to free, or NULL. */

static char *why_export_must_stay(struct json_object *export)
{
	struct json_object *hosts = json_object_object_get(export, "hosts");

	/* Somebody else may be in the middle of making or removing it. */
	if (!state_is(export, "running"))
		return format("it is %s", state_text(export, "state"));
	if (hosts && json_object_array_length(hosts))
		return format("%s has it attached",
			      state_text(json_object_array_get_idx(hosts, 0), "name"));
	return NULL;
}

static char *why_volume_must_stay(struct json_object *volume)
{
	if (*state_text(volume, "holders"))
		return format("%s", state_text(volume, "holders"));
	/* To replace it would hide that its file system needs a check. */
	if (state_is(volume, "failed"))
		return format("it has failed: %s", state_text(volume, "error"));
	if (state_flag(volume, "unflushed") && !state_is(volume, "live"))
		return format("it has writes to flush once its target is back");
	return NULL;
}

static char *why_it_must_stay(const struct subject *subject)
{
	if (subject->kind == KIND_EXPORT)
		return why_export_must_stay(subject->running);
	return why_volume_must_stay(subject->running);
}

static char *why_it_cannot_be_made(const struct entry *entry)
{
	const struct findings *found = &entry->found;

	if (found->twins)
		return format("%s", found->twins);
	if (found->obstacle)
		return format("%s", found->obstacle);
	if (entry->disk_id && strcmp(entry->disk_id, found->disk_id ?: ""))
		return format("%s is a different disk: its id is %s, not %s", entry->export.device,
			      found->disk_id ?: "missing", entry->disk_id);
	return NULL;
}

/* Returns whether it goes. */
static bool remove_unless_used(const struct subject *subject, const char *difference)
{
	char *use = why_it_must_stay(subject);

	if (!use) {
		add_step(subject, ACTION_REMOVE, NULL,
			 format("%s", state_text(subject->running, "device")));
		return true;
	}
	add_step(subject, ACTION_KEEP, NULL,
		 difference ? format("%s differs from its file, but %s", difference, use) :
			      format("it has no file, but %s", use));
	free(use);
	return false;
}

static const char *find_difference(const struct entry *entry, struct json_object *running)
{
	if (entry->kind == KIND_VOLUME)
		return compare_volume(entry, running);
	return awaits_disk(running) ? "the disk" : compare_export(entry, running);
}

/* Returns whether it is made anew. */
static bool reconcile(const struct subject *subject)
{
	const char *difference = find_difference(subject->entry, subject->running);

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
		return !state_is(subject->running, "running") && !awaits_disk(subject->running);
	return state_is(subject->running, "failed");
}

static bool disk_is_back(const struct subject *subject)
{
	const char *id = subject->entry->found.disk_id;

	return id && !subject->entry->found.is_removable &&
	       !strcmp(id, state_text(subject->running, "awaits_disk"));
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
		add_step(subject, awaits_disk(subject->running) ? ACTION_WAIT : ACTION_KEEP, NULL,
			 obstacle);
	else if (reconcile(subject))
		return;

	/* Whatever else must wait, a grant that was taken away must not. */
	adjust_settings(subject);
}

static void plan_without_file(const struct subject *subject, const struct config *config)
{
	const char *stray = stray_find(config, subject->kind, subject->name);

	if (!config->prune && !state_flag(subject->running, "had_file"))
		return;
	if (stray)
		add_step(subject, ACTION_KEEP, NULL, stray_explain(config, subject->kind, stray));
	else
		remove_unless_used(subject, NULL);
}

static void plan_kind(struct plan *plan, const struct config *config, enum kind kind,
		      struct json_object *all_running)
{
	for (size_t i = 0; i < json_object_array_length(all_running); i++) {
		struct json_object *running = json_object_array_get_idx(all_running, i);
		struct subject subject = { plan, kind, state_text(running, "name"), NULL, running };

		if (config_covers(config, kind, subject.name) &&
		    !config_find(config, kind, subject.name))
			plan_without_file(&subject, config);
	}
	for (size_t i = 0; i < config->count; i++) {
		const struct entry *entry = &config->entries[i];
		struct subject subject = {
			plan, kind, entry->name, entry, state_find(all_running, "name", entry->name)
		};

		if (entry->kind == kind)
			plan_entry(&subject);
	}
}

void plan_make(struct plan *plan, const struct config *config, struct json_object *running)
{
	plan_kind(plan, config, KIND_EXPORT, json_object_object_get(running, "exports"));
	plan_kind(plan, config, KIND_VOLUME, json_object_object_get(running, "volumes"));
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		free(plan->steps[i].text);
	free(plan->steps);
}

char *plan_name_differences(const struct entry *entry, struct json_object *running)
{
	const char *difference = entry->kind == KIND_EXPORT ? compare_export(entry, running) :
							      compare_volume(entry, running);
	struct plan plan = {};
	struct subject subject = { &plan, entry->kind, entry->name, entry, running };
	char *names = difference ? format("%s", difference) : NULL;

	if (!difference && entry->kind == KIND_VOLUME &&
	    !compare_paths_match(entry, json_object_object_get(running, "paths")))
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
