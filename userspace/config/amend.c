// SPDX-License-Identifier: GPL-2.0
/*
 * Only the result must be a good file: the change may be what mends it, as when
 * the file of the key that it retires has been deleted already.
 */
#include <unistd.h>

#include "config/amend.h"
#include "config/compare.h"
#include "config/persist.h"
#include "host/key.h"
#include "host/path.h"
#include "settings/access.h"
#include "settings/volume.h"
#include "util/file.h"
#include "util/format.h"
#include "util/ini-edit.h"
#include "util/ini-file.h"
#include "util/message.h"

/* Returns what is wrong with @text, for the caller to free, or NULL. */
static char *find_fault(const struct amendment *file, const char *text)
{
	struct entry entry = {
		.kind = file->kind,
		.name = format("%s", file->name),
		.path = format("%s", file->path),
	};
	char *fault = entry_parse(&entry, text) ? format("%s", entry.fault) : NULL;

	entry_free(&entry);
	return fault;
}

/* A fault that was there before has the line number that its owner sees. */
static int require_good(const struct amendment *file)
{
	char *fault = find_fault(file, file->text), *earlier;

	if (!fault)
		return EXIT_SUCCESS;
	earlier = find_fault(file, file->original);
	if (earlier)
		note("%s", earlier);
	else
		note("the change would spoil %s", fault);
	free(earlier);
	free(fault);
	return EXIT_FAILURE;
}

/* Returns the setting's values joined by commas, for the caller to free, or NULL. */
static char *read_setting(const char *text, const char *name)
{
	struct strings values = ini_edit_values(text, name);
	char *joined = NULL;

	for (size_t i = 0; i < values.count; i++)
		append(&joined, ",", values.items[i]);
	strings_free(&values);
	return joined;
}

static int write_setting(struct amendment *file, const char *name, const char *value)
{
	int status = persist_check(name, value);

	if (!status)
		ini_edit_set(&file->text, name, value);
	return status;
}

/* Takes over @path, and returns it if that file has the key @name. */
static char *if_has_key(char *path, const char *name)
{
	char its_name[RBLK_NAME_SIZE], *checked = NULL;
	bool has_it;

	notes_keep();
	has_it = path && !persist_locate_key(path, &checked) && !key_load(path, its_name) &&
		 !strcmp(its_name, name);
	free(notes_take());
	free(checked);
	if (has_it)
		return path;
	free(path);
	return NULL;
}

/* Returns the path for the caller to free, or NULL. */
static char *find_named_key(const struct amendment *file, const char *name)
{
	char *path = if_has_key(read_setting(file->original, "key"), name);
	char *grants = read_setting(file->original, "allow");

	for (char *rest = grants; rest && !path;) {
		size_t length = 0;
		const char *key = access_find_key_file(trim(strsep(&rest, ",")), &length);

		if (key)
			path = if_has_key(or_exit(strndup(key, length)), name);
	}
	free(grants);
	return path ?: if_has_key(format(CLUSTER_KEY_FILE), name);
}

/* @given is a file, or the name of a key that the export has. */
static int locate_key(const void *context, const char *given, char **path)
{
	const struct amendment *file = context;

	*path = strchr(given, '/') ? NULL : find_named_key(file, given);
	if (*path)
		return EXIT_SUCCESS;
	if (access(given, F_OK))
		return fail("no key file of %s holds the key named %s; give its file", file->path,
			    given);
	return persist_locate_key(given, path);
}

/* A file with a key and no grants admits any address, and must now say so. */
static int remove_key(struct amendment *file)
{
	char *grants = read_setting(file->text, "allow"), *key = read_setting(file->text, "key");

	if (key && !grants)
		ini_edit_set(&file->text, "allow", "any");
	if (key)
		ini_edit_set(&file->text, "key", NO_KEY);
	free(key);
	free(grants);
	return EXIT_SUCCESS;
}

static int amend_key(struct amendment *file, const char *option, const char *value)
{
	char *path;
	int status;

	if (key_is_none(value))
		return remove_key(file);
	status = locate_key(file, value, &path) ?: write_setting(file, option, path);
	free(path);
	return status;
}

static int amend_grants(struct amendment *file, const char *option, const char *value)
{
	struct strings lines = {};
	int status = persist_grants(value, locate_key, file, &lines);

	if (!status)
		ini_edit_set_all(&file->text, option, &lines);
	strings_free(&lines);
	return status;
}

/* Returns the SPEC for the caller to free, or NULL, having said why, if there is none. */
static char *read_spec(const struct amendment *file)
{
	char *spec = read_setting(file->text, "spec");

	if (spec && strchr(spec, '/'))
		return spec;
	free(spec);
	require_good(file);
	return NULL;
}

/* Returns @spec with @assignment for @option, or if that is NULL without it. Cuts up @spec. */
static char *edit_spec(char *spec, const char *option, const char *assignment)
{
	bool is_placed = !assignment;
	char *changed = NULL;

	for (char *rest = trim(spec); rest;) {
		const char *part = strsep(&rest, ",");
		bool is_it = rblk_spec_names_option(part, option);

		if (!is_it || assignment)
			append(&changed, ",", is_it ? assignment : part);
		is_placed |= is_it;
	}
	if (!is_placed)
		append(&changed, ",", assignment);
	return changed;
}

/* The SPEC may have named a key of some keyring, which excludes a line for one. */
static int amend_volume_key(struct amendment *file, const char *option, const char *value)
{
	char *spec = read_spec(file), *changed, *path = NULL;
	int status = EXIT_SUCCESS;
	size_t length;

	if (!spec)
		return EXIT_FAILURE;
	length = strlen(trim(spec));
	changed = edit_spec(spec, option, NULL);
	if (strlen(changed) != length)
		status = write_setting(file, "spec", changed);
	status = status ?: persist_locate_key(value, &path) ?: write_setting(file, option, path);
	free(path);
	free(changed);
	free(spec);
	return status;
}

static int amend_policy(struct amendment *file, const char *option, const char *value)
{
	char *spec = read_spec(file), *changed, *assignment;
	int status;

	if (!spec)
		return EXIT_FAILURE;
	assignment = format("%s=%s", option, value);
	changed = edit_spec(spec, option, trim(assignment));
	status = write_setting(file, "spec", changed);
	free(assignment);
	free(changed);
	free(spec);
	return status;
}

static int resolve(const char *text, char **choices)
{
	struct rblk_path_spec path;
	struct rblk_reason why;

	if (rblk_spec_parse_path(text, &path, &why))
		return fail("%s", why.text);
	return path_resolve(&path, choices);
}

/* The file may have a host's name for the address that was typed, or the reverse. */
static int compare_paths(const char *a, const char *b, bool *same)
{
	char *choices_a = NULL, *choices_b = NULL;
	int status = resolve(a, &choices_a) ?: resolve(b, &choices_b);

	*same = !status && compare_choices_meet(choices_a, choices_b);
	free(choices_b);
	free(choices_a);
	return status;
}

/* Cuts up @paths, and adds all that are not @unwanted to *@kept. */
static int sift_paths(char *paths, const char *unwanted, char **kept, bool *found)
{
	int status = EXIT_SUCCESS;

	*found = false;
	while (paths && !status) {
		const char *path = strsep(&paths, "+");
		bool same = false;

		if (!*found)
			status = compare_paths(path, unwanted, &same);
		if (!same)
			append(kept, "+", path);
		*found |= same;
	}
	return status;
}

static int write_paths(struct amendment *file, const char *paths, const char *rest)
{
	char *spec;
	int status;

	if (!paths)
		return fail("that is the last path in %s; add another first", file->path);
	spec = format("%s/%s", paths, rest);
	status = write_setting(file, "spec", spec);
	free(spec);
	return status;
}

static int amend_paths(struct amendment *file, enum volume_change change, const char *value)
{
	char *spec = read_spec(file), *rest = spec, *kept = NULL, *copy;
	bool adds = change == CHANGE_ADD_PATH, is_there;
	int status;

	if (!spec)
		return EXIT_FAILURE;
	copy = format("%s", value);
	status = sift_paths(trim(strsep(&rest, "/")), value, &kept, &is_there);
	if (adds)
		append(&kept, "+", trim(copy));
	if (!status && adds != is_there)
		status = write_paths(file, kept, rest);
	free(copy);
	free(kept);
	free(spec);
	return status;
}

static int amend_export(struct amendment *file, const struct export_setting *setting,
			const char *value)
{
	if (setting->form == FORM_KEY)
		return amend_key(file, setting->name, value);
	if (setting->form == FORM_GRANTS)
		return amend_grants(file, setting->name, value);
	return write_setting(file, setting->name, value);
}

static int amend_volume(struct amendment *file, const struct volume_setting *setting,
			const char *value)
{
	if (setting->change == CHANGE_POLICY)
		return amend_policy(file, setting->name, value);
	if (setting->change == CHANGE_KEY)
		return amend_volume_key(file, setting->name, value);
	return amend_paths(file, setting->change, value);
}

int amend_option(struct amendment *file, const char *option, const char *value)
{
	const struct export_setting *of_export = export_setting_find_live(option);
	const struct volume_setting *of_volume = volume_setting_find_live(option);

	if (!file->path)
		return EXIT_SUCCESS;
	file->is_amended = true;
	if (file->kind == KIND_EXPORT && of_export && (of_export->places & IN_FILE))
		return amend_export(file, of_export, value);
	if (file->kind == KIND_VOLUME && of_volume)
		return amend_volume(file, of_volume, value);
	return fail("%s cannot hold %s", file->path, option);
}

int amend_open(struct amendment *file, enum kind kind, const char *name, const char *path)
{
	struct strings names;
	bool can_be_edited;

	*file = (struct amendment) { kind, name };
	if (ini_file_load(path, &file->original))
		return EXIT_FAILURE;
	file->path = format("%s", path);
	file->stored = format("%s", file->original);
	amend_restart(file);

	names = ini_edit_names(file->text);
	can_be_edited = names.count;
	strings_free(&names);
	return can_be_edited ? EXIT_SUCCESS : require_good(file);
}

int amend_store(struct amendment *file)
{
	if (!file->path)
		return EXIT_SUCCESS;
	if (file->is_amended && require_good(file))
		return EXIT_FAILURE;
	if (!strcmp(file->text, file->stored))
		return EXIT_SUCCESS;
	if (file_store(file->path, file->text))
		return EXIT_FAILURE;
	free(file->stored);
	file->stored = format("%s", file->text);
	return EXIT_SUCCESS;
}

void amend_restart(struct amendment *file)
{
	free(file->text);
	file->text = file->path ? format("%s", file->original) : NULL;
	file->is_amended = false;
}

void amend_close(struct amendment *file)
{
	free(file->text);
	free(file->stored);
	free(file->original);
	free(file->path);
}
