// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "kernel/scan.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

static void exit_unless_gone(const char *path)
{
	if (errno != ENOENT && errno != ENODEV && errno != ENOTDIR)
		exit(fail("cannot read %s: %s", path, strerror(errno)));
}

char *scan_text(const char *dir, const char *file)
{
	char *text = attr_read(dir, file);

	if (!text)
		exit_unless_gone(dir);
	return text;
}

bool scan_field(const char *dir, const struct field *field, void *object)
{
	char *text = attr_read(dir, field_file(field));

	if (!text && !(field->may_be_absent && (errno == EACCES || errno == ENOENT))) {
		exit_unless_gone(dir);
		return false;
	}
	field_parse(field, object, text ?: "");
	free(text);
	return true;
}

bool scan_fields(const char *dir, const struct field *fields, void *object)
{
	while (fields->name && scan_field(dir, fields, object))
		fields++;
	return !fields->name;
}

bool scan_was_whole(const char *dir, const struct field *fields)
{
	char *path = format("%s/%s", dir, field_file(fields));
	bool is_there = !access(path, F_OK);

	free(path);
	return is_there;
}

struct strings scan_names(const char *parent, const char *prefix)
{
	struct strings all = {}, names = {};

	errno = -folder_list(parent, &all);
	if (errno)
		exit_unless_gone(parent);
	for (size_t i = 0; i < all.count; i++)
		if (skip_prefix(all.items[i], prefix))
			strings_add(&names, all.items[i]);
	strings_free(&all);
	strings_sort(&names);
	return names;
}

struct strings scan_folders(const char *parent, const char *prefix)
{
	struct strings folders = scan_names(parent, prefix);

	for (size_t i = 0; i < folders.count; i++) {
		char *name = folders.items[i];

		folders.items[i] = format("%s/%s", parent, name);
		free(name);
	}
	return folders;
}
