// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "kernel/admin.h"
#include "kernel/gates.h"
#include "kernel/index.h"
#include "ops/cutoff.h"
#include "pool/catalog.h"
#include "pool/temporary.h"
#include "pool/upkeep.h"
#include "pool/volume.h"
#include "util/format.h"
#include "util/message.h"

/* Prints a change that has been made, or would be. */
static __printf(2, 3) void tell(const struct upkeep *upkeep, const char *fmt, ...)
{
	va_list args;

	if (upkeep->is_quiet)
		return;
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
	fflush(stdout);
}

static int adjust(const struct upkeep *upkeep, const struct export_state *export,
		  const struct export_setting *setting, const struct export_settings *wanted)
{
	int status = EXIT_SUCCESS;
	char *text;

	if (export_setting_matches(setting, wanted, &export->settings))
		return status;
	text = export_setting_format(setting, wanted);
	if (!upkeep->dry_run) {
		struct hosts hosts = hosts_read(export->name);

		status = set_export_option(export->name, setting->field.name, text);
		cutoff_report(export->name, &hosts);
	}
	if (!status)
		tell(upkeep, "set %s %s=%s", export->name, setting->field.name,
		     *text ? text : "none");
	free(text);
	return status;
}

/* A key comes before the grants and goes after them, so that no moment is more open. */
static int adjust_access(const struct upkeep *upkeep, const struct export_state *export,
			 const struct export_settings *wanted)
{
	const struct export_setting *key = EXPORT_SETTING(key), *allow = EXPORT_SETTING(allow);

	return adjust(upkeep, export, wanted->key ? key : allow, wanted) ?:
	       adjust(upkeep, export, wanted->key ? allow : key, wanted);
}

static int publish(const struct upkeep *upkeep, const struct pool_volume *volume)
{
	struct publication publication = publication_of(volume);
	int status = upkeep->dry_run ? EXIT_SUCCESS : volume_publish(&publication);

	if (!status)
		tell(upkeep, "export %s", volume->name);
	return status;
}

static int restart(const struct upkeep *upkeep, const struct pool_volume *volume,
		   const struct export_state *export, const char *difference)
{
	struct lock lock = {};
	int status = EXIT_SUCCESS;

	if (export->hosts.count)
		return fail("export %s stays: %s differs, but %s has it attached", export->name,
			    difference, export->hosts.items->name);
	if (!upkeep->dry_run)
		status = lock_take(&lock, "export", export->name) ?:
			 unexport(export->name, STOP_IF_UNUSED);
	lock_release(&lock);
	return status ?: publish(upkeep, volume);
}

static int adjust_export(const struct upkeep *upkeep, const struct pool_volume *volume,
			 const struct export_state *export)
{
	const struct export_settings *wanted = &volume->pool->settings.inherited;
	int status = adjust_access(upkeep, export, wanted);

	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if ((setting->places & (OF_POOL | WHILE_RUNNING)) == OF_POOL &&
		    !export_setting_matches(setting, wanted, &export->settings))
			return status ?: restart(upkeep, volume, export, setting->name);
	return status;
}

static int keep_volume(const struct upkeep *upkeep, const struct pool_volume *volume)
{
	struct exports exports = volume_read_export(volume);
	const struct export_state *export = exports.items;
	int status;

	if (!export || !export_is(export, EXPORT_RUNNING))
		status = publish(upkeep, volume);
	else
		status = adjust_export(upkeep, volume, export);
	exports_free(&exports);
	return status;
}

/* Says what it waits for, if that is news. */
static int await_pool(struct upkeep *upkeep, const struct catalog *catalog,
		      const struct pool_file *pool)
{
	const struct lv *thin_pool;
	char *notes;
	int status;

	notes_keep();
	thin_pool = catalog_thin_pool(catalog, pool);
	status = thin_pool ? pool_file_require_usable(pool) : EXIT_FAILURE;
	if (!status && !upkeep->dry_run)
		status = thin_pool_prepare(thin_pool);
	notes = notes_take();
	if (status && upkeep->tells_why)
		note("pool %s is not up: %s", pool->name, notes);
	upkeep->worth_repeating |= status;
	free(notes);
	return status;
}

/* The exports come first, since their hosts may be waiting. One that fails stops no other. */
static int keep_pool(struct upkeep *upkeep, const struct catalog *catalog,
		     const struct pool_file *pool)
{
	const struct export_settings *access = &pool->settings.inherited;
	int status = await_pool(upkeep, catalog, pool);

	if (status)
		return status;
	for (size_t i = 0; i < catalog->count; i++)
		if (catalog->volumes[i].pool == pool && !catalog->volumes[i].is_unfinished)
			status = keep_volume(upkeep, &catalog->volumes[i]) ?: status;
	if (gate_matches(pool->name, access))
		return status;
	/* At boot the adapter may be yet to come. */
	if (!upkeep->dry_run && gate_open(pool->name, access)) {
		upkeep->worth_repeating = true;
		return EXIT_FAILURE;
	}
	tell(upkeep, "open pool %s", pool->name);
	return status;
}

/* Its data stays, and so does each export that a host has. */
static int close_pool(const struct upkeep *upkeep, const char *pool)
{
	struct exports exports = exports_read_bare(index_all_exports());
	int status = upkeep->dry_run ? EXIT_SUCCESS : gate_close(pool);

	tell(upkeep, "close pool %s", pool);
	for (size_t i = 0; i < exports.count; i++) {
		const char *name = exports.items[i].name;
		struct lock lock = {};

		if (strcmp(exports.items[i].settings.pool, pool))
			continue;
		if (!upkeep->dry_run &&
		    (lock_take(&lock, "export", name) || unexport(name, STOP_IF_UNUSED)))
			status = EXIT_FAILURE;
		else
			tell(upkeep, "unexport %s", name);
		lock_release(&lock);
	}
	exports_free(&exports);
	return status;
}

static bool covers(const struct upkeep *upkeep, const char *name)
{
	return !upkeep->only || !strcmp(upkeep->only, name);
}

static int close_those_without_files(const struct upkeep *upkeep, const struct pool_files *files)
{
	struct strings gates = gates_list();
	int status = EXIT_SUCCESS;

	if (upkeep->only && !pool_files_find(files, upkeep->only) && !gate_exists(upkeep->only))
		status = fail("no pool is named %s, and " POOLS_CONFIG_DIR " has no file for one",
			      upkeep->only);
	for (size_t i = 0; i < gates.count; i++)
		if (covers(upkeep, gates.items[i]) && !pool_files_find(files, gates.items[i]))
			status = close_pool(upkeep, gates.items[i]) ?: status;
	strings_free(&gates);
	return status;
}

int pools_apply_locked(struct upkeep *upkeep)
{
	struct catalog catalog;
	int status = catalog_read(&catalog);

	if (!status && !upkeep->dry_run)
		status = temporary_sweep(&catalog, &(struct petitioner) {}, &(struct petition) {});
	if (!status) {
		status = close_those_without_files(upkeep, &catalog.pools);
		for (size_t i = 0; i < catalog.pools.count; i++) {
			const struct pool_file *pool = &catalog.pools.items[i];

			if (covers(upkeep, pool->name))
				status = keep_pool(upkeep, &catalog, pool) ?: status;
		}
	}
	catalog_free(&catalog);
	return status;
}

int pools_apply(struct upkeep *upkeep)
{
	struct lock lock = {};
	int status = upkeep->dry_run ? EXIT_SUCCESS : pools_lock(&lock);

	status = status ?: pools_apply_locked(upkeep);
	lock_release(&lock);
	return status;
}

int pools_require_good_files(void)
{
	struct pool_files files = pool_files_read(NULL, POOL_FULLY);
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < files.count; i++)
		if (gate_exists(files.items[i].name) && pool_file_require_usable(&files.items[i]))
			status = fail("so the pool %s could not be opened again",
				      files.items[i].name);
	pool_files_free(&files);
	return status;
}

static bool is_active(const struct pool_file *pool)
{
	char *mapping = lvm_mapping_of(pool->settings.thin_pool);
	char *node = format("/dev/mapper/%s", mapping), *layer = format("%s-tpool", node);
	bool found = !access(node, F_OK) || !access(layer, F_OK);

	free(layer);
	free(node);
	free(mapping);
	return found;
}

int pools_reopen(void)
{
	struct pool_files files = pool_files_read(NULL, POOL_FULLY);
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < files.count; i++) {
		const struct pool_file *pool = &files.items[i];

		if (!pool->fault && !*pool->gaps.unresolved && is_active(pool))
			status = gate_open(pool->name, &pool->settings.inherited) ?: status;
	}
	pool_files_free(&files);
	return status;
}
