// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "attr.h"
#include "blockdev.h"
#include "command.h"
#include "message.h"
#include "persist.h"
#include "state.h"
#include "system.h"
#include "volume.h"

#define OPEN_POLL_US	100000
#define OPEN_POLLS	20

/* udev opens a new or newly written disk for a moment, to probe it. */
static int detach_once_closed(const char *name)
{
	int err = -EBUSY;

	for (int i = 0; i < OPEN_POLLS && err == -EBUSY; i++) {
		usleep(OPEN_POLL_US);
		err = attr_write(INITIATOR_DIR, "detach", name);
	}
	return err;
}

int detach_unless_used(const char *name, const char *device)
{
	int err = attr_write(INITIATOR_DIR, "detach", name);

	if (err == -EBUSY && !blockdev_name_holders(device))
		err = detach_once_closed(name);
	if (!err)
		return EXIT_SUCCESS;

	explain_volume_error(name, err);
	if (err == -EBUSY)
		note("stop using it first, or use --force to detach it and fail its I/O");
	return EXIT_FAILURE;
}

static int detach_by_force(const char *name)
{
	char *request = format("%s force", name);
	int err = attr_write(INITIATOR_DIR, "detach", request);

	free(request);
	return err ? explain_volume_error(name, err) : EXIT_SUCCESS;
}

static int detach_volume(struct json_object *volume, const struct arguments *args)
{
	const char *name = state_text(volume, "name");
	int status;

	if (args->force)
		status = detach_by_force(name);
	else
		status = detach_unless_used(name, state_text(volume, "device"));
	if (status)
		return status;
	if (args->forget)
		return persist_forget(KIND_VOLUME, name);
	persist_remind(KIND_VOLUME, name);
	return EXIT_SUCCESS;
}

static int find_and_detach(const struct arguments *args)
{
	struct json_object *volumes = state_read_volumes();
	struct json_object *volume;
	int status;

	status = volume_find(volumes, args->operands[0], &volume) ?:
		 require_root("detach") ?:
		 detach_volume(volume, args);
	json_object_put(volumes);
	return status;
}

static int run_detach(const struct arguments *args)
{
	if (args->forget && persist_is_pending(KIND_VOLUME, args->operands[0]))
		return require_root("detach") ?: persist_forget(KIND_VOLUME, args->operands[0]);
	return find_and_detach(args);
}

const struct command detach_command = {
	.name = "detach",
	.operands = { "NAME|DEVICE" },
	.summary = "remove an attached volume",
	.details = "Detach a volume, given by its local name or the path of its device. This is\n"
		   "refused while the disk or one of its partitions is mounted or open. Writes\n"
		   "that are not yet durable are flushed first.",
	.options = {
		{ "force", NULL, offsetof(struct arguments, force),
		  "detach it even so; its I/O fails" },
		{ "forget", NULL, offsetof(struct arguments, forget),
		  "undo --persist: remove its file too" },
	},
	.run = run_detach,
};
