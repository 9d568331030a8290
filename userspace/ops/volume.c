// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include <common/text.h>

#include "config/entry.h"
#include "config/running.h"
#include "host/blockdev.h"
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

static int suggest_volume(const struct volumes *volumes, const char *given)
{
	const char *meant = guess_volume(volumes, given);

	if (is_running(KIND_EXPORT, given))
		note("%s is an export of this host, which 'rblk unexport' stops", given);
	else if (meant)
		note("did you mean the volume %s?", meant);
	return EXIT_FAILURE;
}

/* A volume that is named rblk0 comes before the disk of that name. */
static int find_by_name(const struct volumes *volumes, const char *name,
			const struct volume_state **volume)
{
	struct rblk_reason why;
	char *device;

	if (rblk_name_check(name, &why))
		return misuse("%s", why.text);
	device = format("/dev/%s", name);
	*volume = volumes_find(volumes, name) ?: volumes_find_device(volumes, device);
	free(device);
	if (*volume)
		return EXIT_SUCCESS;
	note("no volume is named %s", name);
	return suggest_volume(volumes, name);
}

static int find_by_device(const struct volumes *volumes, const char *given,
			  const struct volume_state **volume)
{
	char *kernel_path = blockdev_kernel_path(given);

	*volume = kernel_path ? volumes_find_device(volumes, kernel_path) : NULL;
	free(kernel_path);
	if (*volume)
		return EXIT_SUCCESS;
	if (access(given, F_OK) && errno == ENOENT)
		note("%s does not exist", given);
	else
		note("%s is not the whole disk of an rblk volume", given);
	return suggest_volume(volumes, given);
}

int volume_find(const struct volumes *volumes, const char *given,
		const struct volume_state **volume)
{
	if (strchr(given, '/'))
		return find_by_device(volumes, given, volume);
	return find_by_name(volumes, given, volume);
}
