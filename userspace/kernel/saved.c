// SPDX-License-Identifier: GPL-2.0
/* An export is one file, with a line "FILE=TEXT" for each file of configfs that is set. */
#include "host/diskid.h"
#include "host/module.h"
#include "kernel/admin.h"
#include "kernel/saved.h"
#include "kernel/scan.h"
#include "util/attr.h"
#include "util/file.h"
#include "util/folders.h"
#include "util/format.h"
#include "util/message.h"

#define SAVED_DIR	RUN_DIR "/reload"
#define SAVED_EXPORTS	SAVED_DIR "/exports"
#define SAVED_OPTIONS	"options"
#define STATE_DIR_OPTION "state_dir=\""
#define ORIGIN		"origin"

static void add_line(char **lines, const char *file, const char *text)
{
	char *line = format("%s=%s", file, text ?: "");

	if (text && *text)
		append(lines, "\n", line);
	free(line);
}

int saved_add_export(const struct export_state *export, const char *origin)
{
	char *path = format(SAVED_EXPORTS "/%s", export->name), *lines = NULL;
	struct export_settings settings = export->settings;
	const struct export_setting *setting;
	int status;

	if (diskid_is_random(settings.id))
		settings.id = NULL;
	for (setting = export_setting_table; setting->name; setting++) {
		char *text = field_format(&setting->field, &settings);

		add_line(&lines, field_file(&setting->field), text);
		free(text);
	}
	add_line(&lines, ORIGIN, origin);
	status = file_replace(path, lines);
	free(lines);
	free(path);
	return status;
}

struct strings saved_names(void)
{
	return scan_names(SAVED_EXPORTS, "");
}

bool saved_has_export(const char *name)
{
	char *lines = attr_read(SAVED_EXPORTS, name);
	bool found = lines;

	free(lines);
	return found;
}

static void take_line(char *line, struct export_settings *settings, char **origin)
{
	const char *file = strsep(&line, "=");
	const struct export_setting *setting;

	if (line && !strcmp(file, ORIGIN))
		replace(origin, line);
	for (setting = export_setting_table; setting->name && line; setting++)
		if (!strcmp(file, field_file(&setting->field)))
			field_parse(&setting->field, settings, line);
}

int saved_read_export(const char *name, struct export_settings *settings, char **origin)
{
	char *lines = attr_read(SAVED_EXPORTS, name);

	*settings = (struct export_settings) {};
	*origin = NULL;
	if (!lines)
		return fail("cannot read " SAVED_EXPORTS "/%s: %s", name, strerror(errno));
	for (char *rest = lines; rest;)
		take_line(strsep(&rest, "\n"), settings, origin);
	free(lines);
	return settings->device ? EXIT_SUCCESS : fail(SAVED_EXPORTS "/%s names no device", name);
}

int saved_forget_export(const char *name)
{
	char *path = format(SAVED_EXPORTS "/%s", name);
	int status = file_remove(path);

	free(path);
	return status;
}

/* What modprobe's configuration gives wins, but hosts resume only by the same state files. */
static void add_option(char **options, const char *parameter)
{
	char *configured = module_configured_value("rblk_target", parameter);
	char *value = attr_read(TARGET_PARAMS, parameter);

	if (value && (!configured || !strcmp(parameter, "state_dir"))) {
		char *option = format("%s=\"%s\"", parameter, value);

		append_word(options, option);
		free(option);
	}
	free(value);
	free(configured);
}

int saved_add_options(void)
{
	struct strings parameters = scan_names(TARGET_PARAMS, "");
	char *options = NULL;
	int status;

	for (size_t i = 0; i < parameters.count; i++)
		add_option(&options, parameters.items[i]);
	status = file_replace(SAVED_DIR "/" SAVED_OPTIONS, options ?: "");
	free(options);
	strings_free(&parameters);
	return status;
}

char *saved_read_options(void)
{
	return attr_read(SAVED_DIR, SAVED_OPTIONS);
}

char *saved_state_dir(void)
{
	char *options = saved_read_options(), *dir = NULL;
	const char *value = strstr(options ?: "", STATE_DIR_OPTION);

	if (value) {
		value += strlen(STATE_DIR_OPTION);
		dir = or_exit(strndup(value, strcspn(value, "\"")));
	}
	free(options);
	return dir;
}

int saved_require_state_dir(void)
{
	char *saved = saved_state_dir(), *live = attr_read(TARGET_PARAMS, "state_dir");
	int status = EXIT_SUCCESS;

	if (saved && live && strcmp(saved, live))
		status = fail("rblk_target is now loaded with state_dir=%s, %s", live,
			      "where no host waits; unload it");
	free(live);
	free(saved);
	return status;
}

int saved_forget_options(void)
{
	return file_remove(SAVED_DIR "/" SAVED_OPTIONS);
}
