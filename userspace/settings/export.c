// SPDX-License-Identifier: GPL-2.0
/* Files and scripts outlive releases: add rows, but never change what one means. */
#include <common/spec.h>

#include "host/address.h"
#include "host/diskid.h"
#include "host/path.h"
#include "settings/access.h"
#include "settings/export.h"
#include "util/format.h"
#include "util/message.h"

#define MAX_LISTEN	8

static int refuse(const struct setting_input *input, const struct rblk_reason *why)
{
	if (input->is_stored)
		return misuse("%s", why->text);
	return misuse("%s: %s", input->label, why->text);
}

int setting_parse_flag(const struct setting_input *input, const char *given, char **text)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(given, words[i])) {
			append_word(text, i % 2 ? "1" : "0");
			return EXIT_SUCCESS;
		}
	}
	return misuse("expected 'yes' or 'no', not '%s'", given);
}

static int parse_device(const struct setting_input *input, const char *given, char **text)
{
	if (*given != '/')
		return misuse("%s must be an absolute path, not '%s'", input->label, given);
	append_word(text, given);
	return EXIT_SUCCESS;
}

static int add_local_address(const struct rblk_endpoint *endpoint, char **text)
{
	struct addrinfo *address;
	int status = address_resolve(endpoint, &address);
	char *numeric;

	if (status)
		return status;
	if (!address_is_local(address->ai_addr))
		status = fail("cannot listen on %s: this host has no such address", endpoint->host);
	numeric = address_format(address, endpoint->port);
	append_word(text, numeric);
	free(numeric);
	freeaddrinfo(address);
	return status;
}

/* The address of a file is looked for later: at boot, that may have to wait. */
static int parse_listen(const struct setting_input *input, const char *given, char **text)
{
	struct rblk_endpoint endpoint;
	struct rblk_reason why;

	if (rblk_endpoint_parse(given, &endpoint, &why))
		return refuse(input, &why);
	if (!address_is_numeric(endpoint.host))
		return misuse("%s takes an IP address, not '%s'", input->label, endpoint.host);
	if (!input->is_stored)
		return add_local_address(&endpoint, text);
	if (words_count(*text ?: "") == MAX_LISTEN)
		return misuse("%s takes at most %d items", input->label, MAX_LISTEN);
	append_word(text, given);
	return EXIT_SUCCESS;
}

static int parse_cache(const struct setting_input *input, const char *given, char **text)
{
	static const char *const words[] = { "auto", "none" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!(input->is_stored ? strcasecmp : strcmp)(given, words[i])) {
			append_word(text, words[i]);
			return EXIT_SUCCESS;
		}
	}
	return misuse("%s must be 'auto' or 'none', not '%s'", input->label, given);
}

static int parse_id(const struct setting_input *input, const char *given, char **text)
{
	struct rblk_reason why;

	if (rblk_id_check(given, &why))
		return refuse(input, &why);
	append_word(text, given);
	return EXIT_SUCCESS;
}

static int parse_disk_id(const struct setting_input *input, const char *given, char **text)
{
	if (!strcasecmp(given, NO_DISK_ID))
		return parse_id(input, NO_DISK_ID, text);
	if (!diskid_is_derived(given))
		return misuse("no disk has an id like '%s'; see DISK IDS in rblk(8)", given);
	return parse_id(input, given, text);
}

static int parse_lease(const struct setting_input *input, const char *given, char **text)
{
	const char *digits = strcasecmp(given, "none") ? given : __stringify(RBLK_NO_LEASE);
	unsigned int seconds;

	if (digits[strspn(digits, "0123456789")] || kstrtouint(digits, 10, &seconds) ||
	    (seconds != RBLK_NO_LEASE && seconds < RBLK_MIN_LEASE) || seconds > RBLK_MAX_LEASE)
		return misuse("%s must be from %d to %d seconds, or 'none', not '%s'",
			      input->label, RBLK_MIN_LEASE, RBLK_MAX_LEASE, given);
	append_word(text, digits);
	return EXIT_SUCCESS;
}

const struct export_setting export_setting_table[] = {
	{
		.name = "device",
		.field = { "device", OPTIONAL_TEXT_FIELD(struct export_settings, device) },
		.places = IN_FILE,
		.parse = parse_device,
		.names_disk = true,
	}, {
		.name = "allow",
		.field = { "allow", WORDS_FIELD(struct export_settings, allow) },
		.places = AS_FLAG | IN_FILE | WHILE_RUNNING | OF_POOL,
		.form = FORM_GRANTS,
		.parse = access_parse_grants,
		.words_match = access_grants_match,
		.value_name = "GRANT",
		.help = "hosts that may attach (repeatable)",
		.set_value_name = "GRANT[,GRANT...]",
		.set_help = "replace the grants, each RANGE[+key=FILE][+ro]",
		.heading = "ALLOW",
		.is_always_shown = true,
	}, {
		.name = "key",
		.field = { "key", OPTIONAL_TEXT_FIELD(struct export_settings, key) },
		.places = AS_FLAG | IN_FILE | WHILE_RUNNING | OF_POOL,
		.form = FORM_KEY,
		.parse = access_parse_key,
		.value_name = "FILE|none",
		.help = "the key of every grant that has none of its own",
		.heading = "KEY",
	}, {
		.name = "read-only",
		.field = { "read_only", FLAG_FIELD(struct export_settings, read_only) },
		.places = AS_FLAG | IN_FILE,
		.help = "refuse every write",
	}, {
		.name = "listen",
		.field = { "listen", WORDS_FIELD(struct export_settings, listen) },
		.places = AS_FLAG | IN_FILE,
		.parse = parse_listen,
		.asks_host = true,
		.fallback = "0.0.0.0 [::]",
		.words_match = path_texts_match,
		.value_name = "ADDR[:PORT]",
		.help = "listen only here; IPv6 in brackets (repeatable)",
	}, {
		.name = "shared",
		.field = { "shared", FLAG_FIELD(struct export_settings, shared) },
		.places = AS_FLAG | IN_FILE,
		.help = "admit many writers, for a cluster file system",
		.is_mode = true,
	}, {
		.name = "priority",
		.field = { "priority", FLAG_FIELD(struct export_settings, priority) },
		.places = AS_FLAG | IN_FILE | OF_POOL,
		.help = "let 'ionice -c1' hold back other I/O to its disks",
		.is_mode = true,
	}, {
		.name = "encrypt",
		.field = { "encrypt", FLAG_FIELD(struct export_settings, encrypt),
			   .may_be_absent = true },
		.places = AS_FLAG | IN_FILE | OF_POOL,
		.help = "encrypt and authenticate the data on the fabric",
		.is_mode = true,
	}, {
		.name = "cache",
		.field = { "cache", TEXT_FIELD(struct export_settings, cache) },
		.places = AS_FLAG | IN_FILE,
		.parse = parse_cache,
		.fallback = "auto",
		.value_name = "auto|none",
		.help = "none: a completed write survives a power cut",
	}, {
		.name = "id",
		.field = { "id", OPTIONAL_TEXT_FIELD(struct export_settings, id) },
		.places = AS_FLAG | IN_FILE,
		.parse = parse_id,
		.names_disk = true,
		.value_name = "ID",
		.help = "the disk's identity (default: its WWID or the like)",
	}, {
		.name = "disk-id",
		.field = { "disk_id", OPTIONAL_TEXT_FIELD(struct export_settings, disk_id),
			   .may_be_absent = true },
		.places = IN_FILE,
		.parse = parse_disk_id,
		.names_disk = true,
	}, {
		.name = "disk-group",
		.field = { "disk_group", OPTIONAL_TEXT_FIELD(struct export_settings, disk_group) },
		.names_disk = true,
	}, {
		.name = "lease",
		.field = { "lease", OPTIONAL_NUMBER_FIELD(struct export_settings, lease) },
		.places = AS_FLAG | IN_FILE | WHILE_RUNNING,
		.parse = parse_lease,
		.value_name = "SECONDS",
		.help = "let a writer replace one that is silent so long",
		.set_value_name = "SECONDS|none",
		.set_help = "after how long a writer may replace a silent one",
		.heading = "LEASE",
		.unit = " s",
	}, {
		.name = "fencing",
		.field = { "fencing", FLAG_FIELD(struct export_settings, fencing),
			   .may_be_absent = true },
		.places = AS_FLAG | IN_FILE | WHILE_RUNNING,
		.help = "let its writers fence any host of this target",
		.set_value_name = "yes|no",
		.is_mode = true,
	}, {
		.name = "pool",
		.field = { "pool", OPTIONAL_TEXT_FIELD(struct export_settings, pool),
			   .may_be_absent = true },
		.heading = "POOL",
	}, {
		.name = "owner",
		.field = { "owner", OPTIONAL_TEXT_FIELD(struct export_settings, owner),
			   .may_be_absent = true },
	},
	{}
};

static_assert(ARRAY_SIZE(export_setting_table) <= MAX_EXPORT_SETTINGS, "too many settings");

const struct export_setting *export_setting_at(size_t offset)
{
	const struct export_setting *setting = export_setting_table;

	while (setting->name && setting->field.offset != offset)
		setting++;
	return setting;
}

const struct export_setting *export_setting_find_live(const char *word)
{
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		if ((setting->places & WHILE_RUNNING) &&
		    rblk_spec_names_option(word, setting->field.name))
			return setting;
	return NULL;
}

int export_setting_parse(const struct export_setting *setting, const struct setting_input *input,
			 const char *given, struct export_settings *settings)
{
	const struct field *field = &setting->field;
	char *text = export_setting_is_list(setting) ? field_format(field, settings) : NULL;
	int status = (setting->parse ?: setting_parse_flag)(input, given, &text);

	if (text)
		field_parse(field, settings, text);
	free(text);
	return status;
}

/* Commas part the items, and so does white space, unless it is in the name of a key file. */
static char *next_item(char **list)
{
	char *item = *list + strspn(*list, WHITE_SPACE);
	size_t length = strcspn(item, "," WHITE_SPACE);
	char *after;

	if (memchr(item, '=', length))
		length = strcspn(item, ",");
	after = item + length + strspn(item + length, WHITE_SPACE);
	after += *after == ',';
	*list = *after ? after : NULL;
	item[length] = '\0';
	return trim(item);
}

int export_setting_parse_line(const struct export_setting *setting,
			      const struct setting_input *input, char *value,
			      struct export_settings *settings)
{
	int status = EXIT_SUCCESS;

	if (!export_setting_is_list(setting))
		return export_setting_parse(setting, input, value, settings);
	while (value && !status)
		status = export_setting_parse(setting, input, next_item(&value), settings);
	return status;
}

static const char *default_of(const struct export_setting *setting)
{
	return setting->fallback ?: field_is_text(&setting->field) ? "" : "0";
}

char *export_setting_format(const struct export_setting *setting,
			    const struct export_settings *settings)
{
	return field_format(&setting->field, settings) ?: format("%s", default_of(setting));
}

bool export_setting_matches(const struct export_setting *setting,
			    const struct export_settings *wanted,
			    const struct export_settings *shown)
{
	char *a = export_setting_format(setting, wanted);
	char *b = export_setting_format(setting, shown);
	bool same = setting->words_match ? words_match(a, b, setting->words_match) : !strcmp(a, b);

	free(a);
	free(b);
	return same;
}

struct export_settings export_settings_blank(void)
{
	struct export_settings settings = {};

	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		field_parse(&setting->field, &settings,
			    export_setting_is_list(setting) ? "" : default_of(setting));
	return settings;
}

void export_settings_free(struct export_settings *settings)
{
	for (const struct export_setting *setting = export_setting_table; setting->name; setting++)
		field_free(&setting->field, settings);
}
