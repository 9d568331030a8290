// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include <common/text.h>

#include "host/blockdev.h"
#include "kernel/state.h"
#include "ops/volume.h"
#include "util/message.h"
#include "util/slip.h"

/* An attachment's SPEC, or its export's name, where as= gave the volume another. */
static struct json_object *find_by_export(struct json_object *volumes, const char *given)
{
	const char *start = basename(given);
	char *export = or_exit(strndup(start, strcspn(start, ",")));
	struct json_object *volume = state_find(volumes, "export", export);

	free(export);
	return volume;
}

static bool is_mounted_at(struct json_object *volume, const char *path)
{
	struct stat info;

	return !stat(path, &info) && info.st_dev == blockdev_number(state_text(volume, "device"));
}

static const char *guess_volume(struct json_object *volumes, const char *given)
{
	struct json_object *exported = find_by_export(volumes, given);
	struct guess guess = { .typed = given };

	for (size_t i = 0; i < json_object_array_length(volumes); i++) {
		struct json_object *volume = json_object_array_get_idx(volumes, i);

		if (*given == '/' && is_mounted_at(volume, given))
			return state_text(volume, "name");
		slip_consider(&guess, state_text(volume, "name"));
	}
	return exported ? state_text(exported, "name") : guess.best;
}

static int suggest_volume(struct json_object *volumes, const char *given)
{
	struct json_object *exports = state_read_exports();
	const char *meant = guess_volume(volumes, given);

	if (state_find(exports, "name", given))
		note("%s is an export of this host, which 'rblk unexport' stops", given);
	else if (meant)
		note("did you mean the volume %s?", meant);
	json_object_put(exports);
	return EXIT_FAILURE;
}

/* A volume that is named rblk0 comes before the disk of that name. */
static int find_by_name(struct json_object *volumes, const char *name,
			struct json_object **volume)
{
	struct rblk_reason why;
	char *device;

	if (rblk_name_check(name, &why))
		return misuse("%s", why.text);
	device = format("/dev/%s", name);
	*volume = state_find(volumes, "name", name) ?: state_find(volumes, "device", device);
	free(device);
	if (*volume)
		return EXIT_SUCCESS;
	note("no volume is named %s", name);
	return suggest_volume(volumes, name);
}

static int find_by_device(struct json_object *volumes, const char *given,
			  struct json_object **volume)
{
	char *kernel_path = blockdev_kernel_path(given);

	*volume = kernel_path ? state_find(volumes, "device", kernel_path) : NULL;
	free(kernel_path);
	if (*volume)
		return EXIT_SUCCESS;
	if (access(given, F_OK) && errno == ENOENT)
		note("%s does not exist", given);
	else
		note("%s is not the whole disk of an rblk volume", given);
	return suggest_volume(volumes, given);
}

int volume_find(struct json_object *volumes, const char *given, struct json_object **volume)
{
	if (strchr(given, '/'))
		return find_by_device(volumes, given, volume);
	return find_by_name(volumes, given, volume);
}
