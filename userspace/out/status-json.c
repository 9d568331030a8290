// SPDX-License-Identifier: GPL-2.0
/* status --json, as rblk(8) describes it. */
#include "config/drift.h"
#include "config/entry.h"
#include "config/pending.h"
#include "config/pool-state.h"
#include "kernel/bans.h"
#include "kernel/exports.h"
#include "kernel/reservation.h"
#include "kernel/stats.h"
#include "kernel/target.h"
#include "kernel/volumes.h"
#include "out/json.h"
#include "out/status.h"
#include "settings/export.h"
#include "settings/volume.h"

/* The members that have been released keep their order. Any others follow them. */
static const char *const export_order[] = {
	"name", "device", "state", "size", "read_only", "allow", "listen", "id", "disk_id",
	"shared", "priority", "disk_group", "cache", "lease", "key", "health", "stats", "hosts",
	NULL
};

static const char *const volume_order[] = {
	"name", "export", "device", "uuid", "host_id", "host_id_name", "state", "size",
	"read_only", "queues", "poll_queues", "depth", "inline", "id", "error", "no_path",
	"cache_loss", "unflushed", "waiting_ms", "key", "checksum", "tos", "health", "paths",
	"stats", NULL
};

static const char *const suspended_host_order[] = { "name", "attachment", NULL };

/* Each member that @order names is null until it is added. @order may be NULL. */
static struct json_object *add_object(struct json_object *array, const char *const *order)
{
	struct json_object *object = json_out_object(array, NULL);

	for (; order && *order; order++)
		json_out_null(object, *order);
	return object;
}

static void add_hosts(struct json_object *array, const struct export_state *export)
{
	const char *const *order = NULL;

	if (export_is(export, EXPORT_SUSPENDED))
		order = suspended_host_order;
	for (size_t i = 0; i < export->hosts.count; i++) {
		const struct host_state *host = &export->hosts.items[i];
		struct json_object *object = add_object(array, order);

		json_out_fields(object, host_fields, host);
		json_out_text(object, "attachment", *host->attachment ? host->attachment : NULL);
		json_out_null(object, "stats");
		if (host->has_stats)
			json_out_fields(json_out_object(object, "stats"), disk_stats_fields,
					&host->stats);
	}
}

static void add_reservation(struct json_object *object, const char *export_name)
{
	struct reservation reservation = reservation_read(export_name);
	struct json_object *array;

	json_out_text(object, "reservation", reservation.type);
	array = json_out_array(object, "registrants");
	for (size_t i = 0; i < reservation.count; i++)
		json_out_fields(json_out_object(array, NULL), registrant_fields,
				&reservation.registrants[i]);
	reservation_free(&reservation);
}

static void add_export(struct json_object *array, const struct export_state *export)
{
	struct json_object *object = add_object(array, export_order);

	json_out_text(object, "name", export->name);
	json_out_fields(object, export_fields, export);
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		json_out_field(object, &setting->field, &export->settings);
	if (export->has_stats)
		json_out_fields(json_out_object(object, "stats"), disk_stats_fields,
				&export->stats);
	add_hosts(json_out_array(object, "hosts"), export);
	add_reservation(object, export->name);
}

static void add_volume(struct json_object *array, const struct volume_state *volume)
{
	struct json_object *object = add_object(array, volume_order);
	struct json_object *paths = json_out_array(object, "paths");
	struct json_object *stats = json_out_object(object, "stats");

	json_out_fields(object, volume_fields, volume);
	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->field.name)
			json_out_field(object, &setting->field, &volume->settings);
	for (size_t i = 0; i < volume->paths.count; i++)
		json_out_fields(json_out_object(paths, NULL), path_fields, &volume->paths.items[i]);
	json_out_fields(stats, volume_stats_fields, &volume->stats);
	json_out_fields(stats, disk_stats_fields, &volume->stats.disk);
}

static void add_pending(struct json_object *array, const struct pending *pending)
{
	struct json_object *object = json_out_object(array, NULL);

	json_out_text(object, "kind", kind_name(pending->kind));
	json_out_text(object, "name", pending->name);
	json_out_text(object, "reason", pending->reason);
}

void status_print_json(const struct host_status *status)
{
	struct json_object *root = json_out_root(), *array;

	array = json_out_array(root, "exports");
	for (size_t i = 0; i < status->exports.count; i++)
		add_export(array, &status->exports.items[i]);

	array = json_out_array(root, "volumes");
	for (size_t i = 0; i < status->volumes.count; i++)
		add_volume(array, &status->volumes.items[i]);

	if (status->has_target)
		json_out_fields(json_out_object(root, "target"), target_fields, &status->target);
	else
		json_out_null(root, "target");

	array = json_out_array(root, "pending");
	for (size_t i = 0; i < status->pendings.count; i++)
		add_pending(array, &status->pendings.items[i]);

	array = json_out_array(root, "drift");
	for (size_t i = 0; i < status->drifts.count; i++)
		json_out_fields(json_out_object(array, NULL), drift_fields,
				&status->drifts.items[i]);
	array = json_out_array(root, "pools");
	for (size_t i = 0; i < status->pools.count; i++)
		json_out_fields(json_out_object(array, NULL), pool_state_fields,
				&status->pools.items[i]);
	array = json_out_array(root, "fenced");
	for (size_t i = 0; i < status->bans.count; i++)
		json_out_fields(json_out_object(array, NULL), ban_fields, &status->bans.items[i]);
	json_out_print(root);
}
