// SPDX-License-Identifier: GPL-2.0
/* status, for people. */
#include <time.h>

#include "config/entry.h"
#include "config/pending.h"
#include "config/pool-state.h"
#include "kernel/bans.h"
#include "kernel/exports.h"
#include "kernel/reservation.h"
#include "kernel/target.h"
#include "kernel/volumes.h"
#include "out/advice.h"
#include "out/status.h"
#include "out/table.h"
#include "settings/export.h"
#include "settings/volume.h"
#include "util/field.h"
#include "util/format.h"
#include "util/size.h"

/* The settings that have a heading follow. */
static const struct column export_columns[] = {
	{ "EXPORT", SCOLS_FL_TREE },
	{ "DEVICE" },
	{ "SIZE", SCOLS_FL_RIGHT },
	{ "MODE" },
	{ "STATE" },
	{ "ADDRESS" },
	{ "RELEASE", SCOLS_FL_HIDDEN },
	{ "PROTECTION", SCOLS_FL_HIDDEN },
	{}
};

static const struct column volume_columns[] = {
	{ "VOLUME", SCOLS_FL_TREE },
	{ "DEVICE" },
	{ "SIZE", SCOLS_FL_RIGHT },
	{ "MODE" },
	{ "STATE" },
	{ "EXPORT" },
	{ "ADAPTER" },
	{ "RELEASE", SCOLS_FL_HIDDEN },
	{ "UNFLUSHED", SCOLS_FL_HIDDEN | SCOLS_FL_RIGHT },
	{ "PROTECTION", SCOLS_FL_HIDDEN },
	{ "KEY", SCOLS_FL_HIDDEN },
	{ "OPTIONS", SCOLS_FL_HIDDEN },
	{}
};

static const struct column pool_columns[] = {
	{ "POOL" },
	{ "THIN-POOL" },
	{ "SIZE", SCOLS_FL_RIGHT },
	{ "DATA", SCOLS_FL_RIGHT },
	{ "METADATA", SCOLS_FL_RIGHT },
	{ "PROMISED", SCOLS_FL_RIGHT },
	{ "EXPORTS", SCOLS_FL_RIGHT },
	{ "STATE" },
	{ "OPTIONS", SCOLS_FL_HIDDEN },
	{}
};

static const struct column ban_columns[] = {
	{ "FENCED" },
	{ "HOST-ID", SCOLS_FL_HIDDEN },
	{ "SINCE", SCOLS_FL_HIDDEN },
	{}
};

/* Each format_*() returns a cell's text for the caller to free, or NULL. */

static char *format_state(const char *state, const char *health)
{
	bool is_gone = !strcmp(health, rblk_health_names[RBLK_HEALTH_GONE]);

	return format("%s%s", state, is_gone ? ", disk gone" : "");
}

static char *format_host_state(const struct host_state *host)
{
	if (!host_is(host, HOST_AWAY))
		return format("%s", host->state);
	return format("away, silent for %llu s", host->silent_ms / 1000);
}

static char *format_mode(const struct export_settings *settings)
{
	char *mode = format("%s", mode_name(settings->read_only));

	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (setting->is_mode && field_number(&setting->field, settings).value)
			append(&mode, ",", setting->name);
	return mode;
}

static char *format_setting(const struct export_setting *setting,
			    const struct export_settings *settings)
{
	unsigned long long number;

	if (field_is_text(&setting->field))
		return field_format(&setting->field, settings);
	number = field_number(&setting->field, settings).value;
	return number ? format("%llu%s", number, setting->unit ?: "") : NULL;
}

static char *format_options(const struct volume_settings *settings)
{
	const struct volume_setting *setting;
	char *options = NULL;

	for (setting = volume_setting_table; setting->name; setting++) {
		char *text = setting->is_in_status ? field_format(&setting->field, settings) : NULL;

		if (text)
			append(&options, ",", setting->name);
		if (text && setting->value_name)
			append(&options, "=", text);
		free(text);
	}
	return options;
}

static void add_host(const struct row *parent, const struct host_state *host)
{
	struct row row = table_add_row(parent->table, parent);

	row_add(&row, host->name);
	row_add(&row, "");
	row_add(&row, "");
	row_add(&row, mode_name(host->read_only));
	row_take(&row, format_host_state(host));
	row_add(&row, host->addresses);
	row_add(&row, host->release);
	row_add(&row, host->protection);
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (setting->heading)
			row_add(&row, strcmp(setting->name, "key") ? "" : host->key);
}

static void add_export(struct libscols_table *table, const struct export_state *export)
{
	const struct export_settings *settings = &export->settings;
	struct row row = table_add_row(table, NULL);

	row_add(&row, export->name);
	row_add(&row, settings->device);
	row_take(&row, export->size ? format_size(export->size) : NULL);
	/* A state file does not have the export's mode. */
	row_take(&row, export_is(export, EXPORT_SUSPENDED) ? NULL : format_mode(settings));
	row_take(&row, format_state(export->state, export->health));
	row_add(&row, settings->listen);
	row_add(&row, "");
	row_add(&row, "");
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (setting->heading)
			row_take(&row, format_setting(setting, settings));
	for (size_t i = 0; i < export->hosts.count; i++)
		add_host(&row, &export->hosts.items[i]);
}

static void add_path(const struct row *parent, const struct path_state *path,
		     const char *release)
{
	struct row row = table_add_row(parent->table, parent);

	row_take(&row, path_label(path));
	row_add(&row, "");
	row_add(&row, "");
	row_add(&row, "");
	row_add(&row, path->state);
	row_add(&row, "");
	row_add(&row, path->adapter);
	row_add(&row, path_is(path, PATH_UP) ? release : "");
}

static void add_volume(struct libscols_table *table, const struct volume_state *volume)
{
	unsigned long long unflushed = volume->unflushed_bytes.value;
	struct row row = table_add_row(table, NULL);

	row_add(&row, volume->name);
	row_add(&row, volume->device);
	row_take(&row, format_size(volume->size));
	row_add(&row, mode_name(volume->settings.read_only));
	row_take(&row, format_state(volume->state, volume->health));
	row_add(&row, volume->export);
	row_add(&row, "");
	row_add(&row, "");
	row_take(&row, unflushed ? format_size(unflushed) : NULL);
	row_add(&row, volume->protection);
	row_add(&row, volume->settings.key);
	row_take(&row, format_options(&volume->settings));
	for (size_t i = 0; i < volume->paths.count; i++)
		add_path(&row, &volume->paths.items[i], volume->target_release);
}

/* Load alone never takes a target this far. */
static bool is_nearly_full(const struct target_state *target)
{
	return target->memory_used > target->memory_cap / 4 * 3;
}

static void print_memory(const struct target_state *target)
{
	char *used = format_size(target->memory_used);
	char *cap = format_size(target->memory_cap);

	printf("\nMemory for hosts: %s of at most %s\n", used, cap);
	if (is_nearly_full(target))
		printf("that leaves little for busy queues, and new attachments may be refused;\n"
		       "raise memory_mib in /sys/module/rblk_target/parameters\n");
	free(used);
	free(cap);
}

static void print_suspension(const struct export_state *export)
{
	printf("\n%s is suspended: its hosts wait for the disk with the id %s to be exported;\n",
	       export->name, export->settings.id);
	printf("unless it has moved to another host, 'rblk unexport --force %s' gives them up\n",
	       export->name);
}

static void print_silent_writer(const struct export_state *export)
{
	const struct host_state *host = hosts_find_in_phase(&export->hosts, HOST_AWAY);
	unsigned long long lease = export->settings.lease.value;

	if (!host || host->read_only || (export->settings.shared && !host->outdated))
		return;
	if (host->outdated)
		printf("\n%s: %s cannot resume here, as the disk has been written since;\n"
		       "if the export has moved to another host, suspend it here",
		       export->name, host->name);
	printf("\n%s: %s keeps it while silent", export->name, host->name);
	if (lease)
		printf(", but after %llu s another writer may take it\n", lease);
	else
		printf(", until 'rblk evict' or 'rblk attach --takeover', as there is no lease\n");
}

static void print_reservation(const struct export_state *export)
{
	struct reservation reservation = reservation_read(export->name);

	if (reservation.type)
		printf("\n%s is reserved, %s; registered are:\n", export->name, reservation.type);
	else if (reservation.count)
		printf("\n%s is not reserved; registered are:\n", export->name);
	for (size_t i = 0; i < reservation.count; i++) {
		const struct registrant *each = &reservation.registrants[i];

		printf("  %s with the key %s%s\n", *each->host ? each->host : "a host", each->key,
		       each->holds ? ", which holds it" : "");
	}
	reservation_free(&reservation);
}

static void print_advice(const struct export_state *export)
{
	advice_print_export(export);
	print_reservation(export);
	if (export_is(export, EXPORT_SUSPENDED))
		print_suspension(export);
	else if (!export_has_health(export, RBLK_HEALTH_GONE))
		print_silent_writer(export);
}

static void print_exports(const struct host_status *status)
{
	struct libscols_table *table = table_new(export_columns);

	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (setting->heading)
			table_add_column(table, &(struct column) {
				setting->heading, setting->is_always_shown ? 0 : SCOLS_FL_HIDDEN,
			});
	for (size_t i = 0; i < status->exports.count; i++)
		add_export(table, &status->exports.items[i]);
	table_print(table);

	if (status->has_target)
		print_memory(&status->target);
	for (size_t i = 0; i < status->exports.count; i++)
		print_advice(&status->exports.items[i]);
}

static void print_volumes(const struct volumes *volumes)
{
	struct libscols_table *table = table_new(volume_columns);

	for (size_t i = 0; i < volumes->count; i++)
		add_volume(table, &volumes->items[i]);
	table_print(table);

	for (size_t i = 0; i < volumes->count; i++)
		advice_print_volume(&volumes->items[i]);
}

static char *format_use(struct optional_number used, struct optional_number size)
{
	if (!size.value)
		return NULL;
	return format("%.0f%%", 100.0 * (double)used.value / (double)size.value);
}

static void add_pool(struct libscols_table *table, const struct pool_state *pool)
{
	struct row row = table_add_row(table, NULL);

	row_add(&row, pool->name);
	row_add(&row, pool->thin_pool);
	row_take(&row, pool->data_size.is_set ? format_size(pool->data_size.value) : NULL);
	row_take(&row, format_use(pool->data_used, pool->data_size));
	row_take(&row, format_use(pool->metadata_used, pool->metadata_size));
	row_take(&row, format_size(pool->promised));
	row_take(&row, format("%llu", pool->exports));
	row_add(&row, pool->state);
	row_add(&row, pool->overcommit ? "overcommit" : NULL);
}

static void print_pools(const struct pool_states *pools)
{
	struct libscols_table *table = table_new(pool_columns);

	for (size_t i = 0; i < pools->count; i++)
		add_pool(table, &pools->items[i]);
	table_print(table);
	for (size_t i = 0; i < pools->count; i++) {
		char *line = advice_about_pool(&pools->items[i]);

		if (line)
			printf("\n%s\n", line);
		free(line);
	}
	putchar('\n');
}

static void add_ban(struct libscols_table *table, const struct ban *ban)
{
	struct row row = table_add_row(table, NULL);
	time_t since = (time_t)ban->since.value;
	char date[32] = "";

	if (ban->since.is_set)
		strftime(date, sizeof(date), "%F %T", localtime(&since));
	row_add(&row, ban->name);
	row_add(&row, ban->host_id);
	row_add(&row, date);
}

static void print_bans(const struct bans *bans)
{
	struct libscols_table *table = table_new(ban_columns);

	for (size_t i = 0; i < bans->count; i++)
		add_ban(table, &bans->items[i]);
	putchar('\n');
	table_print(table);
}

static void print_pendings(const struct pendings *pendings)
{
	for (size_t i = 0; i < pendings->count; i++) {
		const struct pending *pending = &pendings->items[i];
		const char *reason = pending->reason ?: "";

		printf("%s%s %s is not up: %s\n", i ? "" : "\n", kind_name(pending->kind),
		       pending->name, *reason ? reason : "'rblk apply' brings it up");
	}
}

void status_print_text(const struct host_status *status)
{
	if (status->pools.count)
		print_pools(&status->pools);
	else if (!status->exports.count && !status->volumes.count)
		puts("No exports and no volumes.");
	if (status->exports.count)
		print_exports(status);
	if (status->bans.count)
		print_bans(&status->bans);
	if (status->exports.count && status->volumes.count)
		putchar('\n');
	if (status->volumes.count)
		print_volumes(&status->volumes);
	print_pendings(&status->pendings);
	for (size_t i = 0; i < status->drifts.count; i++)
		printf("%s%s\n", i ? "" : "\n", status->drifts.items[i].message);
}
