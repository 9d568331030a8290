// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "config/config.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/ini-file.h"
#include "util/message.h"

#define SUFFIX	".conf"

char *config_path(const char *dir, enum kind kind, const char *name)
{
	return format("%s/%ss/%s" SUFFIX, dir, kind_name(kind), name);
}

/* @others may be NULL. */
static int list_folder(const char *folder, struct strings *names, struct strings *others)
{
	struct strings files = {};
	int err = folder_list(folder, &files);

	strings_sort(&files);
	for (size_t i = 0; i < files.count; i++) {
		const char *file = files.items[i];

		if (!strcmp(strrchr(file, '.') ?: "", SUFFIX))
			strings_add_part(names, file, strlen(file) - strlen(SUFFIX));
		else if (others)
			strings_add(others, file);
	}
	strings_free(&files);
	return err == -ENOENT ? 0 : err;
}

int config_list_folder(const char *folder, struct strings *names)
{
	return list_folder(folder, names, NULL);
}

static int list_kind(const char *dir, enum kind kind, struct strings *names,
		     struct strings *others)
{
	char *folder = format("%s/%ss", dir, kind_name(kind));
	int err = list_folder(folder, names, others);

	free(folder);
	return err;
}

int config_list(const char *dir, enum kind kind, struct strings *names)
{
	return list_kind(dir, kind, names, NULL);
}

bool config_covers_all(const struct config *config)
{
	return !config->only[KIND_EXPORT] && !config->only[KIND_VOLUME];
}

bool config_covers(const struct config *config, enum kind kind, const char *name)
{
	return config_covers_all(config) ||
	       (config->only[kind] && !strcmp(config->only[kind], name));
}

const struct entry *config_find(const struct config *config, enum kind kind, const char *name)
{
	ssize_t index = map_find(&config->by_name[kind], name);

	return index < 0 ? NULL : &config->entries[index];
}

static bool are_set_alike(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

/* Where both files give their disk's id, a path that they share has merely been reused. */
static bool have_one_device(const struct entry *a, const struct entry *b)
{
	if (a->export.disk_id && b->export.disk_id && strcmp(a->export.disk_id, b->export.disk_id))
		return false;
	return are_set_alike(a->export.device, b->export.device);
}

/* As when a file was copied, and only partly edited */
const char *config_find_clash(const struct entry *a, const struct entry *b)
{
	if (have_one_device(a, b))
		return "device";
	return are_set_alike(a->export.id, b->export.id) ? "id" : NULL;
}

/* Notes that the last entry has @value, which may be NULL. Returns whether an earlier one has. */
static bool is_repeated(struct config *config, const char *value)
{
	size_t last = config->count - 1;

	return value && map_add(&config->by_disk, value, last) != last;
}

static void check_unique(struct config *config, struct entry *last)
{
	bool repeats_device = is_repeated(config, last->export.device);

	if (!is_repeated(config, last->export.id) && !repeats_device)
		return;
	for (const struct entry *other = config->entries; other < last && !last->fault; other++) {
		const char *clash = config_find_clash(other, last);

		if (clash)
			last->fault = format("%s: the export %s has the same %s", last->path,
					     other->name, clash);
	}
}

static void load_file(struct config *config, enum kind kind, const char *name)
{
	struct rblk_reason why;
	struct entry *entry;

	config->entries = grow(config->entries, config->count, sizeof(*entry));
	map_add(&config->by_name[kind], name, config->count);
	entry = &config->entries[config->count++];
	*entry = (struct entry) {
		.kind = kind,
		.name = format("%s", name),
		.path = config_path(config->dir, kind, name),
		.key_gaps.are_allowed = config->may_lack_keys,
	};
	if (rblk_name_check(name, &why))
		entry->fault = format("%s: %s", entry->path, why.text);
	else
		entry_read(entry);
	check_unique(config, entry);
}

static bool mentions(const char *text, const char *value)
{
	return value && strstr(text, value);
}

/* Files are edited by hand, so no index of them could be trusted. But few need parsing. */
static bool may_be_rival(const struct config *config, const char *name)
{
	const struct export_settings *disk = config->rivals_of;
	char *path = config_path(config->dir, KIND_EXPORT, name), *text;
	bool found;

	notes_keep();
	found = !ini_file_load(path, &text) &&
		(mentions(text, disk->device) || mentions(text, disk->id) ||
		 mentions(text, disk->disk_id));
	free(notes_take());
	free(text);
	free(path);
	return found;
}

static int load_kind(struct config *config, enum kind kind)
{
	struct strings names = {};
	int err = list_kind(config->dir, kind, &names, &config->others[kind]);

	for (size_t i = 0; i < names.count; i++)
		if (config_covers(config, kind, names.items[i]) ||
		    (kind == KIND_EXPORT && config->rivals_of &&
		     may_be_rival(config, names.items[i])))
			load_file(config, kind, names.items[i]);
	strings_free(&names);
	return err;
}

int config_load(struct config *config)
{
	int err = 0;

	if (access(config->dir, X_OK))
		return -errno;
	if (config_covers_all(config))
		list_folder(config->dir, &config->misplaced, NULL);
	for (enum kind kind = 0; kind < NR_KINDS && !err; kind++)
		err = load_kind(config, kind);
	return err;
}

char *config_explain_misplaced(const struct config *config, size_t index)
{
	return format("%s/%s" SUFFIX " belongs in exports/ or volumes/ there", config->dir,
		      config->misplaced.items[index]);
}

int config_read(struct config *config)
{
	int err = config_load(config);
	int status = EXIT_SUCCESS;

	if (err)
		return fail("cannot read %s, or a folder in it: %s", config->dir, strerror(-err));
	/* To pass over such a file would remove what it was meant to keep. */
	for (size_t i = 0; i < config->misplaced.count; i++) {
		char *line = config_explain_misplaced(config, i);

		status = fail("%s", line);
		free(line);
	}
	for (size_t i = 0; i < config->count; i++)
		if (config->entries[i].fault)
			status = fail("%s", config->entries[i].fault);
	return status;
}

void config_clear(struct config *config)
{
	for (size_t i = 0; i < config->count; i++)
		entry_free(&config->entries[i]);
	free(config->entries);
	config->entries = NULL;
	config->count = 0;
	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		strings_free(&config->others[kind]);
		map_free(&config->by_name[kind]);
	}
	map_free(&config->by_disk);
	strings_free(&config->misplaced);
}
