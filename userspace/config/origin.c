// SPDX-License-Identifier: GPL-2.0
/*
 * A record is "INODE FOLDER". The inode is that of the object's directory in configfs
 * or sysfs, which number them in sequence, and /run is emptied when they start again.
 */
#include <sys/stat.h>

#include "config/config.h"
#include "config/origin.h"
#include "config/running.h"
#include "util/attr.h"
#include "util/file.h"
#include "util/folders.h"
#include "util/format.h"

#define ORIGIN_DIR	RUN_DIR "/origins"

/* Each of these returns a string for the caller to free, or NULL if there is none. */

static char *start_of_record(enum kind kind, const char *name)
{
	char *dir = running_dir(kind, name);
	struct stat info;
	bool exists = dir && !stat(dir, &info);

	free(dir);
	return exists ? format("%llu ", (unsigned long long)info.st_ino) : NULL;
}

static char *record_path(enum kind kind, const char *name)
{
	return format(ORIGIN_DIR "/%s-%s", kind_name(kind), name);
}

char *origin_folder(enum kind kind, const char *name)
{
	char *path = record_path(kind, name);
	char *record = attr_read(ORIGIN_DIR, basename(path));
	char *start = record ? start_of_record(kind, name) : NULL;
	const char *rest = start ? skip_prefix(record, start) : NULL;
	char *folder = rest ? format("%s", rest) : NULL;

	free(start);
	free(record);
	free(path);
	return folder;
}

/* A link that leads nowhere counts, as a bad file. */
static char *file_in(const char *dir, enum kind kind, const char *name)
{
	char *path = config_path(dir, kind, name);
	struct stat info;

	if (!lstat(path, &info) || (errno != ENOENT && errno != ENOTDIR))
		return path;
	free(path);
	return NULL;
}

bool origin_is(enum kind kind, const char *name, const char *dir)
{
	char *folder = origin_folder(kind, name), *real = realpath(dir, NULL);
	bool same = folder && !strcmp(folder, real ?: dir);

	free(real);
	free(folder);
	return same;
}

void origin_record(enum kind kind, const char *name, const char *dir)
{
	char *record = start_of_record(kind, name), *path = record_path(kind, name);
	char *real = realpath(dir, NULL);

	if (record && real && !origin_is(kind, name, dir)) {
		append(&record, "", real);
		file_replace(path, record);
	}
	free(real);
	free(path);
	free(record);
}

/* What the next boot reads comes first. */
char *origin_find_file(enum kind kind, const char *name)
{
	char *path = file_in(CONFIG_DIR, kind, name);
	char *folder = path ? NULL : origin_folder(kind, name);

	if (folder)
		path = file_in(folder, kind, name);
	free(folder);
	return path;
}
