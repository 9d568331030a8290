// SPDX-License-Identifier: GPL-2.0
/* Files outlive releases: add rows to settings[], but never change what one means. */
#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/entry.h"
#include "config/setting.h"
#include "host/address.h"
#include "host/diskid.h"
#include "host/key.h"
#include "host/locate.h"
#include "util/ini-file.h"
#include "util/message.h"

#define MAX_LISTEN	8

/* An entry while its file is being read */
struct draft {
	struct entry *entry;
	unsigned long seen;	/* one bit for each row of settings[] */
	unsigned int nr_listen;
	char *spec_options;	/* to go after the SPEC, or NULL */
};

/* Each parse returns an exit status. */
struct file_setting {
	enum kind kind;
	const char *name;
	int (*parse)(struct draft *draft, char *value);
	bool is_list;		/* it may repeat, and is parsed an item at a time */
};

static int parse_flag(const char *value, bool *flag)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(value, words[i])) {
			*flag = i % 2;
			return EXIT_SUCCESS;
		}
	}
	return fail("expected 'yes' or 'no', not '%s'", value);
}

static int parse_id(const char *value, char **id)
{
	struct rblk_reason why;

	if (rblk_id_check(value, &why))
		return fail("%s", why.text);
	*id = format("%s", value);
	return EXIT_SUCCESS;
}

/* The first message quotes nothing, in case the key itself was put there. */
static int check_key_file(const char *file, size_t length)
{
	char *path = or_exit(strndup(file, length));
	int status = EXIT_SUCCESS;
	struct stat info;

	if (*path != '/')
		status = fail("a key is given by the absolute path of its file");
	else if (!stat(path, &info) && !S_ISREG(info.st_mode))
		status = fail("the key file %s is not a regular file", path);
	free(path);
	return status;
}

static bool must_skip_key(const struct entry *entry, const char *file, size_t length)
{
	char *path = or_exit(strndup(file, length));
	bool skip = entry->may_lack_keys && access(path, R_OK) && errno == EACCES;

	free(path);
	return skip;
}

static int parse_key(struct entry *entry, const char *value, char **name)
{
	if (key_is_none(value))
		return EXIT_SUCCESS;
	if (check_key_file(value, strlen(value)))
		return EXIT_FAILURE;
	entry->lacks_key = must_skip_key(entry, value, strlen(value));
	return entry->lacks_key ? EXIT_SUCCESS : setting_add_key(NULL, value, name);
}

static int parse_device(struct draft *draft, char *value)
{
	if (*value != '/')
		return fail("device must be an absolute path, not '%s'", value);
	draft->entry->export.device = format("%s", value);
	return EXIT_SUCCESS;
}

static int parse_allow(struct draft *draft, char *grant)
{
	size_t length = 0;
	const char *file = setting_find_key_file(grant, &length);

	if (file && check_key_file(file, length))
		return EXIT_FAILURE;
	if (file && must_skip_key(draft->entry, file, length)) {
		draft->entry->lacks_key_of_grant = true;
		*strchr(grant, '+') = '\0';
	}
	for (char *c = grant; *c; c++)
		if (!file || c < file || c >= file + length)
			*c = tolower((unsigned char)*c);
	return setting_add_stored_grant(grant, &draft->entry->export.allow);
}

static int parse_export_key(struct draft *draft, char *value)
{
	return parse_key(draft->entry, value, &draft->entry->export.key);
}

static int parse_read_only(struct draft *draft, char *value)
{
	return parse_flag(value, &draft->entry->export.read_only);
}

static int parse_listen(struct draft *draft, char *value)
{
	struct rblk_endpoint endpoint;
	struct rblk_reason why;

	if (rblk_endpoint_parse(value, &endpoint, &why))
		return fail("%s", why.text);
	if (!address_is_numeric(endpoint.host))
		return fail("listen takes an IP address, not '%s'", endpoint.host);
	if (++draft->nr_listen > MAX_LISTEN)
		return fail("listen takes at most %d items", MAX_LISTEN);
	append_word(&draft->entry->export.listen, value);
	return EXIT_SUCCESS;
}

static int parse_priority(struct draft *draft, char *value)
{
	return parse_flag(value, &draft->entry->export.priority);
}

static int parse_shared(struct draft *draft, char *value)
{
	return parse_flag(value, &draft->entry->export.shared);
}

static int parse_cache(struct draft *draft, char *value)
{
	if (!strcasecmp(value, "none"))
		draft->entry->export.cache = "none";
	else if (strcasecmp(value, "auto"))
		return fail("cache must be 'auto' or 'none', not '%s'", value);
	return EXIT_SUCCESS;
}

static int parse_export_id(struct draft *draft, char *value)
{
	return parse_id(value, &draft->entry->export.id);
}

static int parse_disk_id(struct draft *draft, char *value)
{
	if (!strcasecmp(value, NO_DISK_ID))
		return parse_id(NO_DISK_ID, &draft->entry->disk_id);
	if (!diskid_is_derived(value))
		return fail("no disk has an id like '%s'; see DISK IDS in rblk(8)", value);
	return parse_id(value, &draft->entry->disk_id);
}

static int parse_lease(struct draft *draft, char *value)
{
	return setting_parse_lease("lease", value, &draft->entry->export.lease);
}

/* Names are looked up later: at boot, that may have to wait. */
static int check_path(const struct rblk_path_spec *path)
{
	const char *target = path->target.host, *source = path->source.host;

	if (address_check(target) || (*source && address_check(source)))
		return EXIT_FAILURE;
	if (address_is_numeric(target) && address_is_numeric(source) &&
	    !strchr(target, ':') != !strchr(source, ':'))
		return fail("%s and its source %s must both be IPv4, or both IPv6", target, source);
	return EXIT_SUCCESS;
}

/* Parses the SPEC with the options so far, so that a clash is found on its own line. */
static int parse_whole_spec(struct draft *draft)
{
	struct entry *entry = draft->entry;
	struct rblk_reason why;
	int err;

	if (!entry->spec_text)
		return EXIT_SUCCESS;
	if (draft->spec_options)
		append(&entry->spec_text, ",", draft->spec_options);
	free(draft->spec_options);
	draft->spec_options = NULL;
	err = rblk_spec_parse(entry->spec_text, &entry->spec, &why);
	return err ? fail("%s", why.text) : EXIT_SUCCESS;
}

static int add_spec_option(struct draft *draft, const char *name, const char *value)
{
	append(&draft->spec_options, ",", name);
	append(&draft->spec_options, "=", value);
	return parse_whole_spec(draft);
}

static int parse_spec(struct draft *draft, char *value)
{
	struct entry *entry = draft->entry;
	int status;

	entry->spec_text = format("%s", trim(value));
	status = parse_whole_spec(draft);
	for (unsigned int i = 0; i < entry->spec.nr_paths && !status; i++)
		status = check_path(&entry->spec.paths[i]);
	if (status || !strcmp(entry->spec.name, entry->name))
		return status;
	if (strstr(value, ",as="))
		return fail("the file's name makes this volume %s, but as= says %s", entry->name,
			    entry->spec.name);
	return add_spec_option(draft, "as", entry->name);
}

static int parse_volume_id(struct draft *draft, char *value)
{
	char *id = NULL;
	int status = parse_id(value, &id) ?: add_spec_option(draft, "id", id);

	free(id);
	return status;
}

static int parse_volume_key(struct draft *draft, char *value)
{
	char *name = NULL;
	int status = parse_key(draft->entry, value, &name);

	if (!status && name)
		status = add_spec_option(draft, "key", name);
	free(name);
	return status;
}

static const struct file_setting settings[] = {
	{ KIND_EXPORT, "device",	parse_device },
	{ KIND_EXPORT, "allow",		parse_allow, .is_list = true },
	{ KIND_EXPORT, "key",		parse_export_key },
	{ KIND_EXPORT, "read-only",	parse_read_only },
	{ KIND_EXPORT, "listen",	parse_listen, .is_list = true },
	{ KIND_EXPORT, "shared",	parse_shared },
	{ KIND_EXPORT, "priority",	parse_priority },
	{ KIND_EXPORT, "cache",		parse_cache },
	{ KIND_EXPORT, "id",		parse_export_id },
	{ KIND_EXPORT, "disk-id",	parse_disk_id },
	{ KIND_EXPORT, "lease",		parse_lease },
	{ KIND_VOLUME, "spec",		parse_spec },
	{ KIND_VOLUME, "id",		parse_volume_id },
	{ KIND_VOLUME, "key",		parse_volume_key },
};

static int explain_unknown(enum kind kind, const char *name)
{
	char *known = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (settings[i].kind == kind)
			append(&known, ", ", settings[i].name);
	note("unknown setting '%s'; [%s] has %s", name, kind_name(kind), known);
	free(known);
	return EXIT_FAILURE;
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

static int parse_value(struct draft *draft, const struct file_setting *setting, char *value)
{
	unsigned long bit = 1UL << (setting - settings);
	int status = EXIT_SUCCESS;

	if (!*value)
		return fail("%s needs a value", setting->name);
	if ((draft->seen & bit) && !setting->is_list)
		return fail("%s is given twice", setting->name);
	draft->seen |= bit;

	if (!setting->is_list)
		return setting->parse(draft, value);
	while (value && !status)
		status = setting->parse(draft, next_item(&value));
	return status;
}

static int take_setting(void *context, const struct ini_setting *line)
{
	struct draft *draft = context;
	enum kind kind = draft->entry->kind;

	if (ini_setting_is_foreign(line))
		return EXIT_SUCCESS;
	if (strcmp(line->section, kind_name(kind)))
		return fail("settings in this folder belong under the line [%s]", kind_name(kind));
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (settings[i].kind == kind && !strcmp(settings[i].name, line->name))
			return parse_value(draft, &settings[i], line->value);
	return explain_unknown(kind, line->name);
}

static int finish_export(struct entry *entry)
{
	struct export_settings *export = &entry->export;

	if (!export->device)
		return fail("[export] needs a line device = PATH");
	if (!export->allow && !export->key && !entry->lacks_key)
		return fail("say which hosts may attach, with key = FILE or allow = any|CIDR");
	export->name = entry->name;
	export->allow = export->allow ?: format("any");

	/* Unchecked, it would be lent to whichever disk gets that name in /dev. */
	if (!entry->disk_id && export->id && diskid_is_derived(export->id))
		entry->disk_id = format("%s", export->id);
	if (entry->disk_id && !strcmp(entry->disk_id, NO_DISK_ID)) {
		free(entry->disk_id);
		entry->disk_id = NULL;
	}
	return EXIT_SUCCESS;
}

static int finish(struct entry *entry)
{
	if (entry->kind == KIND_EXPORT)
		return finish_export(entry);
	return entry->spec_text ? EXIT_SUCCESS : fail("[volume] needs a line spec = ADDR/NAME");
}

int entry_parse(struct entry *entry, const char *text)
{
	struct draft draft = { .entry = entry };
	unsigned int bad_line;
	char *cause;
	int status;

	notes_hold();
	bad_line = ini_file_parse(text, take_setting, &draft);
	status = bad_line ? EXIT_FAILURE : finish(entry);
	cause = notes_take();
	if (bad_line)
		entry->fault = format("%s:%u: %s", entry->path, bad_line, cause);
	else if (status)
		entry->fault = format("%s: %s", entry->path, cause);
	free(cause);
	free(draft.spec_options);
	return status;
}

int entry_read(struct entry *entry)
{
	int status;

	notes_hold();
	status = ini_file_load(entry->path, &entry->text);
	entry->fault = notes_take();
	return status ?: entry_parse(entry, entry->text);
}

bool entry_is_stale(const struct entry *entry)
{
	bool is_stale;
	char *text;

	notes_hold();
	is_stale = ini_file_load(entry->path, &text) || strcmp(text, entry->text);
	free(notes_take());
	free(text);
	return is_stale;
}

char *entry_doubt(const struct entry *entry)
{
	const char *own = entry->found.disk_id;

	if (entry->kind != KIND_EXPORT || entry->disk_id || !entry->export.id ||
	    !locate_is_kernel_name(entry->export.device))
		return NULL;
	return format("%s lends the id %s to whichever disk is called %s; %s%s", entry->path,
		      entry->export.id, entry->export.device,
		      own ? "if this is the right one, write disk-id = " :
			    "give as device a link that always leads to the right one", own ?: "");
}

void entry_free(struct entry *entry)
{
	for (size_t i = 0; i < ARRAY_SIZE(entry->found.paths); i++)
		free(entry->found.paths[i]);
	free(entry->found.obstacle);
	free(entry->found.device);
	free(entry->found.disk_id);
	free(entry->found.twins);
	export_settings_free(&entry->export);
	free(entry->disk_id);
	free(entry->spec_text);
	free(entry->fault);
	free(entry->text);
	free(entry->path);
	free(entry->name);
}
