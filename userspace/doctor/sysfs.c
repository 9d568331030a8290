// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#include "doctor/sysfs.h"
#include "util/attr.h"

const char *sysfs_path(const char *dir, const char *name)
{
	return pile_format("%s/%s", dir, name);
}

bool sysfs_has(const char *dir, const char *name)
{
	return !access(sysfs_path(dir, name), F_OK);
}

const char *sysfs_text(const char *dir, const char *name)
{
	return pile_keep(attr_read(dir, name));
}

bool sysfs_is(const char *dir, const char *name, const char *text)
{
	return !strcmp(sysfs_text(dir, name) ?: "", text);
}

long long sysfs_number(const char *dir, const char *name)
{
	const char *text = sysfs_text(dir, name) ?: "";
	char *end;
	long long number = strtoll(text, &end, 0);

	return end == text || number < 0 ? UNKNOWN : number;
}

const char **sysfs_list(const char *dir, const char *pattern)
{
	struct dirent **entries = NULL;
	int count = scandir(dir, &entries, NULL, versionsort);
	const char **names = pile_alloc(count < 0 ? 1 : count + 1, sizeof(*names));
	const char **name = names;

	for (int i = 0; i < count; i++) {
		pile_keep(entries[i]);
		if (!fnmatch(pattern, entries[i]->d_name, FNM_PERIOD))
			*name++ = entries[i]->d_name;
	}
	free(entries);
	return names;
}

char *sysfs_resolve(const char *dir, const char *name)
{
	return pile_keep(realpath(sysfs_path(dir, name), NULL));
}

bool sysfs_go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || slash == path)
		return false;
	*slash = '\0';
	return true;
}
