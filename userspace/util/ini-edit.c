// SPDX-License-Identifier: GPL-2.0
#include "util/format.h"
#include "util/ini-edit.h"
#include "util/ini-file.h"
#include "util/message.h"

struct collection {
	const char *name;	/* of the setting whose values are wanted; NULL for the names */
	struct strings found;
};

/* A file's text while it is being copied, with one setting changed */
struct edit {
	const char *text;
	const char *name;
	struct strings missing;		/* the values that have no line yet */
	bool has_one_line;
	FILE *copy;
	size_t copied;			/* how much of the text has been dealt with */
	size_t last_own;		/* the end of the last line of that setting, or 0 */
	size_t last_any;		/* and of any setting */
};

static int collect_setting(void *context, const struct ini_setting *setting)
{
	struct collection *collection = context;

	if (ini_setting_is_foreign(setting))
		return EXIT_SUCCESS;
	if (!collection->name && strings_find(&collection->found, setting->name) < 0)
		strings_add(&collection->found, setting->name);
	if (collection->name && !strcmp(collection->name, setting->name))
		strings_add(&collection->found, setting->value);
	return EXIT_SUCCESS;
}

static struct strings collect(const char *text, const char *name)
{
	struct collection collection = { name };

	notes_keep();
	if (ini_file_parse(text, collect_setting, &collection))
		strings_free(&collection.found);
	free(notes_take());
	return collection.found;
}

struct strings ini_edit_names(const char *text)
{
	return collect(text, NULL);
}

struct strings ini_edit_values(const char *text, const char *name)
{
	return collect(text, name);
}

static void copy_up_to(struct edit *edit, size_t offset)
{
	fwrite(edit->text + edit->copied, 1, offset - edit->copied, edit->copy);
	edit->copied = offset;
}

/* Returns whether @value was missing. */
static bool tick_off(struct edit *edit, const char *value)
{
	ssize_t index = strings_find(&edit->missing, value);

	if (index >= 0)
		strings_remove(&edit->missing, index);
	return index >= 0;
}

static void replace_value(struct edit *edit, const struct ini_place *place)
{
	copy_up_to(edit, place->value);
	fputs(edit->missing.items[0], edit->copy);
	strings_remove(&edit->missing, 0);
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
	if (edit->has_one_line && edit->missing.count)
		replace_value(edit, &setting->place);
	else
		remove_line(edit, &setting->place);
	return EXIT_SUCCESS;
}

static void add_missing_lines(struct edit *edit, const char *line_end)
{
	copy_up_to(edit, edit->last_own ?: edit->last_any);
	for (size_t i = 0; i < edit->missing.count; i++)
		fprintf(edit->copy, "%s = %s%s", edit->name, edit->missing.items[i], line_end);
}

void ini_edit_set_all(char **text, const char *name, const struct strings *values)
{
	const char *line_end = strstr(*text, "\r\n") ? "\r\n" : "\n";
	struct strings before = ini_edit_values(*text, name);
	struct edit edit = { .name = name, .has_one_line = before.count == 1 };
	char *changed;
	size_t length;

	if ((*text)[strlen(*text) - 1] != '\n')
		append(text, "", line_end);
	edit.text = *text;
	edit.copy = or_exit(open_memstream(&changed, &length));
	for (size_t i = 0; i < values->count; i++)
		strings_add(&edit.missing, values->items[i]);

	ini_file_parse(edit.text, edit_line, &edit);
	add_missing_lines(&edit, line_end);
	copy_up_to(&edit, strlen(edit.text));

	fclose(edit.copy);
	strings_free(&edit.missing);
	strings_free(&before);
	free(*text);
	*text = or_exit(changed);
}

void ini_edit_set(char **text, const char *name, const char *value)
{
	struct strings values = {};

	strings_add(&values, value);
	ini_edit_set_all(text, name, &values);
	strings_free(&values);
}
