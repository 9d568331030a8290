// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "blockdev.h"
#include "config.h"
#include "diskid.h"
#include "file.h"
#include "ini-file.h"
#include "message.h"
#include "pending.h"
#include "persist.h"
#include "setting.h"
#include "state.h"

int persist_add(char **text, const char *name, const char *value)
{
	int status = EXIT_SUCCESS;
	char *line;

	if (!value)
		return EXIT_SUCCESS;
	line = format("%s = %s", name, value);
	if (ini_file_can_hold(line))
		append(text, "\n", line);
	else
		status = fail("--persist cannot store '%s': %s", line,
			      "it is too long for a line, or would not read back; see rblk.conf(5)");
	free(line);
	return status;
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
static int locate_key(const char *given, char **path)
{
	struct stat info;

	*path = absolute(given);
	if (stat(*path, &info))
		return fail("--persist cannot find a key file: %s", strerror(errno));
	if (!S_ISREG(info.st_mode) || skip_prefix(*path, "/dev/") || skip_prefix(*path, "/proc/"))
		return fail("--persist needs a key in a file that is there at boot, not in %s",
			    given);
	return EXIT_SUCCESS;
}

static int add_key(char **text, const char *given)
{
	char *path = NULL;
	int status;

	if (!given)
		return EXIT_SUCCESS;
	status = locate_key(given, &path) ?: persist_add(text, "key", path);
	free(path);
	return status;
}

static int add_grant(char **text, const char *grant)
{
	char *given, *path = NULL, *whole;
	size_t length = 0;
	const char *file;
	int status;

	file = setting_find_key_file(grant, &length);
	if (!file)
		return persist_add(text, "allow", grant);

	given = or_exit(strndup(file, length));
	status = locate_key(given, &path);
	if (!status && strchr(path, ','))
		status = fail("--persist cannot store %s in a grant, since it has a comma", path);
	whole = format("%.*s%s%s", (int)(file - grant), grant, path, file + length);
	status = status ?: persist_add(text, "allow", whole);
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
		status = add_grant(text, strsep(&rest, ","));
	free(copy);
	return status;
}

/* The kernel may name its disks in another order at the next boot. */
static int add_device(char **text, const char *given, const char *canonical)
{
	char *path = absolute(given);
	char *link = strcmp(path, canonical) ? NULL : blockdev_lasting_link(canonical);
	int status = persist_add(text, "device", link ?: path);

	free(link);
	free(path);
	return status;
}

/* With an id of the user's choice, the disk's own still tells it from another. */
static int add_ids(char **text, const struct export_settings *settings)
{
	char *disk_id;
	int status;

	if (!settings->id)
		return fail("%s has no lasting identity; --persist needs --id, %s",
			    settings->device, "and a path that always leads to this disk");
	disk_id = diskid_derive(settings->device);
	status = persist_add(text, "id", settings->id);
	if (!status && strcmp(disk_id ?: "", settings->id))
		status = persist_add(text, "disk-id", disk_id ?: NO_DISK_ID);
	free(disk_id);
	return status;
}

int persist_describe_export(const struct arguments *args, const struct export_settings *settings,
			    char **text)
{
	int status;

	*text = format("[export]");
	status = add_device(text, args->operands[1], settings->device) ?: add_ids(text, settings);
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
	       persist_add(text, "lease", settings->lease);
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

int persist_write(enum kind kind, const char *name, const char *text)
{
	char *path = config_path(CONFIG_DIR, kind, name);
	int status = file_replace(path, text);

	pending_clear(kind, name);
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
