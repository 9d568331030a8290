// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "config/config.h"
#include "config/origin.h"
#include "config/pending.h"
#include "config/persist.h"
#include "config/setting.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/locate.h"
#include "kernel/state.h"
#include "util/file.h"
#include "util/folders.h"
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

int persist_grant_with(const char *grant, const char *key_path, char **result)
{
	size_t length = 0;
	const char *file = setting_find_key_file(grant, &length);

	*result = format("%.*s%s%s", (int)(file - grant), grant, key_path, file + length);
	if (strchr(key_path, ','))
		return fail("cannot store %s in a grant, since it has a comma", key_path);
	return EXIT_SUCCESS;
}

static int add_grant(char **text, const char *grant)
{
	char *given, *path = NULL, *whole = NULL;
	size_t length = 0;
	const char *file;
	int status;

	file = setting_find_key_file(grant, &length);
	if (!file)
		return persist_add(text, "allow", grant);

	given = or_exit(strndup(file, length));
	status = persist_locate_key(given, &path) ?:
		 persist_grant_with(grant, path, &whole) ?:
		 persist_add(text, "allow", whole);
	free(whole);
	free(path);
	free(given);
	return status;
}

static int add_grants(char **text, const char *grants)
{
	char *copy = format("%s", grants);
	int status = EXIT_SUCCESS;

	for (char *rest = copy; rest && !status;)
		status = add_grant(text, trim(strsep(&rest, ",")));
	free(copy);
	return status;
}

static bool is_unique(const char *disk_id)
{
	char *device = NULL;
	int status;

	notes_hold();
	status = locate_disk(disk_id, 0, &device);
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
	if (entry->disk_id && !strcmp(other->disk_id ?: "", entry->disk_id) &&
	    is_unique(entry->disk_id))
		return "device";
	return config_find_clash(other, entry);
}

/* Which of the two came up at the next boot would be chance. */
static int check_no_clash(const char *name, const char *text)
{
	struct config config = { .dir = CONFIG_DIR };
	int status = EXIT_SUCCESS;
	struct entry entry;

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

int persist_describe_export(const struct arguments *args, const struct export_settings *settings,
			    char **text)
{
	int status;

	*text = format("[export]");
	status = add_disk(text, args->operands[1], settings);
	for (size_t i = 0; i < args->allow.count && !status; i++)
		status = add_grants(text, args->allow.items[i]);
	for (size_t i = 0; i < args->listen.count && !status; i++)
		status = persist_add(text, "listen", args->listen.items[i]);
	return status ?:
	       add_key(text, args->key) ?:
	       persist_add(text, "read-only", settings->read_only ? "yes" : NULL) ?:
	       persist_add(text, "shared", settings->shared ? "yes" : NULL) ?:
	       persist_add(text, "priority", settings->priority ? "yes" : NULL) ?:
	       persist_add(text, "cache", settings->cache) ?:
	       persist_add(text, "lease", args->lease) ?:
	       check_no_clash(settings->name, *text);
}

int persist_describe_volume(const struct arguments *args, const struct rblk_spec *spec,
			    char **text)
{
	char *copy, *kept = NULL;
	int status;

	if (*spec->key)
		return misuse("keyrings are empty at boot: --persist needs --key FILE, not key=");

	/* The id has a line of its own, and the file's name is the volume's. */
	copy = format("%s", args->operands[0]);
	for (char *rest = trim(copy); rest;) {
		const char *part = strsep(&rest, ",");

		if (!skip_prefix(part, "id=") && !skip_prefix(part, "as="))
			append(&kept, ",", part);
	}
	*text = format("[volume]");
	status = persist_add(text, "spec", kept) ?: add_key(text, args->key);
	free(kept);
	free(copy);
	return status;
}

/* Gives *@old the settings of @text in place of its own. Returns false if it has none. */
static bool merge(char **old, const char *text)
{
	struct json_object *before = ini_edit_values(*old), *after = ini_edit_values(text);
	struct json_object *none = or_exit(json_object_new_array());
	bool has_settings = before && json_object_object_length(before);
	struct json_object_iter each;

	if (has_settings) {
		json_object_object_foreachC(after, each)
			ini_edit_set_all(old, each.key, each.val);
		json_object_object_foreachC(before, each)
			if (!json_object_object_get(after, each.key))
				ini_edit_set_all(old, each.key, none);
	}
	json_object_put(none);
	json_object_put(after);
	json_object_put(before);
	return has_settings;
}

int persist_write(enum kind kind, const char *name, const char *text)
{
	char *path = config_path(CONFIG_DIR, kind, name), *old;
	struct entry merged = {};
	int status;

	notes_hold();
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
	struct json_object *running;
	struct rblk_reason why;
	bool is_pending;
	char *path;

	if (rblk_name_check(name, &why))
		return false;
	running = kind == KIND_EXPORT ? state_read_exports() : state_read_volumes();
	path = config_path(CONFIG_DIR, kind, name);
	is_pending = !access(path, F_OK) && !state_find(running, "name", name);
	free(path);
	json_object_put(running);
	return is_pending;
}

void persist_remind(enum kind kind, const char *name)
{
	if (persist_is_pending(kind, name))
		note("%s has a file in " CONFIG_DIR ", so the next boot or apply brings it up; %s",
		     name, "--forget removes that");
}
