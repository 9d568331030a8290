// SPDX-License-Identifier: GPL-2.0
#include "host/lvm.h"
#include "util/field.h"
#include "util/format.h"
#include "util/message.h"
#include "util/program.h"

#define NAME_CHARS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+_.-"
/* No name or tag can hold it. */
#define SEPARATOR	"|"

/* By the names of lvs(8) */
static const struct field lv_fields[] = {
	{ "vg_name", TEXT_FIELD(struct lv, group) },
	{ "lv_name", TEXT_FIELD(struct lv, name) },
	{ "lv_full_name", TEXT_FIELD(struct lv, path) },
	{ "lv_uuid", TEXT_FIELD(struct lv, uuid) },
	{ "lv_attr", TEXT_FIELD(struct lv, attributes) },
	{ "pool_lv", TEXT_FIELD(struct lv, pool) },
	{ "lv_tags", TEXT_FIELD(struct lv, tags) },
	{ "lv_when_full", TEXT_FIELD(struct lv, when_full) },
	{ "lv_size", NUMBER_FIELD(struct lv, size) },
	{ "vg_extent_size", NUMBER_FIELD(struct lv, extent_size) },
	{ "chunk_size", NUMBER_FIELD(struct lv, chunk_size) },
	{}
};

/* An archive would grow by a file at every change, and cannot bring a thin volume back. */
struct strings lvm_command(const char *name)
{
	struct strings words = {};

	strings_add_all(&words, "lvm", name, "--config", "backup/archive=0");
	return words;
}

int lvm_run_array(const char *name, const char *const *arguments)
{
	struct strings words = lvm_command(name);

	strings_add_array(&words, arguments);
	return program_run(&words, NULL);
}

static void add_lv(struct lvs *lvs, char *line)
{
	struct lv lv = {};

	for (const struct field *field = lv_fields; field->name; field++)
		field_parse(field, &lv, strsep(&line, SEPARATOR) ?: "");
	lvs->items = grow(lvs->items, lvs->count, sizeof(lv));
	lvs->items[lvs->count++] = lv;
}

int lvs_read(struct lvs *lvs)
{
	struct strings words = lvm_command("lvs");
	char *columns = NULL, *output;
	int status;

	for (const struct field *field = lv_fields; field->name; field++)
		append(&columns, ",", field->name);
	strings_add_all(&words, "--reportformat", "basic", "--noheadings", "--separator", SEPARATOR,
			"--units", "b", "--nosuffix", "--options", columns, "--select",
			"segtype=thin || segtype=thin-pool");
	status = program_run(&words, &output);

	*lvs = (struct lvs) {};
	for (char *rest = output; rest && !status;) {
		char *line = trim(strsep(&rest, "\n"));

		if (strstr(line, SEPARATOR))
			add_lv(lvs, line);
	}
	free(output);
	free(columns);
	return status;
}

void lvs_free(struct lvs *lvs)
{
	for (size_t i = 0; i < lvs->count; i++)
		fields_free(lv_fields, &lvs->items[i]);
	free(lvs->items);
}

const struct lv *lvs_find(const struct lvs *lvs, const char *path)
{
	for (size_t i = 0; i < lvs->count; i++)
		if (!strcmp(lvs->items[i].path, path))
			return &lvs->items[i];
	return NULL;
}

char *lv_tag(const struct lv *lv, const char *start)
{
	for (const char *tag = lv->tags; *tag; tag += strcspn(tag, ","), tag += *tag == ',') {
		const char *rest = skip_prefix(tag, start);

		if (rest)
			return or_exit(strndup(rest, strcspn(rest, ",")));
	}
	return NULL;
}

/* Returns what follows the name that @text starts with, or NULL if there is none. */
static const char *skip_name(const char *text)
{
	size_t length = strspn(text, NAME_CHARS);

	return length && *text != '-' && *text != '.' ? text + length : NULL;
}

bool lvm_is_path(const char *text)
{
	const char *end = skip_name(skip_prefix(skip_name(text) ?: "", "/") ?: "");

	return end && !*end;
}

char *lvm_mapping_of(const char *path)
{
	char *mapping = or_exit(calloc(strlen(path) + 1, 2)), *next = mapping;

	for (; *path; path++) {
		if (*path == '-')
			*next++ = '-';
		*next++ = *path == '/' ? '-' : *path;
	}
	return mapping;
}

/* A dash of a name is doubled, so a single one parts two names. */
char *lvm_volume_of_mapping(const char *mapping)
{
	char *volume = or_exit(calloc(strlen(mapping) + 1, 1)), *next = volume;
	int nr_parted = 0;

	for (; *mapping; mapping++) {
		if (*mapping == '-' && mapping[1] != '-')
			nr_parted++;
		else if (nr_parted)
			*next++ = *mapping;
		mapping += *mapping == '-' && mapping[1] == '-';
	}
	if (nr_parted == 1)
		return volume;
	free(volume);
	return NULL;
}
