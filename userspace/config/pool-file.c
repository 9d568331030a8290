// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>

#include "config/config.h"
#include "config/pool-file.h"
#include "settings/access.h"
#include "util/format.h"
#include "util/ini-file.h"
#include "util/message.h"

/* A file while it is being read, with a bit for each row of either table that it has had */
struct draft {
	struct pool_file *file;
	unsigned long own_seen, inherited_seen;
};

char *pool_file_path(const char *name)
{
	return format(POOLS_CONFIG_DIR "/%s.conf", name);
}

static int explain_unknown(const char *name)
{
	char *known = NULL;

	for (size_t i = 0; i < NR_POOL_SETTINGS; i++)
		append(&known, ", ", pool_setting_table[i].name);
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if (setting->places & OF_POOL)
			append(&known, ", ", setting->name);
	note("unknown setting '%s'; [pool] has %s", name, known);
	free(known);
	return EXIT_FAILURE;
}

static int take_setting(void *context, const struct ini_setting *line)
{
	struct draft *draft = context;
	struct pool_settings *settings = &draft->file->settings;
	struct setting_input input = { line->name, .is_stored = true, .gaps = &draft->file->gaps };
	const struct export_setting *setting;

	if (ini_setting_is_foreign(line))
		return EXIT_SUCCESS;
	if (strcmp(line->section, "pool"))
		return fail("settings in this folder belong under the line [pool]");

	for (size_t i = 0; i < NR_POOL_SETTINGS; i++)
		if (!strcmp(pool_setting_table[i].name, line->name))
			return ini_setting_check(line, &draft->own_seen, i, false) ?:
			       pool_setting_parse(&pool_setting_table[i], &input, line->value,
						  settings);
	for (setting = export_setting_table; setting->name; setting++)
		if ((setting->places & OF_POOL) && !strcmp(setting->name, line->name))
			return ini_setting_check(line, &draft->inherited_seen,
						 export_setting_index(setting),
						 export_setting_is_list(setting)) ?:
			       export_setting_parse_line(setting, &input, line->value,
							 &settings->inherited);
	return explain_unknown(line->name);
}

static int finish(struct pool_file *file)
{
	struct export_settings *inherited = &file->settings.inherited;

	if (!file->settings.thin_pool)
		return fail("[pool] needs a line thin-pool = VG/THINPOOL");
	if (!inherited->allow && !inherited->key && !file->gaps.own)
		return fail("say which hosts may use it, with key = FILE or allow = any|CIDR");
	inherited->allow = inherited->allow ?: format("any");
	return EXIT_SUCCESS;
}

static void parse(struct pool_file *file, const char *text)
{
	unsigned int bad_line;
	char *cause;
	int status;

	notes_keep();
	bad_line = ini_file_parse(text, take_setting, &(struct draft) { file });
	status = bad_line ? EXIT_FAILURE : finish(file);
	cause = notes_take();
	if (bad_line)
		file->fault = format("%s:%u: %s", file->path, bad_line, cause);
	else if (status)
		file->fault = format("%s: %s", file->path, cause);
	free(cause);
}

static struct pool_file read_file(const char *name, enum pool_reading reading)
{
	struct pool_file file = {
		.name = format("%s", name),
		.path = pool_file_path(name),
		.gaps.are_allowed = reading == POOL_AT_A_GLANCE,
	};
	struct rblk_reason why;
	char *text;

	if (rblk_name_check(name, &why)) {
		file.fault = format("%s: %s", file.path, why.text);
		return file;
	}
	notes_keep();
	ini_file_load(file.path, &text);
	file.fault = notes_take();
	if (text)
		parse(&file, text);
	free(text);
	return file;
}

/* Each would take the other's volumes for its own. */
static void check_unique(const struct pool_files *earlier, struct pool_file *file)
{
	for (size_t i = 0; i < earlier->count && !file->fault; i++)
		if (!strcmp(earlier->items[i].settings.thin_pool ?: "",
			    file->settings.thin_pool ?: ""))
			file->fault = format("%s: the pool %s has the same thin-pool", file->path,
					     earlier->items[i].name);
}

static void file_free(struct pool_file *file)
{
	pool_settings_free(&file->settings);
	free(file->fault);
	free(file->path);
	free(file->name);
}

static void keep_only(struct pool_files *files, const char *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < files->count; i++) {
		if (strcmp(files->items[i].name, name))
			file_free(&files->items[i]);
		else
			files->items[kept++] = files->items[i];
	}
	files->count = kept;
}

struct pool_files pool_files_read(const char *only, enum pool_reading reading)
{
	struct pool_files files = {};
	struct strings names = {};

	config_list_folder(POOLS_CONFIG_DIR, &names);
	for (size_t i = 0; i < names.count; i++) {
		bool is_wanted = !only || !strcmp(names.items[i], only);
		struct pool_file file = read_file(names.items[i],
						  is_wanted ? reading : POOL_AT_A_GLANCE);

		check_unique(&files, &file);
		files.items = grow(files.items, files.count, sizeof(file));
		files.items[files.count++] = file;
	}
	strings_free(&names);
	if (only)
		keep_only(&files, only);
	return files;
}

void pool_files_free(struct pool_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		file_free(&files->items[i]);
	free(files->items);
}

const struct pool_file *pool_files_find(const struct pool_files *files, const char *name)
{
	for (size_t i = 0; i < files->count; i++)
		if (!strcmp(files->items[i].name, name))
			return &files->items[i];
	return NULL;
}

int pool_files_check(const char *only)
{
	struct pool_files files = pool_files_read(only, POOL_AT_A_GLANCE);
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < files.count; i++)
		if (files.items[i].fault)
			status = fail("%s", files.items[i].fault);
	pool_files_free(&files);
	return status;
}

int pool_file_require_usable(const struct pool_file *file)
{
	if (file->fault)
		return fail("%s", file->fault);
	if (*file->gaps.unresolved)
		return fail(UNRESOLVED_FORMAT, file->gaps.unresolved, file->path);
	return EXIT_SUCCESS;
}
