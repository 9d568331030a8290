// SPDX-License-Identifier: GPL-2.0
#include "host/blockdev.h"
#include "host/diskid.h"
#include "kernel/saved.h"
#include "kernel/suspended.h"
#include "ops/export.h"
#include "pool/volume.h"
#include "util/format.h"
#include "util/message.h"

struct publication publication_of(const struct pool_volume *volume)
{
	return (struct publication) {
		.name = volume->name,
		.pool = volume->pool,
		.path = volume->lv->path,
		.owner = *volume->temporary ? volume->maker : NULL,
		.is_snapshot = volume_is_snapshot(volume),
		.is_active = lv_is(volume->lv, LV_STATE, 'a'),
	};
}

int thin_pool_prepare(const struct lv *thin_pool)
{
	const char *path = thin_pool->path;
	int status = EXIT_SUCCESS;

	if (!lv_is(thin_pool, LV_ZERO, 'z'))
		status = lvm_run("lvchange", "--yes", "--zero", "y", path);
	if (!status && strcmp(thin_pool->when_full, "error"))
		status = lvm_run("lvchange", "--yes", "--errorwhenfull", "y", path);
	if (!status && !lv_is(thin_pool, LV_STATE, 'a'))
		status = lvm_run("lvchange", "--activate", "y", path);
	return status;
}

static int activate_and_export(const struct publication *what)
{
	char *mapping = lvm_mapping_of(what->path), *link = format("/dev/mapper/%s", mapping);
	struct export_settings settings = what->pool->settings.inherited;
	int status = pool_file_require_usable(what->pool);

	if (!status && !what->is_active)
		status = lvm_run("lvchange", "--activate", "y", "--ignoreactivationskip",
				 what->path);
	status = status ?: blockdev_resolve(link, &settings.device);
	if (!status) {
		settings.id = diskid_derive(settings.device);
		settings.read_only = what->is_snapshot;
		settings.pool = what->pool->name;
		settings.owner = (char *)what->owner;
		status = export_create(what->name, &settings, &(struct exports) {});
	}
	free(settings.id);
	free(settings.device);
	free(link);
	free(mapping);
	return status;
}

/* Its pool is written first, so one that a killed process has left half made has it or nothing. */
static bool is_of_pool(const struct export_state *export, const struct pool_file *pool)
{
	const struct export_settings *settings = &export->settings;

	return !strcmp(settings->pool, pool->name) || (!*settings->pool && !*settings->device);
}

static int publish_locked(const struct publication *what)
{
	struct exports exports = exports_read_named(what->name);
	const struct export_state *export = exports.items;
	int status = EXIT_SUCCESS;

	if (!export)
		status = activate_and_export(what);
	else if (!is_of_pool(export, what->pool))
		status = fail("another export has the name %s", what->name);
	else if (!export_is(export, EXPORT_RUNNING))
		status = unexport(what->name, STOP_SUSPEND) ?: activate_and_export(what);
	exports_free(&exports);
	return status;
}

int volume_publish(const struct publication *what)
{
	struct lock lock;
	int status = lock_take(&lock, "export", what->name) ?: publish_locked(what);

	lock_release(&lock);
	return status;
}

struct exports volume_read_export(const struct pool_volume *volume)
{
	struct exports exports = exports_read_named(volume->name);

	if (!exports.count || is_of_pool(exports.items, volume->pool))
		return exports;
	exports_free(&exports);
	return (struct exports) {};
}

static const struct host_state *find_holder(const struct hosts *hosts)
{
	return hosts_find_in_phase(hosts, HOST_CONNECTED) ?: hosts_find_in_phase(hosts, HOST_AWAY);
}

/* unexport() would give away the uuids of its hosts. */
static int withdraw_running(const struct export_state *export, enum stop_mode mode)
{
	const struct host_state *holder = find_holder(&export->hosts);
	char *notes;
	int status;

	if (holder && mode != STOP_FORCE)
		return busy("%s is attached by %s; detach it there, or 'rblk evict' that host",
			    export->name, holder->name);
	notes_keep();
	status = unexport(export->name, mode);
	notes = notes_take();
	if (status == EXIT_BUSY)
		note("%s has just been attached", export->name);
	else if (notes)
		note("%s", notes);
	free(notes);
	return status;
}

/* The id that its export had, which is known even while it is not active */
static bool had_id(const struct lv *lv, const char *id)
{
	size_t length = strlen(id);

	for (size_t left = strlen(lv->uuid); left--;)
		if (lv->uuid[left] != '-' && (!length || id[--length] != lv->uuid[left]))
			return false;
	return true;
}

static int withdraw_stored(const struct pool_volume *volume, enum stop_mode mode)
{
	struct exports suspended = suspended_list();
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < suspended.count; i++) {
		const struct export_state *export = &suspended.items[i];

		if (!had_id(volume->lv, export->settings.id))
			continue;
		if (mode == STOP_FORCE)
			status = suspended_give_up(export->settings.id);
		else
			status = busy("%s is suspended, and %s waits for it", volume->name,
				      export->hosts.items->name);
	}
	exports_free(&suspended);
	return status ?: saved_forget_export(volume->name) ?: suspended_remove_all_idle();
}

/* Only a running export shows its hosts. Those of any other are in its state file. */
static int withdraw(const struct pool_volume *volume, enum stop_mode mode)
{
	struct exports exports = volume_read_export(volume);
	const struct export_state *export = exports.items;
	int status;

	if (export && export_is(export, EXPORT_RUNNING))
		status = withdraw_running(export, mode);
	else
		status = (export ? withdraw_running(export, STOP_SUSPEND) : EXIT_SUCCESS) ?:
			 withdraw_stored(volume, mode);
	exports_free(&exports);
	return status;
}

int volume_destroy(const struct pool_volume *volume, enum stop_mode mode)
{
	struct lock lock;
	int status = lock_take(&lock, "export", volume->name) ?: withdraw(volume, mode) ?:
		     lvm_run("lvremove", "--yes", volume->lv->path);

	lock_release(&lock);
	return status;
}
