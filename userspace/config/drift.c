// SPDX-License-Identifier: GPL-2.0
/*
 * Any user may run status, and it must answer while a disk or a name server hangs.
 * So what only those could tell, or a key that is not this user's, is taken to match.
 */
#include <unistd.h>

#include "config/drift.h"
#include "config/origin.h"
#include "config/plan.h"
#include "config/stray.h"
#include "host/address.h"
#include "host/key.h"
#include "host/path.h"
#include "kernel/gone-disk.h"
#include "util/folders.h"
#include "util/format.h"
#include "util/message.h"

struct about {
	const char *kind;	/* NULL if it is not known, and likewise the name */
	const char *name;
	const char *path;
};

const char *const drift_cause_names[NR_DRIFT_CAUSES] = {
	[DRIFT_BAD] = "bad",
	[DRIFT_STRAY] = "stray",
	[DRIFT_DIFFERS] = "differs",
	[DRIFT_REMOVED] = "removed",
	[DRIFT_UNPROVEN] = "unproven",
};

const struct field drift_fields[] = {
	{ "kind", TEXT_FIELD(struct drift, kind) },
	{ "name", TEXT_FIELD(struct drift, name) },
	{ "path", TEXT_FIELD(struct drift, path) },
	{ "state", TEXT_FIELD(struct drift, state) },
	{ "message", TEXT_FIELD(struct drift, message) },
	{}
};

/* Takes over @message, and adds nothing if that is NULL. */
static void add(struct drifts *drifts, const struct about *about, enum drift_cause cause,
		char *message)
{
	if (!message)
		return;
	drifts->items = grow(drifts->items, drifts->count, sizeof(*drifts->items));
	drifts->items[drifts->count++] = (struct drift) {
		.kind = copy_ascii(about->kind),
		.name = copy_ascii(about->name),
		.path = copy_ascii(about->path),
		.state = format("%s", drift_cause_names[cause]),
		.message = copy_ascii(message),
	};
	free(message);
}

static void glance_at_export(struct entry *entry, const struct export_state *export)
{
	const char *own = gone_disk_id(export) ?: "";
	struct findings *found = &entry->found;

	found->disk_id = *own ? format("%s", own) : NULL;
	if (entry->export.disk_id && *own)
		found->device = format("%s", strcmp(entry->export.disk_id, own) ? "" :
				       export->settings.device);
	else
		found->device = realpath(entry->export.device, NULL) ?:
				format("%s", entry->export.device);
}

static char *join_labels(const struct paths *paths)
{
	char *labels = NULL;

	for (size_t i = 0; i < paths->count; i++) {
		char *label = path_label(&paths->items[i]);

		append_word(&labels, label);
		free(label);
	}
	return labels ?: format("%s", "");
}

static void glance_at_volume(struct entry *entry, const struct volume_state *volume)
{
	notes_keep();
	for (unsigned int i = 0; i < entry->spec.nr_paths; i++) {
		const struct rblk_path_spec *path = &entry->spec.paths[i];
		char **choices = &entry->found.paths[i];

		if (address_is_numeric(path->target.host) &&
		    (!*path->source.host || address_is_numeric(path->source.host)))
			path_resolve(path, choices);
		*choices = *choices ?: join_labels(&volume->paths);
	}
	free(notes_take());
}

static char *explain_difference(struct entry *entry, const struct instance *running)
{
	char *names, *line;

	if (entry->kind == KIND_EXPORT)
		glance_at_export(entry, running->export);
	else
		glance_at_volume(entry, running->volume);
	names = plan_name_differences(entry, running);
	if (!names)
		return NULL;
	line = format("%s %s differs from %s in %s; the next boot or apply follows the file",
		      kind_name(entry->kind), entry->name, entry->path, names);
	free(names);
	return line;
}

static void judge_entry(struct drifts *drifts, struct entry *entry, const struct running *all)
{
	struct about about = { kind_name(entry->kind), entry->name, entry->path };
	const struct instance *running = running_find(all, entry->kind, entry->name);

	if (access(entry->path, R_OK) && errno == EACCES)
		return;
	if (entry->fault) {
		add(drifts, &about, DRIFT_BAD,
		    format("%s %s has a bad file, and will not come up at boot: %s", about.kind,
			   entry->name, entry->fault));
		return;
	}
	if (running)
		add(drifts, &about, DRIFT_DIFFERS, explain_difference(entry, running));
	add(drifts, &about, DRIFT_UNPROVEN, entry_doubt(entry));
}

static void find_removed(struct drifts *drifts, const struct config *config, enum kind kind,
			 const struct running *all)
{
	for (size_t i = 0; i < all->count; i++) {
		const char *name = all->instances[i].name;
		char *path = config_path(config->dir, kind, name);

		if (all->instances[i].kind == kind && config_covers(config, kind, name) &&
		    !config_find(config, kind, name) && origin_is(kind, name, config->dir))
			add(drifts, &(struct about) { kind_name(kind), name, path }, DRIFT_REMOVED,
			    format("%s %s has lost %s, and will not come up at boot",
				   kind_name(kind), name, path));
		free(path);
	}
}

static void find_strays(struct drifts *drifts, const struct config *config, enum kind kind)
{
	for (size_t i = 0; i < config->others[kind].count; i++) {
		const char *file = config->others[kind].items[i];
		char *path = stray_path(config, kind, file);

		if (stray_is_covered(config, kind, file))
			add(drifts, &(struct about) { kind_name(kind), NULL, path }, DRIFT_STRAY,
			    stray_explain(config, kind, file));
		free(path);
	}
}

static void find_misplaced(struct drifts *drifts, const struct config *config)
{
	for (size_t i = 0; i < config->misplaced.count; i++) {
		char *path = format("%s/%s.conf", config->dir, config->misplaced.items[i]);

		add(drifts, &(struct about) { .path = path }, DRIFT_STRAY,
		    config_explain_misplaced(config, i));
		free(path);
	}
}

struct drifts drifts_find(struct config *config, const struct running *running)
{
	struct drifts drifts = {};
	int err;

	key_withhold();
	config->may_lack_keys = true;
	err = config_load(config);
	for (size_t i = 0; i < config->count; i++)
		judge_entry(&drifts, &config->entries[i], running);
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		if (err != -EACCES)
			find_removed(&drifts, config, kind, running);
		find_strays(&drifts, config, kind);
	}
	find_misplaced(&drifts, config);
	config_clear(config);
	return drifts;
}

static void keep_named(struct drifts *drifts, const char *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < drifts->count; i++) {
		if (strcmp(drifts->items[i].name ?: "", name))
			fields_free(drift_fields, &drifts->items[i]);
		else
			drifts->items[kept++] = drifts->items[i];
	}
	drifts->count = kept;
}

/* A file is bad, too, if an earlier one has its device or its id. */
struct drifts drifts_find_named(const char *name, const struct running *running)
{
	struct config own = { CONFIG_DIR, { name, name }, .may_lack_keys = true }, wider = own;
	const struct entry *entry;
	struct drifts drifts;

	key_withhold();
	config_load(&own);
	entry = config_find(&own, KIND_EXPORT, name);
	if (entry && !entry->fault)
		wider.rivals_of = &entry->export;
	drifts = drifts_find(&wider, running);
	keep_named(&drifts, name);
	config_clear(&own);
	return drifts;
}

void drifts_free(struct drifts *drifts)
{
	for (size_t i = 0; i < drifts->count; i++)
		fields_free(drift_fields, &drifts->items[i]);
	free(drifts->items);
}

static bool has_cause(const struct drift *drift, enum drift_cause cause)
{
	return !strcmp(drift->state, drift_cause_names[cause]);
}

void drift_warn(enum kind kind, const char *name)
{
	struct config config = { .dir = CONFIG_DIR };
	struct running running;
	struct drifts drifts;

	config.only[kind] = name;
	running = running_read(config.only);
	drifts = drifts_find(&config, &running);
	for (size_t i = 0; i < drifts.count; i++) {
		const struct drift *drift = &drifts.items[i];

		if (has_cause(drift, DRIFT_DIFFERS) || has_cause(drift, DRIFT_BAD))
			note("%s", drift->message);
	}
	drifts_free(&drifts);
	running_free(&running);
}
