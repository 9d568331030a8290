// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "config/config.h"
#include "config/origin.h"
#include "config/pending.h"
#include "config/persist.h"
#include "config/running.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/locate.h"
#include "settings/access.h"
#include "util/file.h"
#include "util/folders.h"
#include "util/format.h"
#include "util/ini-edit.h"
#include "util/ini-file.h"
#include "util/message.h"

int persist_check(const char *name, const char *value)
{
	char *line = format("%s = %s", name, value);
	int status = EXIT_SUCCESS;

	if (!ini_file_can_hold(line))
		status = fail("cannot store '%s': %s", make_printable(line),
			      "it is too long for a line, or would not read back; see rblk.conf(5)");
	free(line);
	return status;
}

int persist_add(char **text, const char *name, const char *value)
{
	if (!value)
		return EXIT_SUCCESS;
	if (persist_check(name, value))
		return EXIT_FAILURE;
	append(text, "\n", name);
	append(text, " = ", value);
	return EXIT_SUCCESS;
}

/* Links are kept, since they may be what lasts. Returns a string for the caller to free. */
static char *absolute(const char *path)
{
	char *folder, *result;

	if (*path == '/')
		return format("%s", path);
	folder = get_current_dir_name();
	if (!folder)
		exit(fail("cannot find the current folder: %s", strerror(errno)));
	result = format("%s/%s", folder, path);
	free(folder);
	return result;
}

/* What names no file is not quoted, in case it is the key itself. */
int persist_locate_key(const char *given, char **path)
{
	struct stat info;

	*path = absolute(given);
	if (stat(*path, &info))
		return fail("cannot find a key file to store: %s", strerror(errno));
	if (!S_ISREG(info.st_mode) || skip_prefix(*path, "/dev/") || skip_prefix(*path, "/proc/"))
		return fail("the next boot needs a key in a file that is there then, not in %s",
			    given);
	return EXIT_SUCCESS;
}

static int add_key(char **text, const char *given)
{
	char *path = NULL;
	int status;

	if (!given)
		return EXIT_SUCCESS;
	status = persist_locate_key(given, &path) ?: persist_add(text, "key", path);
	free(path);
	return status;
}

/* The caller frees *@line, even after a failure. */
static int spell_grant(const char *grant, locate_key_fn locate, const void *context, char **line)
{
	size_t length = 0;
	const char *file = access_find_key_file(grant, &length);
	char *given, *path = NULL;
	int status;

	if (!file) {
		*line = format("%s", grant);
		return EXIT_SUCCESS;
	}
	given = or_exit(strndup(file, length));
	status = locate(context, given, &path);
	if (!status && strchr(path, ','))
		status = fail("cannot store %s in a grant, since it has a comma", path);
	if (!status)
		*line = format("%.*s%s%s", (int)(file - grant), grant, path, file + length);
	free(path);
	free(given);
	return status;
}

int persist_grants(const char *grants, locate_key_fn locate, const void *context,
		   struct strings *lines)
{
	char *copy = format("%s", grants);
	int status = EXIT_SUCCESS;

	for (char *rest = copy; rest && !status;) {
		char *line = NULL;

		status = spell_grant(trim(strsep(&rest, ",")), locate, context, &line) ?:
			 persist_check("allow", line);
		if (!status)
			strings_add(lines, line);
		free(line);
	}
	free(copy);
	return status;
}

static int locate_typed_key(const void *unused, const char *given, char **path)
{
	return persist_locate_key(given, path);
}

static int add_value(char **text, const struct export_setting *setting, const char *given)
{
	struct strings lines = {};
	int status;

	if (setting->form == FORM_PLAIN)
		return persist_add(text, setting->name, given);
	if (setting->form == FORM_KEY)
		return add_key(text, given);
	status = persist_grants(given, locate_typed_key, NULL, &lines);
	for (size_t i = 0; i < lines.count && !status; i++)
		status = persist_add(text, setting->name, lines.items[i]);
	strings_free(&lines);
	return status;
}

static int add_settings(char **text, const struct typed_settings *typed, bool are_lists)
{
	const struct export_setting *setting;
	int status = EXIT_SUCCESS;

	for (setting = export_setting_table; setting->name; setting++) {
		const struct strings *values = &typed->values[export_setting_index(setting)];

		if (!(setting->places & IN_FILE) || setting->names_disk ||
		    export_setting_is_list(setting) != are_lists)
			continue;
		for (size_t i = 0; i < values->count && !status; i++)
			status = add_value(text, setting, values->items[i]);
	}
	return status;
}

int persist_add_typed(char **text, const struct typed_settings *typed)
{
	return add_settings(text, typed, true) ?: add_settings(text, typed, false);
}

static bool is_unique(const char *disk_id)
{
	char *device = NULL;
	int status;

	notes_keep();
	status = locate_disk(disk_id, ANY_ARRIVAL, &device);
	free(notes_take());
	free(device);
	return !status;
}

static int refuse_kernel_name(const char *path, const char *disk_id)
{
	note("--persist cannot store %s: another disk may get that name, and %s", path,
	     disk_id ? "another has its id" : "it has no id of its own to tell it by");
	return fail("give a link that always leads to this disk, as in /dev/disk/by-path, %s",
		    "or export a GPT partition or a logical volume on it");
}

/* A kernel name is stored only as the first place to look for the disk's id. */
static int add_device(char **text, const char *given, const char *canonical, const char *disk_id)
{
	char *path = absolute(given);
	bool is_passing = locate_is_kernel_name(path);
	char *link = is_passing ? blockdev_lasting_link(canonical) : NULL;
	int status;

	if (is_passing && !link && (!disk_id || !is_unique(disk_id)))
		status = refuse_kernel_name(path, disk_id);
	else
		status = persist_add(text, "device", link ?: is_passing ? canonical : path);
	free(link);
	free(path);
	return status;
}

/* With an id of the user's choice, the disk's own still tells it from another. */
static int add_disk(char **text, const char *given, const struct export_settings *settings)
{
	char *disk_id;
	int status;

	if (!settings->id)
		return fail("%s has no lasting identity; --persist needs --id, %s",
			    settings->device, "and a link that always leads to this disk");
	disk_id = diskid_derive(settings->device);
	status = add_device(text, given, settings->device, disk_id) ?:
		 persist_add(text, "id", settings->id);
	if (!status && strcmp(disk_id ?: "", settings->id))
		status = persist_add(text, "disk-id", disk_id ?: NO_DISK_ID);
	free(disk_id);
	return status;
}

/* Returns whether @text is good. Either way, call entry_free(). */
static bool try_text(struct entry *entry, enum kind kind, const char *name, const char *text)
{
	*entry = (struct entry) {
		.kind = kind,
		.name = format("%s", name),
		.path = config_path(CONFIG_DIR, kind, name),
	};
	return !entry_parse(entry, text);
}

/* The other file's path may be out of date, and its id lead to this disk all the same. */
static const char *find_clash(const struct entry *other, const struct entry *entry)
{
	if (entry->export.disk_id && !strcmp(other->export.disk_id ?: "", entry->export.disk_id) &&
	    is_unique(entry->export.disk_id))
		return "device";
	return config_find_clash(other, entry);
}

/* Which of the two came up at the next boot would be chance. */
static int check_no_clash(const char *name, const char *text)
{
	struct entry entry;
	struct config config = {
		.dir = CONFIG_DIR, .only[KIND_EXPORT] = name, .rivals_of = &entry.export,
	};
	int status = EXIT_SUCCESS;

	if (!try_text(&entry, KIND_EXPORT, name, text))
		status = fail("cannot store %s", entry.fault);
	config_load(&config);
	for (size_t i = 0; i < config.count && !status; i++) {
		const struct entry *other = &config.entries[i];
		const char *clash = find_clash(other, &entry);

		if (clash && strcmp(other->name, name))
			status = fail("%s has the same %s; 'rblk unexport %s --forget' removes it",
				      other->path, clash, other->name);
	}
	config_clear(&config);
	entry_free(&entry);
	return status;
}

int persist_describe_export(const char *name, const char *device,
			    const struct export_settings *settings,
			    const struct typed_settings *typed, char **text)
{
	*text = format("[export]");
	return add_disk(text, device, settings) ?:
	       persist_add_typed(text, typed) ?:
	       check_no_clash(name, *text);
}

int persist_describe_volume(const char *spec_text, const struct rblk_spec *spec,
			    const char *key_file, char **text)
{
	char *copy, *kept = NULL;
	int status;

	if (*spec->key)
		return misuse("keyrings are empty at boot: --persist needs --key FILE, not key=");

	/* The id has a line of its own, and the file's name is the volume's. */
	copy = format("%s", spec_text);
	for (char *rest = trim(copy); rest;) {
		const char *part = strsep(&rest, ",");

		if (!skip_prefix(part, "id=") && !skip_prefix(part, "as="))
			append(&kept, ",", part);
	}
	*text = format("[volume]");
	status = persist_add(text, "spec", kept) ?: add_key(text, key_file);
	free(kept);
	free(copy);
	return status;
}

static void copy_setting(char **old, const char *text, const char *name)
{
	struct strings values = ini_edit_values(text, name);

	ini_edit_set_all(old, name, &values);
	strings_free(&values);
}

/* Gives *@old the settings of @text in place of its own. Returns false if it has none. */
static bool merge(char **old, const char *text)
{
	struct strings before = ini_edit_names(*old), after = ini_edit_names(text);
	bool has_settings = before.count;

	for (size_t i = 0; has_settings && i < after.count; i++)
		copy_setting(old, text, after.items[i]);
	for (size_t i = 0; i < before.count; i++)
		if (strings_find(&after, before.items[i]) < 0)
			copy_setting(old, text, before.items[i]);
	strings_free(&after);
	strings_free(&before);
	return has_settings;
}

int persist_write(enum kind kind, const char *name, const char *text)
{
	char *path = config_path(CONFIG_DIR, kind, name), *old;
	struct entry merged = {};
	int status;

	notes_keep();
	ini_file_load(path, &old);
	free(notes_take());
	if (old && merge(&old, text) && try_text(&merged, kind, name, old))
		status = file_store(path, old);
	else
		status = file_replace(path, text);
	if (!status)
		origin_record(kind, name, CONFIG_DIR);
	pending_clear(kind, name);
	entry_free(&merged);
	free(old);
	free(path);
	return status;
}

int persist_forget(enum kind kind, const char *name)
{
	char *path = config_path(CONFIG_DIR, kind, name);
	int status = file_remove(path);

	pending_clear(kind, name);
	free(path);
	return status;
}

bool persist_is_pending(enum kind kind, const char *name)
{
	struct rblk_reason why;
	bool is_pending;
	char *path;

	if (rblk_name_check(name, &why))
		return false;
	path = config_path(CONFIG_DIR, kind, name);
	is_pending = !access(path, F_OK) && !is_running(kind, name);
	free(path);
	return is_pending;
}

bool persist_names_other_disk(const char *name, const char *device)
{
	char *path = config_path(CONFIG_DIR, KIND_EXPORT, name), *text;
	struct strings devices = {};
	bool is_other;

	notes_keep();
	is_other = !ini_file_load(path, &text);
	free(notes_take());
	if (text)
		devices = ini_edit_values(text, "device");
	if (devices.count)
		is_other = blockdev_number(devices.items[0]) != blockdev_number(device);
	strings_free(&devices);
	free(text);
	free(path);
	return is_other;
}

void persist_remind(enum kind kind, const char *name)
{
	if (persist_is_pending(kind, name))
		note("%s has a file in " CONFIG_DIR ", so the next boot or apply brings it up; %s",
		     name, "--forget removes that");
}
