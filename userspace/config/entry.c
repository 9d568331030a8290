// SPDX-License-Identifier: GPL-2.0
#include "config/entry.h"
#include "host/address.h"
#include "host/diskid.h"
#include "host/key.h"
#include "host/locate.h"
#include "settings/access.h"
#include "util/format.h"
#include "util/ini-file.h"
#include "util/message.h"

/* An entry while its file is being read */
struct draft {
	struct entry *entry;
	unsigned long seen;	/* one bit for each row of its kind's table */
	char *spec_options;	/* to go after the SPEC, or NULL */
};

static struct setting_input input_for(const struct draft *draft, const char *name)
{
	return (struct setting_input) { name, .is_stored = true, .gaps = &draft->entry->key_gaps };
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
	struct rblk_reason why;

	if (rblk_id_check(value, &why))
		return fail("%s", why.text);
	return add_spec_option(draft, "id", value);
}

static int parse_volume_key(struct draft *draft, char *value)
{
	struct setting_input input = input_for(draft, "key");
	char *name = NULL;
	int status = access_parse_key(&input, value, &name);

	if (!status && name) {
		key_keep_first(name);
		status = add_spec_option(draft, "key", name);
	}
	free(name);
	return status;
}

/* Files outlive releases: add rows, but never change what one means. */
static const struct {
	const char *name;
	int (*parse)(struct draft *draft, char *value);
} volume_lines[] = {
	{ "spec",	parse_spec },
	{ "id",		parse_volume_id },
	{ "key",	parse_volume_key },
};

/* Takes over @known. */
static int explain_unknown(const struct ini_setting *line, char *known)
{
	note("unknown setting '%s'; [%s] has %s", line->name, line->section, known);
	free(known);
	return EXIT_FAILURE;
}

static int parse_export_line(struct draft *draft, const struct ini_setting *line,
			     const struct export_setting *setting)
{
	struct setting_input input = input_for(draft, setting->name);
	bool is_list = export_setting_is_list(setting);

	return ini_setting_check(line, &draft->seen, export_setting_index(setting), is_list) ?:
	       export_setting_parse_line(setting, &input, line->value, &draft->entry->export);
}

static int take_export_line(struct draft *draft, const struct ini_setting *line)
{
	const struct export_setting *setting;
	char *known = NULL;

	for (setting = export_setting_table; setting->name; setting++)
		if ((setting->places & IN_FILE) && !strcmp(setting->name, line->name))
			return parse_export_line(draft, line, setting);
	for (setting = export_setting_table; setting->name; setting++)
		if (setting->places & IN_FILE)
			append(&known, ", ", setting->name);
	return explain_unknown(line, known);
}

static int take_volume_line(struct draft *draft, const struct ini_setting *line)
{
	char *known = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(volume_lines); i++)
		if (!strcmp(volume_lines[i].name, line->name))
			return ini_setting_check(line, &draft->seen, i, false) ?:
			       volume_lines[i].parse(draft, line->value);
	for (size_t i = 0; i < ARRAY_SIZE(volume_lines); i++)
		append(&known, ", ", volume_lines[i].name);
	return explain_unknown(line, known);
}

static int take_setting(void *context, const struct ini_setting *line)
{
	struct draft *draft = context;
	enum kind kind = draft->entry->kind;

	if (ini_setting_is_foreign(line))
		return EXIT_SUCCESS;
	if (strcmp(line->section, kind_name(kind)))
		return fail("settings in this folder belong under the line [%s]", kind_name(kind));
	return kind == KIND_EXPORT ? take_export_line(draft, line) : take_volume_line(draft, line);
}

static int finish_export(struct entry *entry)
{
	struct export_settings *export = &entry->export;

	if (!export->device)
		return fail("[export] needs a line device = PATH");
	if (!export->allow && !export->key && !entry->key_gaps.own)
		return fail("say which hosts may attach, with key = FILE or allow = any|CIDR");
	export->allow = export->allow ?: format("any");

	/* Unchecked, it would be lent to whichever disk gets that name in /dev. */
	if (!export->disk_id && export->id && diskid_is_derived(export->id))
		export->disk_id = format("%s", export->id);
	if (export->disk_id && !strcmp(export->disk_id, NO_DISK_ID)) {
		free(export->disk_id);
		export->disk_id = NULL;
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

	notes_keep();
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

	notes_keep();
	status = ini_file_load(entry->path, &entry->text);
	entry->fault = notes_take();
	return status ?: entry_parse(entry, entry->text);
}

bool entry_is_stale(const struct entry *entry)
{
	bool is_stale;
	char *text;

	notes_keep();
	is_stale = ini_file_load(entry->path, &text) || strcmp(text, entry->text);
	free(notes_take());
	free(text);
	return is_stale;
}

char *entry_doubt(const struct entry *entry)
{
	const char *own = entry->found.disk_id;

	if (entry->kind != KIND_EXPORT || entry->export.disk_id || !entry->export.id ||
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
	free(entry->spec_text);
	free(entry->fault);
	free(entry->text);
	free(entry->path);
	free(entry->name);
}
