// SPDX-License-Identifier: GPL-2.0
#include "kernel/state.h"
#include "util/ini-edit.h"
#include "util/ini-file.h"
#include "util/message.h"

/* A file's text while it is being copied, with one setting changed */
struct edit {
	const char *text;
	const char *name;
	struct json_object *missing;	/* the values that have no line yet */
	bool has_one_line;
	FILE *copy;
	size_t copied;			/* how much of the text has been dealt with */
	size_t last_own;		/* the end of the last line of that setting, or 0 */
	size_t last_any;		/* and of any setting */
};

static struct json_object *new_string(const char *text)
{
	return or_exit(json_object_new_string(text));
}

static int collect_value(void *all, const struct ini_setting *setting)
{
	if (ini_setting_is_foreign(setting))
		return EXIT_SUCCESS;
	if (!json_object_object_get(all, setting->name))
		json_object_object_add(all, setting->name, or_exit(json_object_new_array()));
	json_object_array_add(json_object_object_get(all, setting->name),
			      new_string(setting->value));
	return EXIT_SUCCESS;
}

struct json_object *ini_edit_values(const char *text)
{
	struct json_object *all = or_exit(json_object_new_object());
	unsigned int bad_line;

	notes_hold();
	bad_line = ini_file_parse(text, collect_value, all);
	free(notes_take());
	if (!bad_line)
		return all;
	json_object_put(all);
	return NULL;
}

static void copy_up_to(struct edit *edit, size_t offset)
{
	fwrite(edit->text + edit->copied, 1, offset - edit->copied, edit->copy);
	edit->copied = offset;
}

/* Returns whether @value was missing. */
static bool tick_off(struct edit *edit, const char *value)
{
	for (size_t i = 0; i < json_object_array_length(edit->missing); i++)
		if (!strcmp(state_item(edit->missing, i), value))
			return !json_object_array_del_idx(edit->missing, i, 1);
	return false;
}

static void replace_value(struct edit *edit, const struct ini_place *place)
{
	copy_up_to(edit, place->value);
	fputs(state_item(edit->missing, 0), edit->copy);
	json_object_array_del_idx(edit->missing, 0, 1);
	edit->copied = place->value_end;
}

/* Its comment stays. */
static void remove_line(struct edit *edit, const struct ini_place *place)
{
	size_t comment = place->value_end + strspn(edit->text + place->value_end, WHITE_SPACE);

	copy_up_to(edit, place->line);
	edit->copied = min(comment, place->next_line);
}

/* Among several lines, a comment is about its own value, and must not pass to another. */
static int edit_line(void *context, const struct ini_setting *setting)
{
	struct edit *edit = context;

	if (!ini_setting_is_foreign(setting))
		edit->last_any = setting->place.next_line;
	if (strcmp(setting->name, edit->name))
		return EXIT_SUCCESS;

	edit->last_own = setting->place.next_line;
	if (tick_off(edit, setting->value))
		return EXIT_SUCCESS;
	if (edit->has_one_line && json_object_array_length(edit->missing))
		replace_value(edit, &setting->place);
	else
		remove_line(edit, &setting->place);
	return EXIT_SUCCESS;
}

static void add_missing_lines(struct edit *edit, const char *line_end)
{
	copy_up_to(edit, edit->last_own ?: edit->last_any);
	for (size_t i = 0; i < json_object_array_length(edit->missing); i++)
		fprintf(edit->copy, "%s = %s%s", edit->name, state_item(edit->missing, i),
			line_end);
}

static bool has_one_line(const char *text, const char *name)
{
	struct json_object *all = ini_edit_values(text);
	struct json_object *values = json_object_object_get(all, name);
	bool has_one = values && json_object_array_length(values) == 1;

	json_object_put(all);
	return has_one;
}

void ini_edit_set_all(char **text, const char *name, struct json_object *values)
{
	const char *line_end = strstr(*text, "\r\n") ? "\r\n" : "\n";
	struct edit edit = { .name = name, .has_one_line = has_one_line(*text, name) };
	char *changed;
	size_t length;

	if ((*text)[strlen(*text) - 1] != '\n')
		append(text, "", line_end);
	edit.text = *text;
	edit.copy = or_exit(open_memstream(&changed, &length));
	json_object_deep_copy(values, &edit.missing, NULL);
	or_exit(edit.missing);

	ini_file_parse(edit.text, edit_line, &edit);
	add_missing_lines(&edit, line_end);
	copy_up_to(&edit, strlen(edit.text));

	fclose(edit.copy);
	json_object_put(edit.missing);
	free(*text);
	*text = or_exit(changed);
}

void ini_edit_set(char **text, const char *name, const char *value)
{
	struct json_object *values = or_exit(json_object_new_array());

	json_object_array_add(values, new_string(value));
	ini_edit_set_all(text, name, values);
	json_object_put(values);
}
