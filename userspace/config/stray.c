// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "config/stray.h"
#include "util/format.h"

static const char *const like_ours[] = { "*.conf*", "*.cfg", "*.cnf", "*.ini", NULL };

/* What editors and package managers leave behind, and what people put aside */
static const char *const backups[] = {
	"*~", "#*#", "*.sw?", "*.save*", "*.tmp", "*,v",
	"*.dpkg-*", "*.ucf-*", "*.rpm*", "*.pac*", "*.orig", "*.rej",
	"*[._-]bak*", "*[._-]backup*", "*[._-]old", "*.conf[._-][0-9]*",
	"*.disabled", "*.off", "*.dist", "*.example", "*.sample", NULL
};

static bool matches_any(const char *const *patterns, const char *file)
{
	while (*patterns && fnmatch(*patterns, file, FNM_CASEFOLD))
		patterns++;
	return *patterns;
}

static bool is_misnamed(const char *file)
{
	return matches_any(like_ours, file) && !matches_any(backups, file);
}

static bool belongs_to(const char *file, const char *name)
{
	const char *rest;

	file += *file == '#';
	if (strncasecmp(file, name, strlen(name)))
		return false;
	rest = file + strlen(name);
	if (!*rest || !strncasecmp(rest, ".conf", strlen(".conf")))
		return true;
	/* A key may well be named after its export. */
	return rest == strrchr(file, '.') && strcasecmp(rest, ".key");
}

bool stray_is_covered(const struct config *config, enum kind kind, const char *file)
{
	const char *only = config->only[kind];

	return is_misnamed(file) && (config_covers_all(config) || (only && belongs_to(file, only)));
}

/* Even a backup counts, if it is all that is left of the file. */
const char *stray_find(const struct config *config, enum kind kind, const char *name)
{
	const char *misnamed = NULL;

	for (size_t i = 0; i < config->others[kind].count; i++) {
		const char *file = config->others[kind].items[i];

		if (belongs_to(file, name))
			return file;
		if (!misnamed && is_misnamed(file))
			misnamed = file;
	}
	return misnamed;
}

char *stray_path(const struct config *config, enum kind kind, const char *file)
{
	return make_printable(format("%s/%ss/%s", config->dir, kind_name(kind), file));
}

char *stray_explain(const struct config *config, enum kind kind, const char *file)
{
	char *path = stray_path(config, kind, file);
	char *line = format("%s is not read, since its name does not end in .conf; %s", path,
			    "rename it, or move it away");

	free(path);
	return line;
}
