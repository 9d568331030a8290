// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <uuid.h>

#include <common/text.h>

#include "kernel/state-file.h"
#include "kernel/state.h"
#include "kernel/suspended.h"
#include "kernel/target.h"
#include "util/file.h"
#include "util/lock.h"
#include "util/message.h"

/* Scripts find every key of a running export and its hosts here too. */
#define BLANK_EXPORT	"{ 'name': null, 'device': null, 'state': 'suspended', 'size': 0,"	\
			"'read_only': false, 'allow': [], 'listen': [], 'id': null,"		\
			"'disk_id': null, 'shared': false, 'priority': false,"			\
			"'disk_group': null, 'cache': 'auto', 'lease': 0, 'key': null,"		\
			"'health': 'unknown', 'stats': null, 'hosts': [] }"
#define BLANK_HOST	"{ 'name': null, 'attachment': null, 'uuid': null, 'host_id': null,"	\
			"'addresses': [], 'read_only': false, 'queues': 0, 'state': 'away',"	\
			"'silent_ms': 0, 'checksum_errors': 0 }"

static char *path_of(const char *id)
{
	char *dir = state_dir_path();
	char *path = format("%s/%s" STATE_FILE_SUFFIX, dir, id);

	free(dir);
	return path;
}

static struct state_file *read_file_of(const char *id)
{
	char *path = path_of(id);
	struct state_file *file = state_file_read(path);

	free(path);
	return file;
}

static void add_id_unless_used(struct json_object *ids, char *file, struct json_object *exports)
{
	char *suffix = strrchr(file, '.');
	struct rblk_reason why;

	if (!suffix || strcmp(suffix, STATE_FILE_SUFFIX))
		return;
	*suffix = '\0';
	if (!rblk_id_check(file, &why) && !state_find(exports, "id", file))
		json_object_array_add(ids, or_exit(json_object_new_string(file)));
}

/* Those with a state file but none of @exports, for json_object_put(). */
static struct json_object *list_unused_ids(struct json_object *exports)
{
	struct json_object *ids = or_exit(json_object_new_array());
	char *dir = state_dir_path();
	struct dirent **entries = NULL;
	int count = scandir(dir, &entries, NULL, versionsort);

	for (int i = 0; i < count; i++) {
		add_id_unless_used(ids, entries[i]->d_name, exports);
		free(entries[i]);
	}
	free(entries);
	free(dir);
	return ids;
}

static void add_number(struct json_object *object, const char *key, u64 number)
{
	json_object_object_add(object, key, or_exit(json_object_new_uint64(number)));
}

static void add_name(struct json_object *object, const u8 field[RBLK_NAME_SIZE])
{
	char name[RBLK_NAME_SIZE];

	rblk_name_from_wire(name, field);
	state_add_text(object, "name", name);
}

/* One that is all zeroes stays null. */
static void add_uuid(struct json_object *object, const char *key, const u8 uuid[RBLK_UUID_SIZE])
{
	char text[UUID_STR_LEN];

	if (uuid_is_null(uuid))
		return;
	uuid_unparse_lower(uuid, text);
	state_add_text(object, key, text);
}

static struct json_object *describe_host(const struct rblk_state_host *record, time_t since)
{
	bool read_only = le32_to_cpu(record->flags) & RBLK_ATTACH_READ_ONLY;
	struct json_object *host = or_exit(json_tokener_parse(BLANK_HOST));
	time_t now = time(NULL);

	add_name(host, record->name);
	add_uuid(host, "uuid", record->uuid);
	add_uuid(host, "host_id", record->host_id);
	json_object_object_add(host, "read_only", or_exit(json_object_new_boolean(read_only)));
	add_number(host, "silent_ms", now > since ? (now - since) * 1000 : 0);
	return host;
}

static struct json_object *describe(const char *id, const struct state_file *file)
{
	struct json_object *export = or_exit(json_tokener_parse(BLANK_EXPORT));
	char *disk_id = or_exit(strndup((const char *)file->disk.own_id, RBLK_ID_SIZE));
	struct rblk_reason why;

	add_name(export, file->disk.export_name);
	state_add_text(export, "id", id);
	state_add_text(export, "disk_id", rblk_id_check(disk_id, &why) ? NULL : disk_id);
	add_number(export, "size", le64_to_cpu(file->disk.sectors) << SECTOR_SHIFT);
	for (unsigned int i = 0; i < file->nr_hosts; i++)
		json_object_array_add(json_object_object_get(export, "hosts"),
				      describe_host(&file->hosts[i], file->written));
	free(disk_id);
	return export;
}

static size_t count_named(struct json_object *exports, const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < json_object_array_length(exports); i++)
		count += !strcmp(state_text(json_object_array_get_idx(exports, i), "name"), name);
	return count;
}

/* unexport takes these names, so each must mean one export. */
static void make_names_unique(struct json_object *suspended, struct json_object *exports)
{
	struct json_object *as_stored = NULL;

	json_object_deep_copy(suspended, &as_stored, NULL);
	or_exit(as_stored);
	for (size_t i = 0; i < json_object_array_length(suspended); i++) {
		struct json_object *export = json_object_array_get_idx(suspended, i);
		const char *name = state_text(export, "name");
		char *other;

		if (*name && !count_named(exports, name) && count_named(as_stored, name) == 1)
			continue;
		other = format("%s", state_text(export, "id"));
		while (count_named(exports, other) || count_named(suspended, other))
			append(&other, "", STATE_FILE_SUFFIX);
		state_add_text(export, "name", other);
		free(other);
	}
	json_object_put(as_stored);
}

struct json_object *suspended_read(struct json_object *exports)
{
	struct json_object *suspended = or_exit(json_object_new_array());
	struct json_object *ids = list_unused_ids(exports);

	for (size_t i = 0; i < json_object_array_length(ids); i++) {
		struct state_file *file = read_file_of(state_item(ids, i));

		if (file && file->nr_hosts)
			json_object_array_add(suspended, describe(state_item(ids, i), file));
		free(file);
	}
	make_names_unique(suspended, exports);
	json_object_put(ids);
	return suspended;
}

struct json_object *suspended_list(void)
{
	struct json_object *exports = state_read_exports();
	struct json_object *suspended = suspended_read(exports);

	json_object_put(exports);
	return suspended;
}

struct json_object *suspended_find(const char *key, const char *value)
{
	struct json_object *suspended = suspended_list();
	struct json_object *found = json_object_get(state_find(suspended, key, value));

	json_object_put(suspended);
	return found;
}

static bool is_idle(const char *id)
{
	struct state_file *file = read_file_of(id);
	bool idle = file && !file->nr_hosts;

	free(file);
	return idle;
}

static bool is_exported(const char *id)
{
	struct json_object *exports = state_read_exports();
	bool found = state_find(exports, "id", id);

	json_object_put(exports);
	return found;
}

/* The lock keeps the disk from being exported, under any name, between look and removal. */
static int remove_file(const char *id, bool (*condition)(const char *id))
{
	char *path = path_of(id);
	struct lock lock;
	int status = lock_take(&lock, "disk", id);

	if (!status && !is_exported(id) && (!condition || condition(id)))
		status = file_remove(path);
	lock_release(&lock);
	free(path);
	return status;
}

int suspended_give_up(const char *id)
{
	return remove_file(id, NULL);
}

int suspended_remove_if_idle(const char *id)
{
	return is_idle(id) ? remove_file(id, is_idle) : EXIT_SUCCESS;
}

int suspended_remove_all_idle(void)
{
	struct json_object *exports = state_read_exports();
	struct json_object *ids = list_unused_ids(exports);
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < json_object_array_length(ids) && !status; i++)
		status = suspended_remove_if_idle(state_item(ids, i));
	json_object_put(ids);
	json_object_put(exports);
	return status;
}
