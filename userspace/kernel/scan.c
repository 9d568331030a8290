// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>

#include "kernel/scan.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

static void exit_unless_gone(const char *path)
{
	if (errno != ENOENT && errno != ENODEV && errno != ENOTDIR)
		exit(fail("cannot read %s: %s", path, strerror(errno)));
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

struct strings scan_folders(const char *parent, const char *prefix)
{
	struct dirent **entries = NULL;
	int count = scandir(parent, &entries, NULL, versionsort);
	struct strings folders = {};

	if (count < 0)
		exit_unless_gone(parent);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		char *path = format("%s/%s", parent, name);

		if (*name != '.' && skip_prefix(name, prefix))
			strings_add(&folders, path);
		free(path);
		free(entries[i]);
	}
	free(entries);
	return folders;
}
