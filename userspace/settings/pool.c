// SPDX-License-Identifier: GPL-2.0
/* Files and scripts outlive releases: add rows, but never change what one means. */
#include <common/text.h>

#include "host/lvm.h"
#include "settings/pool.h"
#include "util/format.h"
#include "util/message.h"
#include "util/size.h"

static int parse_thin_pool(const struct setting_input *input, const char *given, char **text)
{
	if (!lvm_is_path(given))
		return misuse("%s must be VG/THINPOOL, not '%s'", input->label, given);
	append_word(text, given);
	return EXIT_SUCCESS;
}

static int parse_id(const struct setting_input *input, const char *given, char **text)
{
	struct rblk_reason why;

	if (rblk_id_check(given, &why))
		return misuse("%s", why.text);
	append_word(text, given);
	return EXIT_SUCCESS;
}

static int parse_size(const struct setting_input *input, const char *given, char **text)
{
	unsigned long long bytes;
	int status = size_parse(input->label, given, &bytes);

	if (!status)
		*text = format("%llu", bytes);
	return status;
}

/* The default stays NULL, however it is asked for. */
static int parse_destroy(const struct setting_input *input, const char *given, char **text)
{
	if (!strcasecmp(given, DESTROY_ANY))
		append_word(text, DESTROY_ANY);
	else if (strcasecmp(given, "own"))
		return misuse("%s must be 'own' or 'any', not '%s'", input->label, given);
	return EXIT_SUCCESS;
}

const struct pool_setting pool_setting_table[NR_POOL_SETTINGS] = {
	{
		.name = "thin-pool",
		.field = { "thin_pool", TEXT_FIELD(struct pool_settings, thin_pool) },
		.parse = parse_thin_pool,
	}, {
		.name = "id",
		.field = { "id", TEXT_FIELD(struct pool_settings, id) },
		.parse = parse_id,
	}, {
		.name = "max-size",
		.field = { "max_size", OPTIONAL_NUMBER_FIELD(struct pool_settings, max_size) },
		.parse = parse_size,
		.value_name = "SIZE",
		.help = "the largest volume that may be made",
	}, {
		.name = "overcommit",
		.field = { "overcommit", FLAG_FIELD(struct pool_settings, overcommit) },
		.parse = setting_parse_flag,
		.help = "promise more space than there is",
	}, {
		.name = "destroy",
		.field = { "destroy", TEXT_FIELD(struct pool_settings, destroy) },
		.parse = parse_destroy,
		.value_name = "own|any",
		.help = "which volumes a host may destroy (default: own)",
	},
};

int pool_setting_parse(const struct pool_setting *setting, const struct setting_input *input,
		       const char *given, struct pool_settings *settings)
{
	char *text = NULL;
	int status = setting->parse(input, given, &text);

	if (text)
		field_parse(&setting->field, settings, text);
	free(text);
	return status;
}

static bool field_matches(const struct field *field, const void *a, const void *b)
{
	char *text_a = field_format(field, a), *text_b = field_format(field, b);
	bool same = !strcmp(text_a ?: "", text_b ?: "");

	free(text_a);
	free(text_b);
	return same;
}

const char *pool_settings_compare(const struct pool_settings *a, const struct pool_settings *b)
{
	const struct export_setting *setting;

	for (size_t i = 0; i < NR_POOL_SETTINGS; i++)
		if (!field_matches(&pool_setting_table[i].field, a, b))
			return pool_setting_table[i].name;
	for (setting = export_setting_table; setting->name; setting++)
		if (!export_setting_matches(setting, &a->inherited, &b->inherited))
			return setting->name;
	return NULL;
}

void pool_settings_free(struct pool_settings *settings)
{
	export_settings_free(&settings->inherited);
	for (size_t i = 0; i < NR_POOL_SETTINGS; i++)
		field_free(&pool_setting_table[i].field, settings);
}
