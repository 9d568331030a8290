// SPDX-License-Identifier: GPL-2.0
#include "host/key.h"
#include "settings/access.h"
#include "settings/input.h"
#include "settings/typed.h"
#include "util/format.h"
#include "util/message.h"

static int require_access(struct typed_settings *typed)
{
	const struct strings *key = typed_values(typed, EXPORT_SETTING(key));

	if (typed_values(typed, EXPORT_SETTING(allow))->count)
		return EXIT_SUCCESS;
	if (!key->count)
		return misuse("say which hosts may attach, with --key FILE or --allow any|CIDR");
	if (key_is_none(key->items[0]))
		return misuse("with --key none, say which hosts may attach: --allow any|CIDR");
	return EXIT_SUCCESS;
}

static int parse_setting(struct typed_settings *typed, const struct export_setting *setting,
			 struct export_settings *settings)
{
	const struct strings *values = typed_values(typed, setting);
	char *label = format("--%s", setting->name);
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < values->count && !status; i++)
		status = export_setting_parse(setting, &(struct setting_input) { label },
					      values->items[i], settings);
	free(label);
	return status;
}

static int parse_settings(struct typed_settings *typed, struct export_settings *settings,
			  bool may_ask_host)
{
	const struct export_setting *setting;
	int status = EXIT_SUCCESS;

	for (setting = export_setting_table; setting->name && !status; setting++)
		if (setting->form != FORM_KEY && setting->asks_host == may_ask_host)
			status = parse_setting(typed, setting, settings);
	return status;
}

static int require_keys(struct typed_settings *typed)
{
	const struct strings *key = typed_values(typed, EXPORT_SETTING(key));
	const struct strings *allow = typed_values(typed, EXPORT_SETTING(allow));

	if (!typed_values(typed, EXPORT_SETTING(encrypt))->count || !key->count ||
	    !key_is_none(key->items[0]))
		return EXIT_SUCCESS;
	for (size_t i = 0; i < allow->count; i++)
		if (!access_grants_have_keys(allow->items[i]))
			return misuse("--encrypt needs a key for every grant; drop --key none");
	return EXIT_SUCCESS;
}

int typed_parse(struct typed_settings *typed, struct export_settings *settings)
{
	int status = require_access(typed) ?: require_keys(typed) ?:
		     parse_settings(typed, settings, false) ?:
		     parse_settings(typed, settings, true);

	settings->allow = settings->allow ?: format("any");
	return status;
}

int typed_choose_key(struct typed_settings *typed, struct export_settings *settings)
{
	struct strings *key = typed_values(typed, EXPORT_SETTING(key));
	const char *path;
	int status = key_choose_or_make(key->count ? key->items[0] : NULL, &path);

	if (!path)
		strings_free(key);
	else if (!key->count)
		strings_add(key, path);
	return status ?: parse_setting(typed, EXPORT_SETTING(key), settings);
}
