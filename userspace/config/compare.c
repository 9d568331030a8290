// SPDX-License-Identifier: GPL-2.0
#include "config/compare.h"
#include "host/path.h"
#include "util/format.h"

bool compare_choices_meet(const char *choices, const char *others)
{
	char *copy = format("%s", others);
	bool found = false;

	for (char *rest = copy; rest && !found;)
		found = words_have(choices, strsep(&rest, " "), path_texts_match);
	free(copy);
	return found;
}

static bool is_among(const char *choices, const struct path_state *path)
{
	char *label = path_label(path);
	bool found = words_have(choices, label, path_texts_match);

	free(label);
	return found;
}

bool compare_wants_path(const struct entry *entry, const struct path_state *path)
{
	for (unsigned int i = 0; i < entry->spec.nr_paths; i++)
		if (is_among(entry->found.paths[i], path))
			return true;
	return false;
}

bool compare_has_path(const char *choices, const struct paths *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		if (is_among(choices, &paths->items[i]))
			return true;
	return false;
}

bool compare_paths_match(const struct entry *entry, const struct paths *paths)
{
	for (unsigned int i = 0; i < entry->spec.nr_paths; i++)
		if (!compare_has_path(entry->found.paths[i], paths))
			return false;
	return entry->spec.nr_paths == paths->count;
}

static const char *first_unlike_setting(const struct export_settings *wanted,
					const struct export_settings *shown, bool among_lists)
{
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if ((setting->places & (IN_FILE | WHILE_RUNNING)) == IN_FILE &&
		    !setting->names_disk && export_setting_is_list(setting) == among_lists &&
		    !export_setting_matches(setting, wanted, shown))
			return setting->name;
	return NULL;
}

static const char *compare_export(const struct entry *entry, const struct export_settings *shown)
{
	const char *id = entry->export.id ?: entry->found.disk_id;

	if (strcmp(entry->found.device, shown->device))
		return "device";
	if (id ? strcmp(id, shown->id) : !skip_prefix(shown->id, "random-"))
		return "id";
	return first_unlike_setting(&entry->export, shown, false) ?:
	       first_unlike_setting(&entry->export, shown, true);
}

static bool shares_a_path(const struct entry *entry, const struct paths *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		if (compare_wants_path(entry, &paths->items[i]))
			return true;
	return false;
}

/* A volume can take another key, but not give up its own. */
static bool can_be_set(const struct volume_setting *setting, const struct entry *entry)
{
	if (setting->change == CHANGE_KEY)
		return *entry->spec.key || entry->key_gaps.own;
	return setting->change;
}

static const char *first_unlike_option(const struct entry *entry,
				       const struct volume_settings *shown, bool among_limits)
{
	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->differs && !can_be_set(setting, entry) &&
		    setting->is_limit == among_limits && setting->differs(&entry->spec, shown))
			return setting->name;
	return NULL;
}

static const char *compare_volume(const struct entry *entry, const struct volume_state *volume)
{
	/* With no path in common, it may be another target altogether. */
	if (!shares_a_path(entry, &volume->paths))
		return "the target";
	if (strcmp(entry->spec.export, volume->export))
		return "the export";
	return first_unlike_option(entry, &volume->settings, false) ?:
	       first_unlike_option(entry, &volume->settings, true);
}

const char *compare_instance(const struct entry *entry, const struct instance *instance)
{
	if (instance->kind == KIND_EXPORT)
		return compare_export(entry, &instance->export->settings);
	return compare_volume(entry, instance->volume);
}
