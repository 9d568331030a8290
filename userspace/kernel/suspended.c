// SPDX-License-Identifier: GPL-2.0
#include <uuid.h>

#include <common/text.h>

#include "kernel/index.h"
#include "kernel/state-file.h"
#include "kernel/suspended.h"
#include "kernel/target.h"
#include "util/attr.h"
#include "util/file.h"
#include "util/format.h"
#include "util/lock.h"
#include "util/message.h"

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

/* A host that has registered for a reservation counts on that even while it is not attached. */
static bool is_awaited(const struct state_file *file)
{
	return file->record.head.nr_hosts || file->record.pr.nr_registrants;
}

static void add_id_unless_used(struct strings *ids, char *file, const struct exports *exports)
{
	char *suffix = strrchr(file, '.');
	struct rblk_reason why;

	if (!suffix || strcmp(suffix, STATE_FILE_SUFFIX))
		return;
	*suffix = '\0';
	if (!rblk_id_check(file, &why) && !exports_find_id(exports, file))
		strings_add(ids, file);
}

/* Those with a state file but no export, in @exports or in the kernel */
static struct strings list_unused_ids(const struct exports *exports)
{
	struct strings files = {}, ids = {};
	char *dir = state_dir_path();

	folder_list(dir, &files);
	for (size_t i = 0; i < files.count; i++)
		add_id_unless_used(&ids, files.items[i], exports);
	index_drop_used_ids(&ids);
	strings_sort(&ids);
	strings_free(&files);
	free(dir);
	return ids;
}

static char *format_name(const u8 field[RBLK_NAME_SIZE])
{
	char name[RBLK_NAME_SIZE];

	rblk_name_from_wire(name, field);
	return format("%s", name);
}

static char *format_uuid(const u8 uuid[RBLK_UUID_SIZE])
{
	char text[UUID_STR_LEN] = "";

	if (!uuid_is_null(uuid))
		uuid_unparse_lower(uuid, text);
	return format("%s", text);
}

static void add_host(struct hosts *hosts, const struct rblk_state_host *record, time_t since)
{
	time_t now = time(NULL);

	hosts_add(hosts, &(struct host_state) {
		.name = format_name(record->name),
		.uuid = format_uuid(record->uuid),
		.host_id = format_uuid(record->host_id),
		.addresses = format("%s", ""),
		.key = format("%s", ""),
		.protection = format("%s", ""),
		.read_only = le32_to_cpu(record->flags) & RBLK_STATE_HOST_READ_ONLY,
		.state = format("%s", host_phase_names[HOST_AWAY]),
		.silent_ms = now > since ? (now - since) * 1000 : 0,
		.attachment = format("%s", ""),
		.outdated = le32_to_cpu(record->flags) & RBLK_STATE_HOST_OUTDATED,
		.release = format("%s", ""),
	});
}

static void add_export(struct exports *suspended, const char *id, const struct state_file *file)
{
	char *disk_id = or_exit(strndup((const char *)file->record.disk.own_id, RBLK_ID_SIZE));
	struct export_state export = {
		.name = format_name(file->record.disk.export_name),
		.settings = export_settings_blank(),
		.state = format("%s", export_phase_names[EXPORT_SUSPENDED]),
		.size = le64_to_cpu(file->record.disk.sectors) << SECTOR_SHIFT,
		.health = format("%s", rblk_health_names[RBLK_HEALTH_UNKNOWN]),
	};
	struct rblk_reason why;

	replace(&export.settings.id, id);
	if (!rblk_id_check(disk_id, &why))
		replace(&export.settings.disk_id, disk_id);
	for (unsigned int i = 0; i < le32_to_cpu(file->record.head.nr_hosts); i++)
		add_host(&export.hosts, &file->record.hosts[i], file->written);
	exports_add(suspended, &export);
	free(disk_id);
}

static bool is_taken(const char *name, const struct exports *exports)
{
	return exports_find(exports, name) || index_has_export(name);
}

/* unexport takes these names, so each must mean one export. Takes over @stored. */
static struct exports with_unique_names(struct exports *stored, const struct exports *exports)
{
	bool *is_shared = or_exit(calloc(stored->count + 1, sizeof(*is_shared)));
	struct exports suspended = {};

	for (size_t i = 0; i < stored->count; i++) {
		size_t first = exports_find(stored, stored->items[i].name) - stored->items;

		is_shared[i] = first != i;
		is_shared[first] |= is_shared[i];
	}
	for (size_t i = 0; i < stored->count; i++) {
		struct export_state export = stored->items[i];

		if (!*export.name || is_shared[i] || is_taken(export.name, exports)) {
			replace(&export.name, export.settings.id);
			while (is_taken(export.name, exports) ||
			       exports_find(stored, export.name) ||
			       exports_find(&suspended, export.name))
				append(&export.name, "", STATE_FILE_SUFFIX);
		}
		exports_add(&suspended, &export);
	}
	stored->count = 0;
	exports_free(stored);
	free(is_shared);
	return suspended;
}

struct exports suspended_read(const struct exports *exports)
{
	struct strings ids = list_unused_ids(exports);
	struct exports suspended = {};

	for (size_t i = 0; i < ids.count; i++) {
		struct state_file *file = read_file_of(ids.items[i]);

		if (file && is_awaited(file))
			add_export(&suspended, ids.items[i], file);
		free(file);
	}
	strings_free(&ids);
	return with_unique_names(&suspended, exports);
}

struct exports suspended_list(void)
{
	return suspended_read(&(struct exports) {});
}

char *suspended_name_of(const char *id)
{
	struct state_file *file = read_file_of(id);
	char *name = NULL;

	if (file && file->record.head.nr_hosts)
		name = format_name(file->record.disk.export_name);
	free(file);
	return name;
}

bool is_suspended(const char *name)
{
	struct exports suspended = suspended_list();
	bool found = exports_find(&suspended, name);

	exports_free(&suspended);
	return found;
}

static bool is_idle(const char *id)
{
	struct state_file *file = read_file_of(id);
	bool idle = file && !is_awaited(file);

	free(file);
	return idle;
}

static bool is_exported(const char *id)
{
	struct strings ids = {};
	bool found;

	strings_add(&ids, id);
	index_drop_used_ids(&ids);
	found = !ids.count;
	strings_free(&ids);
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
	struct strings ids = list_unused_ids(&(struct exports) {});
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < ids.count && !status; i++)
		status = suspended_remove_if_idle(ids.items[i]);
	strings_free(&ids);
	return status;
}
