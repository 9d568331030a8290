// SPDX-License-Identifier: GPL-2.0
/*
 * Any user may run status, and it must answer while a disk or a name server hangs.
 * So what only those could tell, or a key that is not this user's, is taken to match.
 */
#include <ctype.h>
#include <unistd.h>

#include "config/drift.h"
#include "config/origin.h"
#include "config/plan.h"
#include "config/stray.h"
#include "host/address.h"
#include "host/path.h"
#include "kernel/resuming.h"
#include "kernel/state.h"
#include "util/message.h"

struct finding {
	const char *kind;	/* NULL if it is not known, and likewise the name */
	const char *name;
	const char *path;
};

/* A bad file, or its name, may be in any encoding, and JSON must be UTF-8. */
static void add_ascii(struct json_object *object, const char *key, const char *text)
{
	char *copy = text ? make_printable(format("%s", text)) : NULL;

	for (char *c = copy; c && *c; c++)
		if (!isascii(*c))
			*c = '?';
	state_add_text(object, key, copy);
	free(copy);
}

/* Takes over @message, and adds nothing if that is NULL. */
static void add(struct json_object *drift, const struct finding *finding, const char *state,
		char *message)
{
	struct json_object *object;

	if (!message)
		return;
	object = or_exit(json_object_new_object());
	state_add_text(object, "kind", finding->kind);
	add_ascii(object, "name", finding->name);
	add_ascii(object, "path", finding->path);
	state_add_text(object, "state", state);
	add_ascii(object, "message", message);
	json_object_array_add(drift, object);
	free(message);
}

static void glance_at_export(struct entry *entry, struct json_object *export)
{
	const char *own = resume_disk_id(export) ?: "";
	struct findings *found = &entry->found;

	found->disk_id = *own ? format("%s", own) : NULL;
	if (entry->disk_id && *own)
		found->device = format("%s", strcmp(entry->disk_id, own) ? "" :
				       state_text(export, "device"));
	else
		found->device = realpath(entry->export.device, NULL) ?:
				format("%s", entry->export.device);
}

static char *join_labels(struct json_object *paths)
{
	char *labels = NULL;

	for (size_t i = 0; i < json_object_array_length(paths); i++) {
		char *label = state_path_label(json_object_array_get_idx(paths, i));

		append_word(&labels, label);
		free(label);
	}
	return labels ?: format("%s", "");
}

static void glance_at_volume(struct entry *entry, struct json_object *volume)
{
	notes_hold();
	for (unsigned int i = 0; i < entry->spec.nr_paths; i++) {
		const struct rblk_path_spec *path = &entry->spec.paths[i];
		char **choices = &entry->found.paths[i];

		if (address_is_numeric(path->target.host) &&
		    (!*path->source.host || address_is_numeric(path->source.host)))
			path_resolve(path, choices);
		*choices = *choices ?: join_labels(json_object_object_get(volume, "paths"));
	}
	free(notes_take());
}

static char *explain_difference(struct entry *entry, struct json_object *running)
{
	char *names, *line;

	if (entry->kind == KIND_EXPORT)
		glance_at_export(entry, running);
	else
		glance_at_volume(entry, running);
	names = plan_name_differences(entry, running);
	if (!names)
		return NULL;
	line = format("%s %s differs from %s in %s; the next boot or apply follows the file",
		      kind_name(entry->kind), entry->name, entry->path, names);
	free(names);
	return line;
}

static void judge_entry(struct json_object *drift, struct entry *entry, struct json_object *all)
{
	struct finding finding = { kind_name(entry->kind), entry->name, entry->path };
	struct json_object *running = state_find(all, "name", entry->name);

	if (access(entry->path, R_OK) && errno == EACCES)
		return;
	if (entry->fault) {
		add(drift, &finding, "bad",
		    format("%s %s has a bad file, and will not come up at boot: %s", finding.kind,
			   entry->name, entry->fault));
		return;
	}
	if (running)
		add(drift, &finding, "differs", explain_difference(entry, running));
	add(drift, &finding, "unproven", entry_doubt(entry));
}

static void find_removed(struct json_object *drift, const struct config *config, enum kind kind,
			 struct json_object *all)
{
	for (size_t i = 0; i < json_object_array_length(all); i++) {
		const char *name = state_text(json_object_array_get_idx(all, i), "name");
		char *path = config_path(config->dir, kind, name);

		if (config_covers(config, kind, name) && !config_find(config, kind, name) &&
		    origin_is(kind, name, config->dir))
			add(drift, &(struct finding) { kind_name(kind), name, path }, "removed",
			    format("%s %s has lost %s, and will not come up at boot",
				   kind_name(kind), name, path));
		free(path);
	}
}

static void find_strays(struct json_object *drift, const struct config *config, enum kind kind)
{
	for (size_t i = 0; i < json_object_array_length(config->others[kind]); i++) {
		const char *file = state_item(config->others[kind], i);
		char *path = stray_path(config, kind, file);

		if (stray_is_covered(config, kind, file))
			add(drift, &(struct finding) { kind_name(kind), NULL, path }, "stray",
			    stray_explain(config, kind, file));
		free(path);
	}
}

static void find_misplaced(struct json_object *drift, const struct config *config)
{
	for (size_t i = 0; i < json_object_array_length(config->misplaced); i++) {
		char *path = format("%s/%s.conf", config->dir, state_item(config->misplaced, i));

		add(drift, &(struct finding) { .path = path }, "stray",
		    config_explain_misplaced(config, i));
		free(path);
	}
}

struct json_object *drift_find(struct config *config, struct json_object *running[NR_KINDS])
{
	struct json_object *drift = or_exit(json_object_new_array());
	int err;

	config->may_lack_keys = true;
	err = config_load(config);
	for (size_t i = 0; i < config->count; i++)
		judge_entry(drift, &config->entries[i], running[config->entries[i].kind]);
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		if (err != -EACCES)
			find_removed(drift, config, kind, running[kind]);
		find_strays(drift, config, kind);
	}
	find_misplaced(drift, config);
	config_clear(config);
	return drift;
}
