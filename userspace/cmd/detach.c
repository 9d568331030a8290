// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "config/entry.h"
#include "config/persist.h"
#include "host/system.h"
#include "kernel/control.h"
#include "kernel/state.h"
#include "ops/detach.h"
#include "ops/volume.h"
#include "util/attr.h"
#include "util/lock.h"
#include "util/message.h"

static int detach_by_force(struct json_object *volume)
{
	const char *name = state_text(volume, "name");
	char *request = format("%s force", name);
	int err = attr_write(INITIATOR_DIR, "detach", request);

	free(request);
	if (err)
		return explain_volume_error(name, err);
	if (state_flag(volume, "unflushed"))
		note("%s had writes that were not yet durable; they may be lost", name);
	return EXIT_SUCCESS;
}

/* Or set could write the file back, or apply attach what it had just read there. */
static int forget_in_turn(const char *name)
{
	struct lock lock;
	int status = lock_take(&lock, "volume", name) ?: persist_forget(KIND_VOLUME, name);

	lock_release(&lock);
	return status;
}

static int detach_volume(struct json_object *volume, const struct arguments *args)
{
	const char *name = state_text(volume, "name");
	int status;

	if (args->force)
		status = detach_by_force(volume);
	else
		status = detach_unless_used(name, state_text(volume, "device"));
	if (status)
		return status;
	if (args->forget)
		return forget_in_turn(name);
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

static bool is_attached(const char *name)
{
	struct json_object *volumes = state_read_volumes();
	bool found = state_find(volumes, "name", name);

	json_object_put(volumes);
	return found;
}

static int run_detach(const struct arguments *args)
{
	const char *name = args->operands[0];

	if (args->forget && persist_is_pending(KIND_VOLUME, name)) {
		int status = require_root("detach") ?: forget_in_turn(name);

		if (status || !is_attached(name))
			return status;
	}
	return find_and_detach(args);
}

const struct command detach_command = {
	.name = "detach",
	.operands = { "NAME|DEVICE" },
	.summary = "remove an attached volume",
	.details = "Detach a volume, given by its local name or by its device. This is refused\n"
		   "while the disk or one of its partitions is mounted or open. Writes that are\n"
		   "not yet durable are flushed first; if they cannot be, it stays attached.",
	.options = {
		{ "force", NULL, offsetof(struct arguments, force),
		  "detach it even so; I/O fails, writes may be lost" },
		{ "forget", NULL, offsetof(struct arguments, forget),
		  "undo --persist: remove its file too" },
	},
	.run = run_detach,
};
