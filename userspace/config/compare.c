// SPDX-License-Identifier: GPL-2.0
#include "config/compare.h"
#include "host/address.h"
#include "kernel/state.h"
#include "util/message.h"

#define DEFAULT_LISTEN	"0.0.0.0 [::]"

typedef bool (*match_fn)(const char *a, const char *b);

static bool has_word(const char *words, const char *word, match_fn match)
{
	char *copy = format("%s", words);
	bool found = false;

	for (char *rest = copy; rest && !found;)
		found = match(strsep(&rest, " "), word);
	free(copy);
	return found;
}

static bool has_every_word(const char *words, const char *others, match_fn match)
{
	char *copy = format("%s", others);
	bool found = true;

	for (char *rest = copy; rest && found;)
		found = has_word(words, strsep(&rest, " "), match);
	free(copy);
	return found;
}

static bool sets_match(const char *wanted, struct json_object *shown, match_fn match)
{
	char *words = state_join(shown);
	bool same = has_every_word(wanted, words, match) && has_every_word(words, wanted, match);

	free(words);
	return same;
}

static unsigned long prefix_length(const char *range)
{
	const char *slash = strchr(range, '/');

	if (slash)
		return strtoul(slash + 1, NULL, 10);
	return strchr(range, ':') ? 128 : 32;
}

static bool grants_match(const char *a, const char *b)
{
	char *address_a = or_exit(strndup(a, strcspn(a, "/+")));
	char *address_b = or_exit(strndup(b, strcspn(b, "/+")));
	bool same = address_texts_match(address_a, address_b) || !strcmp(address_a, address_b);

	free(address_a);
	free(address_b);
	return same && prefix_length(a) == prefix_length(b) &&
	       !strcmp(strchrnul(a, '+'), strchrnul(b, '+'));
}

/* An address to listen on reads as a path with no source. */
static bool paths_match(const char *text_a, const char *text_b)
{
	struct rblk_path_spec a, b;
	struct rblk_reason why;

	if (rblk_spec_parse_path(text_a, &a, &why) || rblk_spec_parse_path(text_b, &b, &why))
		return false;
	return a.target.port == b.target.port &&
	       address_texts_match(a.target.host, b.target.host) &&
	       (*a.source.host ? address_texts_match(a.source.host, b.source.host) :
				 !*b.source.host);
}

bool compare_grants_match(const char *wanted, struct json_object *shown)
{
	return sets_match(wanted, shown, grants_match);
}

bool compare_choices_meet(const char *choices, const char *others)
{
	char *copy = format("%s", others);
	bool found = false;

	for (char *rest = copy; rest && !found;)
		found = has_word(choices, strsep(&rest, " "), paths_match);
	free(copy);
	return found;
}

static bool is_among(const char *choices, struct json_object *path)
{
	char *label = state_path_label(path);
	bool found = has_word(choices, label, paths_match);

	free(label);
	return found;
}

bool compare_wants_path(const struct entry *entry, struct json_object *path)
{
	for (unsigned int i = 0; i < entry->spec.nr_paths; i++)
		if (is_among(entry->found.paths[i], path))
			return true;
	return false;
}

bool compare_has_path(const char *choices, struct json_object *paths)
{
	for (size_t i = 0; i < json_object_array_length(paths); i++)
		if (is_among(choices, json_object_array_get_idx(paths, i)))
			return true;
	return false;
}

bool compare_paths_match(const struct entry *entry, struct json_object *paths)
{
	for (unsigned int i = 0; i < entry->spec.nr_paths; i++)
		if (!compare_has_path(entry->found.paths[i], paths))
			return false;
	return entry->spec.nr_paths == json_object_array_length(paths);
}

const char *compare_export(const struct entry *entry, struct json_object *export)
{
	const struct export_settings *wanted = &entry->export;
	const char *id = wanted->id ?: entry->found.disk_id;
	const char *shown_id = state_text(export, "id");

	if (strcmp(entry->found.device, state_text(export, "device")))
		return "device";
	if (id ? strcmp(id, shown_id) : !skip_prefix(shown_id, "random-"))
		return "id";
	if (wanted->read_only != state_flag(export, "read_only"))
		return "read-only";
	if (wanted->shared != state_flag(export, "shared"))
		return "shared";
	if (wanted->priority != state_flag(export, "priority"))
		return "priority";
	if (strcmp(wanted->cache ?: "auto", state_text(export, "cache")))
		return "cache";
	if (!sets_match(wanted->listen ?: DEFAULT_LISTEN, json_object_object_get(export, "listen"),
			paths_match))
		return "listen";
	return NULL;
}

static bool shares_a_path(const struct entry *entry, struct json_object *paths)
{
	for (size_t i = 0; i < json_object_array_length(paths); i++)
		if (compare_wants_path(entry, json_object_array_get_idx(paths, i)))
			return true;
	return false;
}

/* The kernel shows what was granted, which may be less than was asked for, but never more. */
static const char *compare_grant(const struct rblk_spec *spec, struct json_object *volume)
{
	if (spec->read_only && !state_flag(volume, "read_only"))
		return "ro";
	if (spec->queues && spec->queues < state_number(volume, "queues"))
		return "queues";
	if (spec->poll_queues < state_number(volume, "poll_queues"))
		return "poll_queues";
	if (spec->depth < state_number(volume, "depth"))
		return "depth";
	if (spec->inline_size < state_number(volume, "inline"))
		return "inline";
	return NULL;
}

const char *compare_volume(const struct entry *entry, struct json_object *volume)
{
	const struct rblk_spec *spec = &entry->spec;
	bool has_tos = *state_text(volume, "tos");

	/* With no path in common, it may be another target altogether. */
	if (!shares_a_path(entry, json_object_object_get(volume, "paths")))
		return "the target";
	if (strcmp(spec->export, state_text(volume, "export")))
		return "the export";
	if (*spec->id && strcmp(spec->id, state_text(volume, "id")))
		return "id";
	if (!entry->lacks_key && strcmp(spec->key, state_text(volume, "key")))
		return "key";
	/* Only root sees either. */
	if (*state_text(volume, "host_id") &&
	    strcmp(spec->host_id, state_text(volume, "host_id_name")))
		return "host_id";
	if (spec->checksum != state_flag(volume, "checksum"))
		return "checksum";
	if (spec->tos != (has_tos ? state_number(volume, "tos") : RBLK_DEFAULT_TOS))
		return "tos";
	return compare_grant(spec, volume);
}
