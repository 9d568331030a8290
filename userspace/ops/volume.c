// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include <common/text.h>

#include "config/entry.h"
#include "config/running.h"
#include "host/blockdev.h"
#include "kernel/index.h"
#include "ops/volume.h"
#include "util/format.h"
#include "util/message.h"
#include "util/slip.h"

/* An attachment's SPEC, or its export's name, where as= gave the volume another. */
static const char *find_by_export(const struct volumes *volumes, const char *given)
{
	const char *start = basename(given), *name = NULL;
	char *export = or_exit(strndup(start, strcspn(start, ",")));

	for (size_t i = 0; i < volumes->count && !name; i++)
		if (!strcmp(volumes->items[i].export, export))
			name = volumes->items[i].name;
	free(export);
	return name;
}

static bool is_mounted_at(const struct volume_state *volume, const char *path)
{
	struct stat info;

	return !stat(path, &info) && info.st_dev == blockdev_number(volume->device);
}

static const char *guess_volume(const struct volumes *volumes, const char *given)
{
	struct guess guess = { .typed = given };

	for (size_t i = 0; i < volumes->count; i++) {
		const struct volume_state *volume = &volumes->items[i];

		if (*given == '/' && is_mounted_at(volume, given))
			return volume->name;
		slip_consider(&guess, volume->name);
	}
	return find_by_export(volumes, given) ?: guess.best;
}

static int suggest_volume(const char *given)
{
	struct volumes volumes = volumes_read_all();
	const char *meant = guess_volume(&volumes, given);

	if (is_running(KIND_EXPORT, given))
		note("%s is an export of this host, which 'rblk unexport' stops", given);
	else if (meant)
		note("did you mean the volume %s?", meant);
	volumes_free(&volumes);
	return EXIT_FAILURE;
}

/* @kernel_path may be NULL. Takes it over. */
static struct volumes read_by_disk(char *kernel_path)
{
	char *name = kernel_path ? index_volume_on(kernel_path) : NULL;
	struct volumes volumes = name ? volumes_read_named(name) : (struct volumes) {};

	free(name);
	free(kernel_path);
	return volumes;
}

/* A volume that is named rblk0 comes before the disk of that name. */
static int find_by_name(const char *name, struct volumes *found)
{
	struct rblk_reason why;

	if (rblk_name_check(name, &why))
		return misuse("%s", why.text);
	*found = volumes_read_named(name);
	if (!found->count)
		*found = read_by_disk(format("/dev/%s", name));
	if (found->count)
		return EXIT_SUCCESS;
	note("no volume is named %s", name);
	return suggest_volume(name);
}

static int find_by_device(const char *given, struct volumes *found)
{
	*found = read_by_disk(blockdev_kernel_path(given));
	if (found->count)
		return EXIT_SUCCESS;
	if (access(given, F_OK) && errno == ENOENT)
		note("%s does not exist", given);
	else
		note("%s is not the whole disk of an rblk volume", given);
	return suggest_volume(given);
}

int volume_find(const char *given, struct volumes *found)
{
	return strchr(given, '/') ? find_by_device(given, found) : find_by_name(given, found);
}

bool volume_is_absent(const char *given)
{
	struct volumes found = {};
	bool is_absent;

	if (strchr(given, '/'))
		return access(given, F_OK) && errno == ENOENT;
	notes_keep();
	is_absent = find_by_name(given, &found) == EXIT_FAILURE;
	free(notes_take());
	volumes_free(&found);
	return is_absent;
}
